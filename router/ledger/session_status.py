"""How a client's session stands, for a status line, and what a whole launch of a client came to.

A status line asks many times a minute, so this imports little and reads only by indexes. `url` is
`[ledger] url`, or None for the usual place. Paths and titles come from the agent: print them with care.
"""

import time
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from router.ledger.database import Database, NoLedgerError, stored_text
from router.ledger.migrations import open_ledger
from router.ledger.task_report import Move, WeakenedFile
from router.ledger.tasks import (
    EntryUse,
    RecordedTask,
    entry_uses,
    moves_where,
    task_of_request,
    weakened_files,
)

_LATEST_REQUEST = """
    SELECT d.id, d.entry, d.task, e.effort FROM decisions d LEFT JOIN episodes e ON e.id = d.episode
    WHERE d.client_session = ? AND d.entry IS NOT NULL AND {role} ORDER BY d.time DESC LIMIT 1"""
# The request's own answer, which may be a backup's. While that is awaited, its entry's answer before.
_LATEST_ANSWER = """
    SELECT a.entry, a.model, a.effort FROM decisions d JOIN attempts a ON a.decision_id = d.id
    WHERE d.client_session = ? AND a.error IS NULL AND (d.id = ? OR a.entry = ?)
    ORDER BY d.time DESC LIMIT 1"""


class Status(NamedTuple):
    entry: str
    model: str | None
    """None until the entry's first answer in this session has ended."""
    effort: str | None
    cost_usd: float
    """The task's, or the whole session's if it has no task."""
    task: RecordedTask | None


class Summary(NamedTuple):
    uses: Sequence[EntryUse] = ()
    moves: Sequence[Move] = ()
    weakened: Sequence[WeakenedFile] = ()
    """What was still weakened at the end of each conversation."""

    @property
    def cost_usd(self) -> float:
        return sum(use.cost_usd for use in self.uses)


class _Location(NamedTuple):
    url: str | None


def read_status(url: str | None, client_session: str) -> Status | None:
    """None if no request of the session was recorded. A ledger that cannot be read is a `LedgerError`."""
    try:
        with closing(open_ledger(_Location(url), create=False)) as database:
            return _status(database, stored_text(client_session))
    except NoLedgerError:
        return None


def read_summary(url: str | None, launch: str) -> Summary:
    """All that the proxy with this `SPECROUTE_LAUNCH` served. Stop it first, so that all is written."""
    try:
        with closing(open_ledger(_Location(url), create=False)) as database:
            return _summary(database, stored_text(launch))
    except NoLedgerError:
        return Summary()


def read_moves(url: str | None, client_session: str, since: float) -> list[tuple[float, Move]]:
    """The session's moves from the time `since` on, each with its own time."""
    query = f"""
        SELECT m.time, {", ".join(f"m.{name}" for name in Move._fields)}
        FROM tasks t JOIN moves m ON m.task = t.id
        WHERE t.client_session = ? AND m.time >= ? ORDER BY m.time, m.number"""
    with closing(open_ledger(_Location(url), create=False)) as database:
        return [(row[0], Move(*row[1:])) for row in database.rows(query, stored_text(client_session), since)]


def _status(database: Database, session: str | None) -> Status | None:
    request = database.row(_LATEST_REQUEST.format(role="d.role = 'main'"), session)
    request = request or database.row(_LATEST_REQUEST.format(role="d.role <> 'main'"), session)
    if request is None:
        return None
    decision_id, entry, task_id, effort = request
    entry, model, effort = database.row(_LATEST_ANSWER, session, decision_id, entry) or (entry, None, effort)
    task = task_of_request(database, task_id, session, time.time())
    uses = task.uses if task else entry_uses(database, "d.client_session = ?", session)
    return Status(entry, model, effort, sum(use.cost_usd for use in uses), task)


def _summary(database: Database, launch: str | None) -> Summary:
    query = (
        "SELECT COALESCE(conversation, id), weakened_files FROM tasks WHERE launch = ? ORDER BY time, started"
    )
    at_the_end = {row[0]: row[1] for row in database.rows(query, launch)}
    return Summary(
        entry_uses(database, "d.launch = ?", launch),
        moves_where(
            database,
            "t.launch = ? AND m.time >= (SELECT MIN(time) FROM decisions WHERE launch = ?)",
            launch,
            launch,
        ),
        weakened_files(at_the_end.values()),
    )
