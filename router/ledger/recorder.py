"""Record without waiting: requests append to a queue, and one thread writes it out."""

import logging
import os
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable
from contextlib import closing, suppress
from itertools import islice
from typing import Self

from router.ledger.attempt import Attempt
from router.ledger.database import Database, LedgerError, UnusableLedgerError
from router.ledger.migrations import open_ledger
from router.ledger.rows import AttemptMade, DecisionMade, Event, Pin, insert_rows, rows_of
from router.ledger.spare import Spare
from router.ledger.spend import SECONDS_PER_DAY, DailySpend, day_of
from router.ledger.task_report import LAUNCH_VARIABLE, TaskReport
from router.planning.decision import Decision
from router.settings.config import LedgerSettings

MAX_WAITING_RECORDS = 20_000
MAX_PINS = 20_000
LEASE_SECONDS = 10
"""How long after a missed flush a reservation lapses, and the day's spend counts as unknown."""
_BATCH_SIZE = 1000
_WAIT_SECONDS = 10
_CLOCK_SKEW_SECONDS = 5
_RENEWAL_SECONDS = 60
_UNSTORABLE = (TypeError, ValueError, OverflowError)

log = logging.getLogger("specroute.ledger")


class Recorder:
    """The ledger's writer, and what replicas share through it: the day's spend and conversations' entries.

    With the ledger turned off, both are still kept for this process.
    """

    def __init__(self, settings: LedgerSettings) -> None:
        self._settings = settings
        self._launch = os.environ.get(LAUNCH_VARIABLE)
        self.dropped = 0
        """Records that will never be written."""
        self.failures = 0
        """Writes that failed. Their records wait for the next one."""
        self._waiting: deque[Event] = deque()
        self._lock = threading.Lock()
        self.spend = DailySpend(LEASE_SECONDS + settings.flush_seconds if settings.enabled else None)
        self._spare = Spare(settings)
        self._pins: OrderedDict[str, Pin] = OrderedDict()
        self._pins_read_at = 0.0
        self._readers: list[Callable[[Database], None]] = []
        self._database: Database | None = None
        self._problem: LedgerError | None = None
        self._has_met_damage = False
        self._stopping, self._first_try_over = threading.Event(), threading.Event()
        self._writer = threading.Thread(target=self._write_until_stopped, name="ledger", daemon=True)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def problem(self) -> str | None:
        """Why the ledger cannot be used just now."""
        if self._problem is not None:
            return str(self._problem)
        return None if self.spend.is_known else "the ledger does not answer"

    def start(self) -> None:
        """Start writing. A database that is down is retried; one that can never work is an error."""
        if not self._settings.enabled:
            return
        self._spare.set_aside()
        self._writer.start()
        self._first_try_over.wait(_WAIT_SECONDS)
        if isinstance(problem := self._problem, UnusableLedgerError):
            self.close()
            raise problem

    def close(self) -> None:
        """Write what is waiting, and stop."""
        if self._writer.is_alive():
            self._stopping.set()
            self._writer.join(_WAIT_SECONDS)
            self._save_what_waits()
            self._spare.close()

    def _save_what_waits(self) -> None:
        if not self._spare.save_spend(unwritten := self.spend.unwritten()):
            log.error("$%.4f of spend could not be written to the ledger", sum(unwritten.values()))
        if not (waiting := self._waiting.copy()):
            return
        with suppress(*_UNSTORABLE):
            if self._spare.save_records(rows_of(waiting)):
                log.warning("%d records wait in %s until the next start", len(waiting), self._spare.path)
                return
        self.dropped += len(waiting)
        log.error("%d records could not be written to the ledger", len(waiting))

    def record_decision(
        self, decision: Decision, prompt: str | None = None, turn: TaskReport | None = None
    ) -> None:
        prompt = prompt if self._settings.store_prompts else None
        self._enqueue(DecisionMade(time.time(), decision, prompt, turn or TaskReport(), self._launch))

    def record_attempt(self, attempt: Attempt) -> None:
        self.spend.charge(attempt.decision_id, attempt.cost_usd)
        self._enqueue(AttemptMade(time.time(), attempt))

    def pin(self, conversation: str, entry: str) -> None:
        pin = Pin(conversation, entry, time.time())
        self._remember(pin)
        self._enqueue(pin)

    def hold(self, conversation: str, entry: str) -> None:
        """Pin, in a way that does not run out while the conversation goes on."""
        pin = self._pins.get(conversation)
        if pin is None or pin.entry != entry or pin.time < time.time() - _RENEWAL_SECONDS:
            self.pin(conversation, entry)

    def follow(self, reader: Callable[[Database], None]) -> None:
        """Have `reader` look at the ledger after every write, and now if writing has begun."""
        if self._database is not None:
            with suppress(LedgerError), closing(open_ledger(self._settings)) as database:
                reader(database)
        self._readers.append(reader)

    def pinned(self, conversation: str) -> str | None:
        pin = self._pins.get(conversation)
        return pin.entry if pin and pin.time > time.time() - SECONDS_PER_DAY else None

    def feedback(self, decision_id: str, passed: bool) -> bool:
        """Store a user's verdict; False for an unknown decision. Blocks, and may raise `LedgerError`."""
        if not self._settings.enabled:
            raise UnusableLedgerError("feedback needs the ledger, and [ledger] enabled is false")
        if not (decision_id.isascii() and decision_id.isalnum()):
            return False
        # The decision may still be in a queue, here or on another replica.
        deadline = time.monotonic() + min(2 * self._settings.flush_seconds, _WAIT_SECONDS)
        with closing(open_ledger(self._settings)) as database:
            while not self._knows(database, decision_id):
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.1)
            database.execute(
                "INSERT INTO feedback (decision_id, time, passed) VALUES (?, ?, ?)"
                " ON CONFLICT (decision_id) DO UPDATE SET time = excluded.time, passed = excluded.passed",
                decision_id,
                time.time(),
                int(passed),
            )
        return True

    def _knows(self, database: Database, decision_id: str) -> bool:
        waiting = (event for event in self._waiting.copy() if isinstance(event, DecisionMade))
        return any(event.decision.id == decision_id for event in waiting) or bool(
            database.row("SELECT 1 FROM decisions WHERE id = ?", decision_id)
        )

    def _enqueue(self, event: Event) -> None:
        if not self._settings.enabled:
            return
        if len(self._waiting) < MAX_WAITING_RECORDS:
            self._waiting.append(event)
            return
        if self.dropped % MAX_WAITING_RECORDS == 0:
            log.error("the ledger's queue is full, so records are being dropped")
        self.dropped += 1

    def _remember(self, pin: Pin) -> None:
        with self._lock:
            known = self._pins.get(pin.conversation)
            if known is None or known.time < pin.time:
                self._pins[pin.conversation] = pin
                self._pins.move_to_end(pin.conversation)
            if len(self._pins) > MAX_PINS:
                self._pins.popitem(last=False)

    def _write_until_stopped(self) -> None:
        self._try_exchange()
        self._first_try_over.set()
        while not self._stopping.wait(self._settings.flush_seconds):
            self._try_exchange()
        self._try_exchange()
        self._disconnect()

    def _try_exchange(self) -> None:
        try:
            if self._database is None:
                self._database = open_ledger(self._settings)
                self._spare.recover_others(self._database)
            # The spend goes first, since its few bytes may fit where the records do not.
            self.spend.exchange(self._database, stopping=self._stopping.is_set())
            self._spare.save_spend({})
            self._write_waiting(self._database)
            self._read_pins(self._database)
            for reader in self._readers:
                reader(self._database)
        except LedgerError as problem:
            self.failures += 1
            if self._problem is None:
                log.error("%s; records wait in memory until it works", problem)
            self._problem = problem
            self._disconnect()
            self._spare.save_spend(self.spend.unwritten())
        except Exception:
            # One damaged row must not end the thread that every later record and the budget depend on.
            self.failures += 1
            if not self._has_met_damage:
                log.exception("a part of the ledger cannot be read")
            self._has_met_damage = True
        else:
            if self._problem is not None:
                log.warning("the ledger works again")
            self._problem = None

    def _disconnect(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    def _write_waiting(self, database: Database) -> None:
        for _ in range(0, len(self._waiting), _BATCH_SIZE):
            batch = list(islice(self._waiting.copy(), _BATCH_SIZE))
            try:
                rows = rows_of(batch)
                with database.transaction():
                    insert_rows(database, rows)
            except _UNSTORABLE:
                # Trying again would fail again, and hold up every later record.
                log.exception("%d records could not be stored", len(batch))
                self.dropped += len(batch)
            for _ in batch:
                self._waiting.popleft()

    def _read_pins(self, database: Database) -> None:
        now = time.time()
        if day_of(now) != day_of(self._pins_read_at):
            database.execute("DELETE FROM conversations WHERE time < ?", now - SECONDS_PER_DAY)
        since = self._pins_read_at - self._settings.flush_seconds - _CLOCK_SKEW_SECONDS
        for row in database.rows(
            "SELECT id, entry, time FROM conversations WHERE time > ? ORDER BY time", since
        ):
            self._remember(Pin(*row))
        self._pins_read_at = now
