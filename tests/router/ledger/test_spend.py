"""The day's spend outlasts a failing ledger, and reservations do not outlast their process."""

import subprocess
import sys
import time
from contextlib import closing

import pytest

from router.ledger import recorder as recorder_module
from router.ledger.attempt import Attempt
from router.ledger.history import read_decisions
from router.ledger.migrations import open_ledger
from router.ledger.recorder import Recorder
from router.planning.decision import Decision
from router.planning.predictions import RoutingTask
from router.settings.config import LedgerSettings
from tests.support.server import wait_for

# As on a full disk, pages can still be changed in place (the first four), but no write-ahead log can grow.
ON_A_FULL_DISK = """
import os, resource, signal, sys, time
from router.ledger.attempt import Attempt
from router.ledger.recorder import Recorder
from router.planning.decision import Decision
from router.planning.predictions import RoutingTask
from router.settings.config import LedgerSettings

with Recorder(LedgerSettings(url=sys.argv[1], flush_seconds=0.01)) as recorder:
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (16_384, -1))
    recorder.record_decision(Decision("auto", ("cheap",), "", RoutingTask(None, 0), {}, id="paid"))
    recorder.record_attempt(Attempt("paid", 0, "cheap", cost_usd=0.5))
    while recorder.failures < 3:
        time.sleep(0.01)
    if sys.argv[2] == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def ledger(tmp_path):
    return LedgerSettings(url=str(tmp_path / "ledger.sqlite3"), flush_seconds=0.02)


def pay(recorder, usd):
    decision = Decision("auto", ("cheap",), "", RoutingTask(None, 0), {})
    recorder.record_decision(decision)
    recorder.record_attempt(Attempt(decision.id, 0, "cheap", cost_usd=usd))


@pytest.mark.parametrize(("end", "records"), [("stopped", 1), ("killed", 0)])
def test_no_spend_is_lost_when_a_process_ends_on_a_full_disk(ledger, tmp_path, end, records):
    subprocess.run(
        [sys.executable, "-c", ON_A_FULL_DISK, tmp_path / "ledger.sqlite3", end], timeout=30, check=False
    )
    for _ in range(2):
        with Recorder(ledger) as recorder:
            assert recorder.spend.spent() == 0.5
    assert [each.attempts[0].cost_usd for each in read_decisions(ledger)] == [0.5] * records
    assert [path.name for path in tmp_path.iterdir()] == ["ledger.sqlite3"]


def test_nothing_is_lost_in_a_stop_while_postgres_is_down(postgres, postgres_url, monkeypatch):
    monkeypatch.setattr(recorder_module, "LEASE_SECONDS", 0.2)
    ledger = LedgerSettings(url=postgres_url, flush_seconds=0.02)
    try:
        with Recorder(ledger) as recorder:
            postgres.stop()
            pay(recorder, 0.5)
            wait_for(lambda: not recorder.spend.is_known)
            assert "PostgreSQL" in recorder.problem
    finally:
        postgres.start()
    with Recorder(ledger) as recorder:
        assert recorder.spend.spent() == 0.5
    assert len(list(read_decisions(ledger))) == 1


def test_a_running_process_keeps_the_room_that_it_set_aside(ledger, tmp_path):
    with Recorder(ledger), Recorder(ledger):
        assert len(list(tmp_path.glob("*.spare-*"))) == 2


def test_spend_is_kept_when_its_record_is_dropped(ledger, monkeypatch):
    monkeypatch.setattr(recorder_module, "MAX_WAITING_RECORDS", 1)
    with Recorder(ledger) as recorder:
        for _ in range(4):
            pay(recorder, 0.5)
        assert recorder.dropped
    with Recorder(ledger) as recorder:
        assert recorder.spend.spent() == 2


def test_a_reservation_is_renewed_while_its_process_lives_and_lapses_after(ledger, monkeypatch):
    monkeypatch.setattr(recorder_module, "LEASE_SECONDS", 0.2)
    with Recorder(ledger) as watcher:
        with Recorder(ledger) as alive, alive.spend.reserving("open", 1.0):
            time.sleep(0.5)
            wait_for(lambda: watcher.spend.reserved() == 1.0)
        killed = Recorder(ledger).spend
        with killed.reserving("open", 5.0), closing(open_ledger(ledger)) as database:
            killed.charge("ended", 0.01)
            killed.exchange(database)
        wait_for(lambda: (watcher.spend.spent(), watcher.spend.reserved()) == (0.01, 0))


def test_a_damaged_row_does_not_end_the_writer(ledger, caplog):
    with Recorder(ledger) as recorder:
        recorder.follow(lambda _: recorder.spend.spent() and int("damaged"))
        pay(recorder, 0.5)
        wait_for(lambda: recorder.failures > 1)
        pay(recorder, 0.5)
    assert len(list(read_decisions(ledger))) == 2
    assert caplog.text.count("cannot be read") == 1
