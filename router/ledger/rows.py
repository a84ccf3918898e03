"""Turn records into rows, and write a batch of them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import orjson

from router.ledger.attempt import Attempt
from router.ledger.database import Database, Row
from router.planning.decision import Decision

SECONDS_PER_DAY = 86_400
_LARGEST_COUNT = 2**53
_LONGEST_PATH = 300
_RESULT = 5  # its place in an episode's row


class DecisionMade(NamedTuple):
    time: float
    decision: Decision
    prompt: str | None


class AttemptMade(NamedTuple):
    time: float
    attempt: Attempt


class Pin(NamedTuple):
    conversation: str
    entry: str
    time: float


Event = DecisionMade | AttemptMade | Pin


def day_of(time: float) -> int:
    """Days since 1970, in UTC, so that replicas agree on when a day ends."""
    return int(time // SECONDS_PER_DAY)


def write_events(database: Database, events: Iterable[Event]) -> None:
    decisions, attempts, pins = [], [], {}
    episodes: dict[str, Row] = {}
    spend: dict[int, float] = defaultdict(float)
    for event in events:
        if isinstance(event, DecisionMade):
            decisions.append(_decision_row(*event))
            for row in _episode_rows(event.time, event.decision):
                if row[0] not in episodes or episodes[row[0]][_RESULT] is None:
                    episodes[row[0]] = row
        elif isinstance(event, AttemptMade):
            attempts.append(_attempt_row(*event))
            spend[day_of(event.time)] += event.attempt.cost_usd
        else:
            pins[event.conversation] = event
    with database.transaction():
        database.execute_many(
            "INSERT INTO decisions (id, time, policy, entry, plan, reason, features, findings, predictions,"
            " prompt, episode, ladder, weakened, edits_files)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            decisions,
        )
        database.execute_many(
            "INSERT INTO attempts (decision_id, number, time, entry, input_tokens, output_tokens, cost_usd,"
            " latency_s, verdict, error, saw_failures, cached_tokens, cache_write_tokens)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            attempts,
        )
        # Sorted, so that two replicas lock shared rows in the same order.
        database.execute_many(
            "INSERT INTO episodes (id, task, time, entry, rung, result, test, features)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET time = excluded.time,"
            " entry = excluded.entry, result = excluded.result,"
            " test = COALESCE(excluded.test, episodes.test),"
            " features = COALESCE(excluded.features, episodes.features) WHERE episodes.result IS NULL",
            [episodes[name] for name in sorted(episodes)],
        )
        database.execute_many(
            "INSERT INTO conversations (id, entry, time) VALUES (?, ?, ?)"
            " ON CONFLICT (id) DO UPDATE SET entry = excluded.entry, time = excluded.time",
            sorted(pins.values()),
        )
        add_spend(database, spend)


def add_spend(database: Database, usd_by_day: Mapping[int, float]) -> None:
    database.execute_many(
        "INSERT INTO daily_spend (day, cost_usd) VALUES (?, ?)"
        " ON CONFLICT (day) DO UPDATE SET cost_usd = daily_spend.cost_usd + excluded.cost_usd",
        sorted(usd_by_day.items()),
    )


def _json(value: object) -> str:
    return orjson.dumps(value).decode()


def _decision_row(time: float, decision: Decision, prompt: str | None) -> Row:
    # A finding's message quotes the file, so it is left out.
    findings = [
        {
            "rule": found.rule,
            "severity": found.severity,
            "line": found.line,
            "column": found.column,
            "unpassable": found.unpassable,
        }
        for found in decision.diagnostics
    ]
    features, climb, weakened = decision.features, decision.climb, decision.activity.weakened_counts
    if features and features.terms and prompt is None:
        features = replace(features, terms=())  # a dictionary would turn hashed words back into words
    return (
        decision.id,
        time,
        decision.policy,
        decision.model,
        _json(decision.plan),
        decision.reason,
        features and _json(features.to_json()),
        _json(findings),
        _json(decision.predictions_json()),
        # As escaped JSON, since PostgreSQL refuses NUL and neither database takes a lone surrogate.
        None if prompt is None else json.dumps(prompt),
        climb and climb.episode_id(climb.episodes[-1]),
        climb and _json(climb.to_json()),
        _json(weakened) if weakened else None,
        int(decision.activity.edits_files),
    )


def _episode_rows(time: float, decision: Decision) -> Iterator[Row]:
    """The running episode, and the one that it may just have taken over from."""
    if (climb := decision.climb) is None or climb.is_aside:
        return
    features = decision.features
    of_file = _json(features.to_json()) if features and features.has_test_file else None
    test = climb.test and json.dumps(climb.test[-_LONGEST_PATH:])
    for episode in climb.episodes[-2:]:
        row_id = climb.episode_id(episode)
        yield row_id, climb.key, time, episode.entry, episode.rung + 1, episode.result, test, of_file
    if ended := climb.just_ended:
        last = ended.episodes[-1]
        yield ended.episode_id(last), ended.key, time, last.entry, last.rung + 1, last.result, None, None


def _attempt_row(time: float, attempt: Attempt) -> Row:
    return (
        attempt.decision_id,
        attempt.number,
        time,
        attempt.entry,
        _storable(attempt.input_tokens),
        _storable(attempt.output_tokens),
        attempt.cost_usd,
        attempt.latency_s,
        attempt.verdict,
        attempt.error and ascii(attempt.error)[1:-1],
        int(attempt.saw_failures),
        _storable(attempt.cached_tokens),
        _storable(attempt.cache_write_tokens),
    )


def _storable(count: int) -> int:
    return min(max(count, 0), _LARGEST_COUNT)
