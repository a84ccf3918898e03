"""The ledger's latest verdicts, episodes and answer lengths: what the router learns from while it serves."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from classifier.features import ANY_FILE, Features
from router.ledger.attempt import Attempt
from router.ledger.database import Database, Row
from router.ledger.episodes import RecordedEpisode, episodes_since
from router.ledger.history import RecordedDecision, decisions_where
from router.planning.learning import Call, Experience, Trial

# Older tasks are forgotten, so that levels follow a model or a project that changes.
WINDOW = 500

_VERDICTS = "attempts WHERE verdict IN ('passed', 'failed')"
_ENDED_EPISODES = "episodes WHERE result IS NOT NULL"
_LATEST = f"ORDER BY time DESC LIMIT {WINDOW}"
_LATEST_ANSWERS = f"""d.episode IS NULL AND d.id IN (
    SELECT id FROM (SELECT decision_id AS id FROM {_VERDICTS} {_LATEST}) AS judged
    UNION SELECT id FROM (SELECT decision_id AS id FROM feedback {_LATEST}) AS rated
    UNION SELECT id FROM (SELECT id FROM decisions {_LATEST}) AS made)"""


def newest_results(database: Database) -> Row | None:
    """Changes when a verdict, feedback or the end of an episode arrives."""
    times = (f"(SELECT MAX(time) FROM {table})" for table in (_VERDICTS, "feedback", _ENDED_EPISODES))
    return database.row(f"SELECT {', '.join(times)}")


def read_experience(database: Database, models: Mapping[str, str]) -> Experience:
    """`models` gives each entry's model. What another model did under the same name is left out."""
    decisions = [each for each in decisions_where(database, _LATEST_ANSWERS) if each.features]
    lengths = defaultdict(list)
    for decision in decisions:
        # An agent's turn is mostly a tool call, which says nothing of the length of a whole answer.
        for attempt in decision.attempts if decision.edits_files is False else ():
            is_whole = attempt.error is None and attempt.output_tokens > 0
            if is_whole and _is_same(attempt.entry, _model(attempt, decision), models):
                lengths[attempt.entry].append(attempt.output_tokens)
    dated = [*_answered(decisions, models), *_worked(database, models)]
    dated.sort(key=lambda pair: pair[0])
    return Experience([trial for _, trial in dated[-WINDOW:]], lengths)


def _is_same(entry: str, model: str | None, models: Mapping[str, str]) -> bool:
    return entry in models and model in (None, "", models[entry])


def _model(attempt: Attempt, decision: RecordedDecision) -> str | None:
    return attempt.model or decision.predictions.get(attempt.entry, {}).get("model")


def _answered(decisions: list[RecordedDecision], models: Mapping[str, str]) -> Iterator[tuple[float, Trial]]:
    for decision in decisions:
        calls = [
            Call(each.entry, each.verdict == "passed", each.saw_failures)
            for each in decision.judged_attempts
            if each.verdict in ("passed", "failed") and _is_same(each.entry, _model(each, decision), models)
        ]
        if calls and decision.features:
            yield decision.time, Trial(Features.from_json(decision.features), calls)


def _worked(database: Database, models: Mapping[str, str]) -> Iterator[tuple[float, Trial]]:
    oldest = database.row(f"SELECT MIN(time) FROM (SELECT time FROM {_ENDED_EPISODES} {_LATEST}) AS ended")
    if oldest is None or oldest[0] is None:
        return
    tasks: dict[str, list[RecordedEpisode]] = defaultdict(list)
    for episode in episodes_since(database, oldest[0]):
        if episode.passed is not None and _is_same(episode.entry, episode.model, models):
            tasks[episode.task].append(episode)
    for episodes in tasks.values():
        calls = [Call(each.entry, bool(each.passed)) for each in episodes]
        yield episodes[0].time, Trial(ANY_FILE, calls, by_agent=True)
