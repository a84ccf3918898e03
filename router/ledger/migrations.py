"""The ledger's schema, as numbered steps. A released step is never edited: a change is a new step."""

import json
from collections.abc import Callable, Sequence

from router.ledger.database import Database, Location, NoLedgerError, Row, UnusableLedgerError, sqlite_path

Step = Sequence[str | Callable[[Database], None]]


def _give_moves_their_own_rows(database: Database) -> None:
    """Version 2 repeats a task's moves, which all lead up, in each of its later decisions."""
    moves: dict[str, dict[tuple[str, str], Row]] = {}
    query = "SELECT task, time, id, ladder FROM decisions WHERE task IS NOT NULL AND ladder IS NOT NULL"
    for task, time, decision_id, ladder in database.rows(f"{query} ORDER BY time"):
        for move in json.loads(ladder)["moves"]:
            known, ends = moves.setdefault(task, {}), (move["source"], move["target"])
            reason = f"the agent made {move['cause']}"
            row = task, len(known), time, decision_id, *ends, reason, move["cache_usd"]
            known.setdefault(ends, row)
    database.execute_many(
        "INSERT INTO moves (task, number, time, decision_id, source, target, reason, price_usd, direction,"
        " cause) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'up', 'stall')",
        [row for known in moves.values() for row in known.values()],
    )


MIGRATIONS: Sequence[Step] = (
    (
        """CREATE TABLE decisions (
            id TEXT PRIMARY KEY, time DOUBLE PRECISION NOT NULL, policy TEXT NOT NULL, entry TEXT,
            plan TEXT NOT NULL, reason TEXT NOT NULL, features TEXT, findings TEXT NOT NULL,
            predictions TEXT NOT NULL, prompt TEXT)""",
        "CREATE INDEX decisions_by_time ON decisions (time)",
        """CREATE TABLE attempts (
            decision_id TEXT NOT NULL, number INTEGER NOT NULL, time DOUBLE PRECISION NOT NULL,
            entry TEXT NOT NULL, input_tokens BIGINT NOT NULL, output_tokens BIGINT NOT NULL,
            cost_usd DOUBLE PRECISION NOT NULL, latency_s DOUBLE PRECISION NOT NULL, verdict TEXT NOT NULL,
            error TEXT, saw_failures INTEGER NOT NULL, PRIMARY KEY (decision_id, number))""",
        """CREATE TABLE feedback (
            decision_id TEXT PRIMARY KEY, time DOUBLE PRECISION NOT NULL, passed INTEGER NOT NULL)""",
        "CREATE TABLE daily_spend (day INTEGER PRIMARY KEY, cost_usd DOUBLE PRECISION NOT NULL)",
        """CREATE TABLE conversations (
            id TEXT PRIMARY KEY, entry TEXT NOT NULL, time DOUBLE PRECISION NOT NULL)""",
        "CREATE INDEX conversations_by_time ON conversations (time)",
    ),
    (
        """CREATE TABLE episodes (
            id TEXT PRIMARY KEY, task TEXT NOT NULL, time DOUBLE PRECISION NOT NULL, entry TEXT NOT NULL,
            rung INTEGER NOT NULL, result TEXT, test TEXT, features TEXT)""",
        "ALTER TABLE decisions ADD COLUMN episode TEXT",
        "ALTER TABLE decisions ADD COLUMN ladder TEXT",
        "ALTER TABLE decisions ADD COLUMN weakened TEXT",
        "ALTER TABLE decisions ADD COLUMN edits_files INTEGER",
        "CREATE INDEX verdicts_by_time ON attempts (time) WHERE verdict IN ('passed', 'failed')",
        "CREATE INDEX feedback_by_time ON feedback (time)",
        "CREATE INDEX episodes_by_time ON episodes (time)",
        "CREATE INDEX decisions_by_episode ON decisions (episode)",
        "ALTER TABLE attempts ADD COLUMN cached_tokens BIGINT NOT NULL DEFAULT 0",
        "ALTER TABLE attempts ADD COLUMN cache_write_tokens BIGINT NOT NULL DEFAULT 0",
    ),
    (
        """CREATE TABLE tasks (
            id TEXT PRIMARY KEY, started DOUBLE PRECISION NOT NULL, time DOUBLE PRECISION NOT NULL,
            conversation TEXT, client_session TEXT, launch TEXT, role TEXT NOT NULL, test_file TEXT,
            tests TEXT, passed BIGINT, failed BIGINT, weakened_files TEXT)""",
        """CREATE TABLE moves (
            task TEXT NOT NULL, number INTEGER NOT NULL, time DOUBLE PRECISION NOT NULL,
            decision_id TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL, direction TEXT NOT NULL,
            cause TEXT NOT NULL, reason TEXT NOT NULL, price_usd DOUBLE PRECISION NOT NULL,
            source_effort TEXT, target_effort TEXT, PRIMARY KEY (task, number))""",
        """CREATE TABLE reservations (
            process TEXT PRIMARY KEY, usd DOUBLE PRECISION NOT NULL, lapses DOUBLE PRECISION NOT NULL)""",
        "ALTER TABLE decisions ADD COLUMN task TEXT",
        "ALTER TABLE decisions ADD COLUMN conversation TEXT",
        "ALTER TABLE decisions ADD COLUMN client_session TEXT",
        "ALTER TABLE decisions ADD COLUMN launch TEXT",
        "ALTER TABLE decisions ADD COLUMN role TEXT NOT NULL DEFAULT 'main'",
        "ALTER TABLE decisions ADD COLUMN tests TEXT",
        "ALTER TABLE decisions ADD COLUMN weakened_files TEXT",
        "ALTER TABLE attempts ADD COLUMN long_cache_write_tokens BIGINT NOT NULL DEFAULT 0",
        "ALTER TABLE attempts ADD COLUMN model TEXT",
        "ALTER TABLE attempts ADD COLUMN effort TEXT",
        "ALTER TABLE episodes ADD COLUMN effort TEXT",
        "CREATE INDEX episodes_by_task ON episodes (task)",
        "CREATE INDEX decisions_by_task ON decisions (task, time) WHERE task IS NOT NULL",
        """CREATE INDEX decisions_by_client_session ON decisions (client_session, time, id)
            WHERE client_session IS NOT NULL""",
        "CREATE INDEX decisions_by_launch ON decisions (launch, time, id) WHERE launch IS NOT NULL",
        "CREATE INDEX tasks_by_client_session ON tasks (client_session) WHERE client_session IS NOT NULL",
        "CREATE INDEX tasks_by_launch ON tasks (launch) WHERE launch IS NOT NULL",
        """UPDATE decisions SET task = (SELECT task FROM episodes WHERE id = decisions.episode)
            WHERE episode IS NOT NULL""",
        """INSERT INTO tasks (id, started, time, role, test_file, tests)
            SELECT task, COALESCE((SELECT MIN(time) FROM decisions WHERE task = e.task), MIN(time)),
                   COALESCE((SELECT MAX(time) FROM decisions WHERE task = e.task), MAX(time)),
                   'main', MAX(test),
                   (SELECT REPLACE(result, 'stalled', 'red') FROM episodes
                    WHERE task = e.task AND result IS NOT NULL ORDER BY time DESC, id DESC LIMIT 1)
            FROM episodes e GROUP BY task""",
        _give_moves_their_own_rows,
    ),
)


def open_ledger(settings: Location, *, create: bool = True) -> Database:
    """Connect, and bring the schema up to date."""
    path = sqlite_path(settings)
    if not create and path is not None and not path.exists():
        raise NoLedgerError(
            f"there is no ledger at {path} yet, since no request has gone through `run`, `serve` or `solve`"
        )
    database = Database(settings)
    try:
        migrate(database)
    except BaseException:
        database.close()
        raise
    return database


def migrate(database: Database, migrations: Sequence[Step] = MIGRATIONS) -> None:
    if _version(database) == len(migrations):
        return
    with database.transaction(alone=True):
        database.execute("CREATE TABLE IF NOT EXISTS schema_versions (version INTEGER PRIMARY KEY)")
        version = _version(database)
        if version > len(migrations):
            raise UnusableLedgerError(
                f"the ledger has version {version}, newer than this specroute reads; upgrade specroute"
            )
        for number, statements in enumerate(migrations[version:], version + 1):
            for statement in statements:
                if callable(statement):
                    statement(database)
                else:
                    database.execute(statement)
            database.execute("INSERT INTO schema_versions VALUES (?)", number)


def _version(database: Database) -> int:
    if not database.has_table("schema_versions"):
        return 0
    row = database.row("SELECT MAX(version) FROM schema_versions")
    return int(row[0] or 0) if row else 0
