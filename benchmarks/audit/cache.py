"""Keep each conversation's summary, so that only the logs that have changed are read again."""

import importlib.util
import os
import sqlite3
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import msgspec

from benchmarks.audit.conversation import Conversation, Mark
from benchmarks.audit.job import Job
from plumbing.digest import digest
from plumbing.user_folders import cache_folder

# A summary depends on the code and the prices in these packages.
_SOURCES = ("agent_session", "guard", "linter", "router.settings", "router.planning", "router.policies")
_TABLE = """CREATE TABLE IF NOT EXISTS summaries (
    path BLOB, is_whole INTEGER, stamp TEXT, summary BLOB, timeline BLOB, PRIMARY KEY (path, is_whole))"""
_SUMMARY, _TIMELINE = msgspec.msgpack.Decoder(Conversation), msgspec.msgpack.Decoder(list[Mark])
_ROWS_AT_ONCE = 50


def setup_stamp(config_path: str | None) -> str:
    """Changes with all that a summary depends on besides its log. It holds no key, only their names."""
    specs = filter(None, map(importlib.util.find_spec, (*_SOURCES, "benchmarks.audit")))
    files = [file for spec in specs for file in Path(spec.origin or "").parent.rglob("*.[pj][ys]*")]
    if litellm := importlib.util.find_spec("litellm"):
        files += Path(litellm.origin or "").parent.glob("model_prices*")
    code = sorted(
        (file.name, (s := file.stat()).st_size, s.st_mtime_ns) for file in files if file.suffix != ".pyc"
    )
    config = Path(config_path).read_bytes() if config_path and os.path.isfile(config_path) else config_path
    keys = sorted(
        name
        for name, value in os.environ.items()
        if value.strip() and (name.endswith("_API_KEY") or f'"{name}"' in str(config))
    )
    # Announced changes of price come on the first of a month.
    return digest(repr((code, config, keys, time.tzname, time.timezone, time.gmtime()[:2])))


class Cache:
    """A cache that cannot be read or written is only a slower audit."""

    def __init__(self, setup: str, is_used: bool) -> None:
        self._setup, self._path = setup, os.path.join(cache_folder(), "audit.sqlite")
        self._rows: list[tuple[object, ...]] = []
        self._database = self._open() if is_used else None

    def get(self, job: Job, with_timeline: bool) -> Conversation | None:
        columns = "summary, timeline" if with_timeline else "summary"
        query = f"SELECT {columns} FROM summaries WHERE path = ? AND is_whole = ? AND stamp = ?"
        with suppress(sqlite3.Error, msgspec.DecodeError):
            if self._database and (row := self._database.execute(query, self._key(job)).fetchone()):
                conversation = _SUMMARY.decode(row[0])
                conversation.path = job.log[0].path
                conversation.timeline = _TIMELINE.decode(row[1]) if with_timeline else []
                return conversation
        return None

    def put(self, job: Job, conversation: Conversation) -> None:
        if job.since or "unreadable_files" in conversation.problems:
            return
        parts = msgspec.structs.replace(conversation, path="", timeline=[]), conversation.timeline
        with suppress(UnicodeError):
            self._rows.append((*self._key(job), *map(msgspec.msgpack.encode, parts)))
        if len(self._rows) >= _ROWS_AT_ONCE:
            self._write()

    def close(self, present: Collection[str]) -> None:
        """What is known of a log goes when the log has been deleted."""
        self._write()
        if database := self._database:
            with suppress(sqlite3.Error), database:
                others = [
                    row
                    for row in database.execute("SELECT path FROM summaries")
                    if os.fsdecode(row[0]) not in present
                ]
                gone = [row for row in others if not os.path.exists(row[0])]
                database.executemany("DELETE FROM summaries WHERE path = ?", gone)
            database.close()

    def _key(self, job: Job) -> tuple[bytes, bool, str]:
        stamp = digest(repr((self._setup, job.log, job.since, sorted(job.repeated))))
        return os.fsencode(job.log[0].path), not job.repeated, stamp

    def _write(self) -> None:
        rows, self._rows = self._rows, []
        if self._database and rows:
            with suppress(sqlite3.Error), self._database:
                self._database.executemany("INSERT OR REPLACE INTO summaries VALUES (?, ?, ?, ?, ?)", rows)

    def _open(self) -> sqlite3.Connection | None:
        try:
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            os.close(os.open(self._path, os.O_CREAT | os.O_RDONLY, 0o600))
            database = sqlite3.connect(self._path, timeout=1)
            database.executescript(f"PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; {_TABLE}")
        except (OSError, sqlite3.OperationalError):
            return None
        except sqlite3.DatabaseError:  # It is damaged, so the next run starts a new one.
            with suppress(OSError):
                os.unlink(self._path)
            return None
        return database
