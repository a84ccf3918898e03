"""TaskReport records into rows, and write a batch of them."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec

from router.ledger.attempt import Attempt
from router.ledger.database import LONGEST_TEXT, Database, Row, stored_text
from router.ledger.task_report import TaskReport, WeakenedFile
from router.planning.decision import Decision

_LARGEST_COUNT = 2**53
_MOST_NAMED = 20


class DecisionMade(NamedTuple):
    time: float
    decision: Decision
    prompt: str | None
    turn: TaskReport
    launch: str | None


class AttemptMade(NamedTuple):
    time: float
    attempt: Attempt


class Pin(NamedTuple):
    conversation: str
    entry: str
    time: float


Event = DecisionMade | AttemptMade | Pin
Rows = Mapping[str, Sequence[Row]]
"""By table."""


def _insert(table: str, columns: str, on_conflict: str = "DO NOTHING") -> str:
    names = columns.split()
    marks = ", ".join("?" * len(names))
    return f"INSERT INTO {table} ({', '.join(names)}) VALUES ({marks}) ON CONFLICT {on_conflict}"


_DECISION = _insert(
    "decisions",
    "id time policy entry plan reason features findings predictions prompt episode weakened edits_files"
    " task conversation client_session launch role tests weakened_files",
)
_ATTEMPT = _insert(
    "attempts",
    "decision_id number time entry input_tokens output_tokens cost_usd latency_s verdict error saw_failures"
    " cached_tokens cache_write_tokens long_cache_write_tokens model effort",
)
_TASK = _insert(
    "tasks",
    "id started time conversation client_session launch role test_file tests passed failed weakened_files",
    "(id) DO UPDATE SET time = excluded.time, client_session = excluded.client_session,"
    " launch = excluded.launch, test_file = COALESCE(excluded.test_file, tasks.test_file),"
    " tests = excluded.tests, passed = excluded.passed, failed = excluded.failed,"
    " weakened_files = excluded.weakened_files WHERE tasks.time <= excluded.time",
)
_EPISODE = _insert(
    "episodes",
    "id task time entry effort rung result test features",
    "(id) DO UPDATE SET time = excluded.time, entry = excluded.entry, effort = excluded.effort,"
    " result = excluded.result, test = COALESCE(excluded.test, episodes.test),"
    " features = COALESCE(excluded.features, episodes.features) WHERE episodes.result IS NULL",
)
_MOVE = _insert(
    "moves",
    "task number time decision_id source target direction cause reason price_usd source_effort target_effort",
)
_PIN = _insert(
    "conversations",
    "id entry time",
    "(id) DO UPDATE SET entry = excluded.entry, time = excluded.time"
    " WHERE conversations.time <= excluded.time",
)
_INSERTS = {
    "decisions": _DECISION,
    "attempts": _ATTEMPT,
    "tasks": _TASK,
    "episodes": _EPISODE,
    "moves": _MOVE,
    "conversations": _PIN,
}


def rows_of(events: Iterable[Event]) -> Rows:
    decisions, attempts, pins, tasks = [], [], {}, _TaskRows()
    for event in events:
        if isinstance(event, DecisionMade):
            decisions.append(_decision_row(*event))
            tasks.add(event)
        elif isinstance(event, AttemptMade):
            attempts.append(_attempt_row(*event))
        else:
            pins[event.conversation] = event
    # Sorted, so that two replicas lock shared rows in the same order.
    return {
        "decisions": decisions,
        "attempts": attempts,
        "tasks": sorted(tasks.tasks.values()),
        "episodes": sorted(tasks.episodes.values()),
        "moves": sorted(tasks.moves.values()),
        "conversations": sorted(pins.values()),
    }


def insert_rows(database: Database, rows: Rows) -> None:
    """A row that is inserted twice is stored once."""
    for table, of_table in rows.items():
        database.execute_many(_INSERTS[table], of_table)


class _TaskRows:
    """The rows that a task's requests share, each written once for a batch."""

    def __init__(self) -> None:
        self.tasks: dict[str, tuple[Any, ...]] = {}
        self.episodes: dict[str, tuple[Any, ...]] = {}
        self._ended_episodes: set[str] = set()
        self.moves: dict[tuple[str, int], tuple[Any, ...]] = {}

    def add(self, made: DecisionMade) -> None:
        if made.turn.role == "side":
            return
        if made.turn.ended:
            self._add(made, made.turn.ended, None)
        features = made.decision.features
        self._add(made, made.turn, _json(features.to_json()) if features and features.has_test_file else None)

    def _add(self, made: DecisionMade, turn: TaskReport, features: str | None) -> None:
        if (task := turn.task) is None:
            return
        test = turn.test_file and json.dumps(turn.test_file[-LONGEST_TEXT:])
        self.tasks[task] = (
            task,
            self.tasks[task][1] if task in self.tasks else made.time,
            made.time,
            stored_text(made.turn.conversation),
            stored_text(made.turn.client_session),
            stored_text(made.launch),
            made.turn.role,
            test,
            turn.tests,
            turn.passed and _storable(turn.passed),
            turn.failed and _storable(turn.failed),
            _weakened_json(made.turn.weakened),
        )
        for number, *columns, result in turn.episodes:
            if (name := f"{task}.{number}") not in self._ended_episodes:
                self.episodes[name] = name, task, made.time, *columns, result, test, features
                if result is not None:
                    self._ended_episodes.add(name)
        for move in turn.moves:
            self.moves.setdefault(
                (task, move.number), (task, move.number, made.time, made.decision.id, *move[1:])
            )


def _json(value: object) -> str:
    return msgspec.json.encode(value, enc_hook=float).decode()


def _weakened_json(files: Sequence[WeakenedFile]) -> str | None:
    if not files:
        return None
    return json.dumps(
        [
            (
                path[-LONGEST_TEXT:],
                sorted(set(kinds)),
                [title[:LONGEST_TEXT] for title in titles[:_MOST_NAMED]],
            )
            for path, kinds, titles in files[:_MOST_NAMED]
        ]
    )


def _decision_row(
    time: float, decision: Decision, prompt: str | None, turn: TaskReport, launch: str | None
) -> Row:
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
    features = decision.features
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
        None if prompt is None else json.dumps(prompt),
        f"{turn.task}.{turn.episodes[-1].number}" if turn.task and turn.episodes else None,
        json.dumps(Counter(kind for file in turn.weakened for kind in file.kinds)) if turn.weakened else None,
        int(decision.activity.edits_files),
        turn.task,
        stored_text(turn.conversation),
        stored_text(turn.client_session),
        stored_text(launch),
        turn.role,
        turn.tests and _json((turn.tests, turn.passed, turn.failed)),
        _weakened_json(turn.weakened),
    )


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
        stored_text(attempt.error),
        int(attempt.saw_failures),
        _storable(attempt.cached_tokens),
        _storable(attempt.cache_write_tokens),
        _storable(attempt.long_cache_write_tokens),
        stored_text(attempt.model),
        stored_text(attempt.effort),
    )


def _storable(count: int) -> int:
    return min(max(count, 0), _LARGEST_COUNT)
