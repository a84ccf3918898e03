"""Room on the disk that each process sets aside, for what the ledger could not take before a stop.

It is a small SQLite file, whose free pages can still be filled on a full disk. Its owner keeps it locked,
so one that can be opened was left by a process that has ended, and is moved into the ledger.
"""

import json
import logging
import secrets
import sqlite3
import threading
import zlib
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path

from plumbing.digest import digest
from router.ledger.database import Database, Location, sqlite_path
from router.ledger.rows import Rows, insert_rows
from router.ledger.spend import add_spend
from router.settings.paths import data_dir

_ROOM_BYTES = 256 * 1024

log = logging.getLogger("specroute.ledger")


class Spare:
    def __init__(self, ledger: Location) -> None:
        beside = sqlite_path(ledger) or data_dir() / f"ledger-{digest(ledger.url or '')}"
        self._folder, self._prefix = beside.parent, f"{beside.name}.spare-"
        self.path = self._folder / f"{self._prefix}{secrets.token_hex(8)}"
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self._saved_spend: Mapping[int, float] = {}
        self._has_records = False

    def set_aside(self) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self.path.touch(mode=0o600, exist_ok=False)
            self._connection = _locked(self.path, wait_seconds=5)
            self._connection.execute("CREATE TABLE saved (name TEXT PRIMARY KEY, data BLOB NOT NULL)")
            self._connection.execute("INSERT INTO saved VALUES ('room', zeroblob(?))", (_ROOM_BYTES,))
            self._connection.execute("DELETE FROM saved")
        except (OSError, sqlite3.Error) as error:
            log.warning("no room could be set aside in %s for when the ledger fails: %s", self._folder, error)

    def save_spend(self, usd_by_day: Mapping[int, float]) -> bool:
        if usd_by_day != self._saved_spend and self._save("spend", list(usd_by_day.items())):
            self._saved_spend = usd_by_day
        return usd_by_day == self._saved_spend

    def save_records(self, rows: Rows) -> bool:
        self._has_records = self._save("records", rows)
        return self._has_records

    def _save(self, name: str, value: object) -> bool:
        data = zlib.compress(json.dumps(value).encode())
        with self._lock, suppress(sqlite3.Error):
            if self._connection is not None:
                self._connection.execute("REPLACE INTO saved VALUES (?, ?)", (name, data))
                return True
        return False

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
            self._connection = None
        if not (self._saved_spend or self._has_records):
            with suppress(OSError):
                self.path.unlink()

    def recover_others(self, database: Database) -> None:
        """Move what ended processes have left into the ledger."""
        with suppress(OSError):
            for path in self._folder.iterdir():
                if path.name.startswith(self._prefix) and path != self.path:
                    with suppress(
                        sqlite3.Error, OSError
                    ):  # its owner is running, or another process was first
                        _recover(path, database)


def _locked(path: Path, wait_seconds: float) -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?mode=rw"
    connection = sqlite3.connect(
        address, wait_seconds, isolation_level=None, check_same_thread=False, uri=True
    )
    try:
        # A journal on the disk would need room of its own.
        connection.executescript(
            "PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE; PRAGMA locking_mode = EXCLUSIVE; COMMIT"
        )
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _recover(path: Path, database: Database) -> None:
    with closing(_locked(path, wait_seconds=0)) as connection:
        found = connection.execute("SELECT name, data FROM saved")
        saved = {name: json.loads(zlib.decompress(data)) for name, data in found}
        if saved:
            with database.transaction():
                insert_rows(database, saved.get("records", {}))
                add_spend(database, dict(saved.get("spend", ())))
            connection.execute("DELETE FROM saved")
            log.warning("the ledger now holds what an earlier run could not write to it")
    path.unlink()
