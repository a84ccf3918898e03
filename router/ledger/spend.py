"""The day's spend as one process sees it: what is in the ledger, waits to be written, or is reserved."""

import secrets
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from router.ledger.database import Database

SECONDS_PER_DAY = 86_400


def day_of(time: float) -> int:
    """Days since 1970, in UTC, so that replicas agree on when a day ends."""
    return int(time // SECONDS_PER_DAY)


def add_spend(database: Database, usd_by_day: Mapping[int, float]) -> None:
    database.execute_many(
        "INSERT INTO daily_spend (day, cost_usd) VALUES (?, ?)"
        " ON CONFLICT (day) DO UPDATE SET cost_usd = daily_spend.cost_usd + excluded.cost_usd",
        sorted(usd_by_day.items()),
    )


class DailySpend:
    """What processes tell each other holds for `lease_seconds`, and each exchange renews it.

    So a killed process's reservations lapse, and one that is cut off stops trusting its own figure.
    With no lease there is no ledger, and the process counts alone.
    """

    def __init__(self, lease_seconds: float | None) -> None:
        self._lease_seconds = lease_seconds
        self._process = secrets.token_hex(8)
        self._lock = threading.Lock()
        self._stored: dict[int, float] = {}
        self._unwritten: dict[int, float] = {}
        self._reserved: dict[str, float] = {}
        self._reserved_elsewhere = 0.0
        self._has_shared_reservation = False
        self._known_until = -1.0

    @property
    def is_known(self) -> bool:
        return self._lease_seconds is None or time.monotonic() < self._known_until

    def spent(self) -> float:
        """USD since midnight UTC: this process at once, the others within two flush intervals."""
        today = day_of(time.time())
        with self._lock:
            return self._stored.get(today, 0.0) + self._unwritten.get(today, 0.0)

    def reserved(self, apart_from: str = "") -> float:
        """What the open requests of every process are still expected to cost."""
        with self._lock:
            here = sum(self._reserved.values()) - self._reserved.get(apart_from, 0.0)
            return here + self._reserved_elsewhere

    def unwritten(self) -> dict[int, float]:
        with self._lock:
            return dict(self._unwritten)

    @contextmanager
    def reserving(self, decision_id: str, usd: float) -> Iterator[None]:
        with self._lock:
            self._reserved[decision_id] = usd
        try:
            yield
        finally:
            with self._lock:
                del self._reserved[decision_id]

    def charge(self, decision_id: str, usd: float) -> None:
        today = day_of(time.time())
        with self._lock:
            self._unwritten[today] = self._unwritten.get(today, 0.0) + usd
            if decision_id in self._reserved:
                self._reserved[decision_id] = max(self._reserved[decision_id] - usd, 0.0)

    def exchange(self, database: Database, *, stopping: bool = False) -> None:
        """Write this process's spend and reservations, and read the others'. For the writer's thread."""
        now, lease = time.time(), self._lease_seconds or 0.0
        with self._lock:
            written = dict(self._unwritten)
            reserved = 0.0 if stopping else sum(self._reserved.values())
        if written or reserved or self._has_shared_reservation:
            with database.transaction():
                add_spend(database, written)
                database.execute(
                    "DELETE FROM reservations WHERE process = ? OR lapses < ?",
                    self._process,
                    now - SECONDS_PER_DAY,
                )
                if reserved:
                    database.execute(
                        "INSERT INTO reservations VALUES (?, ?, ?)", self._process, reserved, now + lease
                    )
            self._has_shared_reservation = bool(reserved)
            self._note_written(written)
        stored, elsewhere = database.row(
            "SELECT (SELECT cost_usd FROM daily_spend WHERE day = ?),"
            " (SELECT SUM(usd) FROM reservations WHERE process <> ? AND lapses > ?)",
            day_of(now),
            self._process,
            now,
        ) or (None, None)
        with self._lock:
            self._stored, self._reserved_elsewhere = {day_of(now): stored or 0.0}, elsewhere or 0.0
        self._known_until = time.monotonic() + lease

    def _note_written(self, written: Mapping[int, float]) -> None:
        with self._lock:
            for day, usd in written.items():
                self._stored[day] = self._stored.get(day, 0.0) + usd
                self._unwritten[day] -= usd
                if not self._unwritten[day]:
                    del self._unwritten[day]
