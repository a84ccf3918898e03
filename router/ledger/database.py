"""One small interface over SQLite and PostgreSQL. Statements use `?` and SQL that both accept."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import unquote

from plumbing.errors import SpecrouteError
from router.settings.paths import data_dir

Row = Sequence[Any]

LONGEST_TEXT = 300

_POSTGRES = ("postgresql://", "postgres://")
_SQLITE = "sqlite:///"
_WAIT_SECONDS = 5
_MIGRATION_LOCK = 0x5EC2007E


class LedgerError(SpecrouteError):
    """The ledger cannot be read or written just now."""


class UnusableLedgerError(LedgerError):
    """Waiting will not help: the user has to install or change something."""


class NoLedgerError(LedgerError):
    """Nothing has been recorded yet."""


def stored_text(text: str | None) -> str | None:
    """Short and escaped, since PostgreSQL refuses NUL and neither database takes a lone surrogate."""
    return ascii(text[:LONGEST_TEXT])[1:-1] if text else None


class Location(Protocol):
    """As the `[ledger]` settings give it. A status line has no time to load the whole configuration."""

    @property
    def url(self) -> str | None: ...


def sqlite_path(settings: Location) -> Path | None:
    if settings.url is None:
        return data_dir() / "ledger.sqlite3"
    return None if settings.url.startswith(_POSTGRES) else Path(settings.url.removeprefix(_SQLITE))


class Database:
    """A connection for one thread. Every driver error becomes a `LedgerError` with no password in it."""

    def __init__(self, settings: Location) -> None:
        self._path = sqlite_path(settings)
        self._url = settings.url or ""
        self._driver_error: type[Exception] = sqlite3.Error
        with self._own_errors():
            self._connection = self._open_postgres() if self._path is None else _open_sqlite(self._path)

    def _open_postgres(self) -> Any:
        try:
            import psycopg
        except ImportError:
            raise UnusableLedgerError("a PostgreSQL ledger needs specroute's `postgres` extra") from None
        self._driver_error = psycopg.Error
        return psycopg.connect(
            self._url, autocommit=True, connect_timeout=_WAIT_SECONDS, tcp_user_timeout=_WAIT_SECONDS * 2000
        )

    @contextmanager
    def _own_errors(self) -> Iterator[None]:
        try:
            yield
        except (self._driver_error, OSError) as error:
            cause = " ".join(str(error).split())
            for secret in _secrets_in(self._url) if self._path is None else ():
                cause = cause.replace(secret, "***")
            raise LedgerError(f"ledger {self._path or 'in PostgreSQL'}: {cause}") from None

    def _in_dialect(self, statement: str) -> str:
        return statement if self._path else statement.replace("?", "%s")

    def execute(self, statement: str, *values: object) -> None:
        with self._own_errors():
            self._connection.execute(self._in_dialect(statement), values)

    def execute_many(self, statement: str, rows: Sequence[Row]) -> None:
        with self._own_errors():
            self._connection.cursor().executemany(self._in_dialect(statement), rows)

    def rows(self, query: str, *values: object) -> Iterator[Row]:
        with self._own_errors():
            yield from self._connection.execute(self._in_dialect(query), values)

    def row(self, query: str, *values: object) -> Row | None:
        with self._own_errors():
            found: list[Row] = self._connection.execute(self._in_dialect(query), values).fetchall()
        return found[0] if found else None

    def has_table(self, name: str) -> bool:
        if self._path:
            return self.row("SELECT 1 FROM sqlite_master WHERE name = ?", name) is not None
        return self.row("SELECT 1 WHERE to_regclass(?) IS NOT NULL", name) is not None

    @contextmanager
    def transaction(self, *, alone: bool = False) -> Iterator[None]:
        """All or nothing. With `alone`, wait for every other such transaction, on any replica."""
        self.execute("BEGIN IMMEDIATE" if self._path else "BEGIN")
        try:
            if alone and not self._path:
                self.execute("SELECT pg_advisory_xact_lock(?)", _MIGRATION_LOCK)
            yield
            self.execute("COMMIT")
        except BaseException:
            with suppress(LedgerError):
                self.execute("ROLLBACK")
            raise

    def close(self) -> None:
        with suppress(self._driver_error):
            self._connection.close()


def _open_sqlite(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Never open a file that exists: closing any descriptor of it would release SQLite's locks.
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)
    connection = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
    try:
        _use_write_ahead_log(connection)
        connection.execute("PRAGMA synchronous = NORMAL")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """With it, readers never block the writer and a killed process loses no commit."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            # When two processes switch a new file at once, SQLite refuses one without its usual wait.
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
        time.sleep(0.01)


def _secrets_in(url: str) -> list[str]:
    """Passwords in a URL, found without parsing it, since a malformed URL is what drivers quote."""
    in_user_part = url.partition("://")[2].rpartition("@")[0].partition(":")[2]
    in_query = url.partition("password=")[2].partition("&")[0]
    # An unescaped "@" or "/" makes the driver take a piece of the password for the host or the database.
    pieces = in_user_part.replace("/", "@").split("@")
    secrets = {form for secret in (in_user_part, in_query, *pieces) for form in (secret, unquote(secret))}
    return sorted(secrets - {""}, key=len, reverse=True)
