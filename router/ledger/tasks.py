"""Read agents' tasks back: how each stands, its moves, and what it has cost."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from router.ledger.database import Database, Row
from router.ledger.task_report import Move, TestState, WeakenedFile

# A subagent works for the task that its client's session was on.
_IS_USERS_TASK = """(t.role = 'main' OR NOT EXISTS (
    SELECT 1 FROM tasks p WHERE p.client_session = t.client_session AND p.role = 'main'))"""
_TASKS = f"""
    SELECT t.id, t.started, t.time, t.client_session, t.role, t.test_file, t.tests, t.passed, t.failed,
           t.weakened_files
    FROM tasks t WHERE ({{condition}}) AND {_IS_USERS_TASK} ORDER BY t.time DESC, t.started DESC LIMIT ?"""
_NEIGHBOURS = """
    SELECT MAX(CASE WHEN started < ? THEN started END), MIN(CASE WHEN started > ? THEN started END)
    FROM tasks WHERE client_session = ? AND role = 'main'"""
_HELPING = "d.client_session = ? AND d.time >= ? AND d.time < ? AND d.role <> 'main'"


class EntryUse(NamedTuple):
    entry: str
    model: str | None
    effort: str | None
    calls: int
    cost_usd: float


class RecordedTask(NamedTuple):
    id: str
    first_decision: str | None
    started: float
    time: float
    """That of its latest request."""
    test_file: str | None
    tests: TestState | None
    passed: int | None
    failed: int | None
    weakened: Sequence[WeakenedFile]
    moves: Sequence[Move]
    uses: Sequence[EntryUse]
    """Like `weakened`, this includes the task's subagents and side requests."""

    @property
    def cost_usd(self) -> float:
        return sum(use.cost_usd for use in self.uses)

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {
            "weakened": [file._asdict() for file in self.weakened],
            "moves": [move.to_json() for move in self.moves],
            "uses": [use._asdict() for use in self.uses],
            "cost_usd": self.cost_usd,
        }


def latest_tasks(database: Database, condition: str, *values: object, limit: int) -> list[RecordedTask]:
    """The newest first. `condition` calls the table of tasks `t`."""
    rows = list(database.rows(_TASKS.format(condition=condition), *values, limit))
    return [_task(database, row) for row in rows]


def task_of_request(
    database: Database, task: str | None, session: str | None, time: float
) -> RecordedTask | None:
    """A request's own task, or else the one that a subagent's or a side request was made for."""
    found = latest_tasks(database, "t.id = ?", task, limit=1)
    found = found or latest_tasks(database, "t.client_session = ? AND t.started <= ?", session, time, limit=1)
    return found[0] if found else None


def entry_uses(database: Database, condition: str, *values: object) -> list[EntryUse]:
    """In the order of their first calls. `condition` calls the table of decisions `d`."""
    query = f"""
        SELECT a.entry, a.model, a.effort, COUNT(*), SUM(a.cost_usd)
        FROM decisions d JOIN attempts a ON a.decision_id = d.id
        WHERE {condition} GROUP BY a.entry, a.model, a.effort ORDER BY MIN(a.time)"""
    return [EntryUse(*row) for row in database.rows(query, *values)]


def moves_where(database: Database, condition: str, *values: object) -> list[Move]:
    """In the order in which they were made. `condition` calls the table of tasks `t`."""
    columns = ", ".join(f"m.{name}" for name in Move._fields)
    query = f"SELECT {columns} FROM tasks t JOIN moves m ON m.task = t.id WHERE {condition}"
    return [Move(*row) for row in database.rows(f"{query} ORDER BY m.time, m.number", *values)]


def weakened_files(stored: Iterable[str | None]) -> list[WeakenedFile]:
    """Each file once, with all that the stored lists say of it."""
    files: dict[str, WeakenedFile] = {}
    for path, kinds, titles in (file for each in stored for file in json.loads(each or "[]")):
        known = files.get(path, WeakenedFile(path))
        files[path] = WeakenedFile(
            path, list(dict.fromkeys([*known.kinds, *kinds])), list(dict.fromkeys([*known.titles, *titles]))
        )
    return list(files.values())


def _task(database: Database, row: Row) -> RecordedTask:
    task, started, time, session, role, test_file, tests, passed, failed, weakened = row
    stored = [weakened]
    if session is None or role != "main":
        uses = entry_uses(database, "d.task = ?", task)
    else:
        before, after = database.row(_NEIGHBOURS, started, started, session) or (None, None)
        span = session, 0.0 if before is None else started, after or math.inf
        uses = entry_uses(database, f"(d.task = ? AND d.role = 'main') OR ({_HELPING})", task, *span)
        of_subagents = "client_session = ? AND started >= ? AND started < ? AND role <> 'main'"
        stored += [
            row[0] for row in database.rows(f"SELECT weakened_files FROM tasks WHERE {of_subagents}", *span)
        ]
    first = database.row(
        "SELECT id FROM decisions WHERE task = ? AND role <> 'side' ORDER BY time LIMIT 1", task
    )
    return RecordedTask(
        task,
        first[0] if first else None,
        started,
        time,
        test_file and json.loads(test_file),
        tests,
        passed,
        failed,
        weakened_files(stored),
        moves_where(database, "t.id = ?", task),
        uses,
    )
