"""Read decisions back, each with its attempts and feedback."""

import json
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, fields, replace
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from router.ledger.attempt import Attempt
from router.ledger.database import Database, LedgerError, Row
from router.ledger.migrations import open_ledger
from router.ledger.task_report import Move, Role, TestState, WeakenedFile
from router.settings.config import LedgerSettings

HARNESS_ERROR = "harness"
"""An attempt's error when the model answered, but the tests could not judge the answer."""

_AS_STORED = ("id", "time", "policy", "reason", "episode", "task", "conversation", "client_session", "role")
_AS_JSON = ("plan", "features", "findings", "predictions", "prompt", "weakened", "tests", "weakened_files")
_DECISION_COLUMNS = (*_AS_STORED, *_AS_JSON, "edits_files")
_ATTEMPT_COLUMNS = tuple(each.name for each in fields(Attempt))
_SAW_FAILURES = _ATTEMPT_COLUMNS.index("saw_failures")
_QUERY = f"""
    SELECT {", ".join(f"d.{name}" for name in _DECISION_COLUMNS)}, f.passed,
           {", ".join(f"a.{name}" for name in _ATTEMPT_COLUMNS)}
    FROM decisions d
    LEFT JOIN feedback f ON f.decision_id = d.id
    LEFT JOIN attempts a ON a.decision_id = d.id
    WHERE {{condition}} ORDER BY d.time, d.id, a.number"""
_MOVES_QUERY = f"""
    SELECT d.id, {", ".join(f"m.{name}" for name in Move._fields)}
    FROM moves m JOIN decisions d ON d.id = m.decision_id WHERE {{condition}} ORDER BY m.number"""


@dataclass(frozen=True)
class RecordedDecision:
    id: str
    time: float
    policy: str
    plan: list[str]
    reason: str
    features: dict[str, Any] | None
    findings: list[dict[str, Any]]
    predictions: dict[str, dict[str, Any]]
    prompt: str | None
    feedback: bool | None
    attempts: tuple[Attempt, ...]
    episode: str | None = None
    weakened: dict[str, int] | None = None
    """How many tests or assertions the agent's edits had cost, by kind."""
    edits_files: bool | None = None
    """Whether the client could edit files. None in decisions of format 1."""
    task: str | None = None
    conversation: str | None = None
    client_session: str | None = None
    role: Role = "main"
    tests: TestState | None = None
    tests_passed: int | None = None
    tests_failed: int | None = None
    weakened_files: tuple[WeakenedFile, ...] = ()
    moves: tuple[Move, ...] = ()
    """Those that this request was the first to follow."""

    @property
    def judged_attempts(self) -> tuple[Attempt, ...]:
        """The attempts, with the user's feedback as the verdict of the answer that they were given."""
        answers = [each for each in self.attempts if each.verdict != "error" or each.error == HARNESS_ERROR]
        # A plan ends with the first answer that does not fail. If all failed, the ledger does not say
        # which of them the client got.
        given = [attempt for attempt in answers if attempt.verdict != "failed"] or answers
        if self.feedback is None or len(given) != 1:
            return self.attempts
        judged = replace(given[0], verdict="passed" if self.feedback else "failed")
        return tuple(judged if attempt is given[0] else attempt for attempt in self.attempts)

    @property
    def passed(self) -> bool | None:
        if self.feedback is not None:
            return self.feedback
        verdicts = {attempt.verdict for attempt in self.attempts}
        return "passed" in verdicts if verdicts & {"passed", "failed"} else None

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {
            "time": datetime.fromtimestamp(self.time, UTC).isoformat(timespec="seconds"),
            "weakened_files": [file._asdict() for file in self.weakened_files],
            "moves": [move.to_json() for move in self.moves],
        }


def read_decisions(settings: LedgerSettings, since: float = 0.0) -> Iterator[RecordedDecision]:
    """Decisions in the order in which they were made."""
    with closing(open_ledger(settings, create=False)) as database:
        yield from decisions_where(database, "d.time >= ?", since)


def read_decision(settings: LedgerSettings, name: str) -> RecordedDecision:
    with closing(open_ledger(settings, create=False)) as database:
        return find_decision(database, name)


def find_decision(database: Database, name: str) -> RecordedDecision:
    """By `last`, or by the start of its id, or of the id of the session or task that it is the latest of."""
    start = name.strip().lower()
    if start == "last":
        found = _latest_id(database, "TRUE")
    else:
        found = _id_starting_with(database, start) if re.fullmatch(r"[0-9a-z-]+", start) else None
    if found is None:
        wanted = "yet" if start == "last" else f"whose id starts with {name!r}; `specroute report` lists ids"
        raise LedgerError(f"the ledger has no decision {wanted}")
    [decision] = decisions_where(database, "d.id = ?", found)
    return decision


def _id_starting_with(database: Database, start: str) -> str | None:
    for column in ("id", "client_session", "task"):
        query = f"SELECT DISTINCT {column} FROM decisions WHERE {column} LIKE ? ORDER BY {column} LIMIT 3"
        names = [row[0] for row in database.rows(query, f"{start}%")]
        if len(names) > 1 and start not in names:
            raise LedgerError(
                f"several ids start with {start!r}, such as {', '.join(names)}; give more of it"
            )
        if names:
            return _latest_id(database, f"{column} = ?", names[0])
    return None


def _latest_id(database: Database, condition: str, *values: object) -> str | None:
    """A client often ends with a side request, such as one for a title, which is not what the user means."""
    query = f"SELECT id FROM decisions WHERE {condition} AND {{}} ORDER BY time DESC LIMIT 1"
    row = database.row(query.format("role <> 'side'"), *values) or database.row(query.format("TRUE"), *values)
    return row[0] if row else None


def decisions_where(database: Database, condition: str, *values: object) -> Iterator[RecordedDecision]:
    moves: dict[str, list[Move]] = {}
    for decision_id, *move in database.rows(_MOVES_QUERY.format(condition=condition), *values):
        moves.setdefault(decision_id, []).append(Move(*move))
    rows = database.rows(_QUERY.format(condition=condition), *values)
    for decision_id, of_one_decision in groupby(rows, key=lambda row: row[0]):
        yield _decision(list(of_one_decision), tuple(moves.get(decision_id, ())))


def _decision(rows: list[Row], moves: tuple[Move, ...]) -> RecordedDecision:
    values = dict(zip((*_DECISION_COLUMNS, "feedback"), rows[0], strict=False))
    attempts = tuple(_attempt(row[len(values) :]) for row in rows if row[len(values)] is not None)
    for name in _AS_JSON:
        values[name] = values[name] and json.loads(values[name])
    for name in ("feedback", "edits_files"):
        values[name] = None if values[name] is None else bool(values[name])
    values["tests"], values["tests_passed"], values["tests_failed"] = values["tests"] or (None, None, None)
    values["weakened_files"] = tuple(WeakenedFile(*file) for file in values["weakened_files"] or ())
    return RecordedDecision(**values, attempts=attempts, moves=moves)


def _attempt(row: Row) -> Attempt:
    values = list(row)
    values[_SAW_FAILURES] = bool(values[_SAW_FAILURES])
    return Attempt(*values)
