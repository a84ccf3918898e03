import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from classifier.features import text_features
from router.ledger import recorder as recorder_module
from router.ledger.attempt import Attempt
from router.ledger.database import Database, LedgerError
from router.ledger.episodes import read_episodes
from router.ledger.history import read_decision, read_decisions
from router.ledger.labels import labelled_decisions
from router.ledger.migrations import MIGRATIONS, migrate, open_ledger
from router.ledger.recorder import Recorder
from router.ledger.summary import summarize
from router.planning.decision import Decision
from router.planning.predictions import RoutingTask
from router.service import Router
from router.settings.config import LedgerSettings
from tests.support.needs import ROOT
from tests.support.routing import CART, UNPASSABLE, ChancesByTestCount, pool


@pytest.fixture
def sqlite_url(tmp_path):
    return str(tmp_path / "ledger.sqlite3")


@pytest.fixture(params=["sqlite_url", "postgres_url"])
def ledger(request):
    return LedgerSettings(url=request.getfixturevalue(request.param), flush_seconds=0.05)


def record(recorder, *verdicts, source=CART):
    decision = Router(pool(), ChancesByTestCount()).explain_prompt(source, "auto-verified")
    recorder.record_decision(decision, source)
    for number, (entry, verdict) in enumerate(zip(decision.plan, verdicts, strict=False)):
        recorder.record_attempt(Attempt(decision.id, number, entry, 400, 1000, 0.25, 1.5, verdict))
    return decision


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_decision_comes_back_whole(ledger):
    with Recorder(ledger) as recorder:
        decision = record(recorder, "failed", "passed")
    stored = read_decision(ledger, decision.id)
    assert (stored.plan, stored.reason, stored.passed) == (list(decision.plan), decision.reason, True)
    assert stored.predictions == decision.to_json()["predictions"]
    assert stored.features == decision.features.to_json()
    assert stored.findings[0]["rule"] == "duplicate-default-import"
    assert stored.attempts[1] == Attempt(decision.id, 1, "claude", 400, 1000, 0.25, 1.5, "passed")


def test_no_word_of_the_prompt_is_stored_unasked(tmp_path, sqlite_url):
    with Recorder(LedgerSettings(url=sqlite_url)) as recorder:
        record(recorder, "unverified", source=UNPASSABLE)
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert b"unbound" in stored
    assert b"Inbox" not in stored


@pytest.mark.parametrize("store_prompts", [False, True])
def test_hashed_words_count_as_prompt_text(sqlite_url, store_prompts):
    ledger, prompt = LedgerSettings(url=sqlite_url, store_prompts=store_prompts), "Plan the secret merger."
    decision = Decision("auto", ("cheap",), "", RoutingTask(text_features(prompt), 5), {})
    with Recorder(ledger) as recorder:
        recorder.record_decision(decision, prompt)
    assert bool(read_decision(ledger, decision.id).features["terms"]) == store_prompts


def test_a_stored_prompt_survives_any_character(ledger):
    prompt = "'); DROP TABLE decisions; -- %s ? \0 \ud800 é"
    with Recorder(ledger.model_copy(update={"store_prompts": True})) as recorder:
        decision = record(recorder, source=prompt)
    assert read_decision(ledger, decision.id).prompt == prompt


def test_feedback_and_verdicts_are_labels_and_errors_are_not(ledger):
    with Recorder(ledger) as recorder:
        record(recorder, "failed", "error", "passed")
        record(recorder, "error")
        record(recorder, "unverified")
        judged = record(recorder, "error", "unverified")
        assert recorder.feedback(judged.id, True)
        assert recorder.feedback(judged.id, False)
        assert not recorder.feedback("0" * 24, True)
        assert not recorder.feedback("\0", True)
    first, second = labelled_decisions(ledger)
    assert first.attempts == (("cheap", False), ("thinker", True))
    assert second.attempts == (("claude", False),)
    assert first.group == second.group

    summary = summarize(read_decisions(ledger), pool().entry("thinker"))
    assert summary["total"] == {
        "count": 4,
        "passed": 1,
        "failed": 1,
        "errors": 1,
        "cost_usd": 1.75,
        "pass_rate": 0.5,
        "rejected": 0,
    }
    assert summary["entries"]["cheap"]["errors"] == 2
    assert summary["findings"]["duplicate-default-import"] == 4
    assert summary["estimated_savings"] == {"thinker": pytest.approx({"alone_usd": 0.4, "saved_usd": -1.35})}


def test_replicas_share_the_days_spend(ledger):
    with Recorder(ledger) as one, Recorder(ledger) as other:
        record(one, "failed")
        assert one.spend.spent() == 0.25
        record(other, "failed", "failed")
        wait_until(lambda: one.spend.spent() == other.spend.spent() == 0.75)


def test_replicas_count_each_others_reservations_until_the_request_ends(ledger):
    with Recorder(ledger) as one, Recorder(ledger) as other:
        with one.spend.reserving("open", 1.0):
            wait_until(lambda: other.spend.reserved() == 1.0)
            assert other.spend.spent() == 0
            one.record_attempt(Attempt("open", 0, "cheap", cost_usd=0.25))
            assert (one.spend.spent(), one.spend.reserved()) == (0.25, 0.75)
            assert one.spend.reserved(apart_from="open") == 0
        wait_until(lambda: (other.spend.spent(), other.spend.reserved()) == (0.25, 0))


def test_the_spend_starts_again_each_day(monkeypatch):
    recorder = Recorder(LedgerSettings(enabled=False))
    record(recorder, "failed")
    assert recorder.spend.spent() == 0.25
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert recorder.spend.spent() == 0


def test_replicas_may_create_the_schema_at_once(ledger):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: open_ledger(ledger).close(), range(4)))
    with closing(open_ledger(ledger)) as database:
        assert database.row("SELECT COUNT(*) FROM schema_versions")[0] == len(MIGRATIONS)


def test_a_migration_keeps_the_rows_or_changes_nothing_and_a_newer_ledger_is_refused(ledger):
    with Recorder(ledger) as recorder:
        decision = record(recorder, "passed")
    step = "ALTER TABLE decisions ADD COLUMN team TEXT"
    with closing(Database(ledger)) as database:
        with pytest.raises(LedgerError):
            migrate(database, [*MIGRATIONS, [step, "not SQL"]])
        migrate(database, [*MIGRATIONS, [step]])
        assert tuple(database.row("SELECT id, team FROM decisions")) == (decision.id, None)
    with pytest.raises(LedgerError, match="newer than this specroute"):
        Recorder(ledger).start()


def test_a_version_1_ledger_opens_whole(sqlite_url):
    with closing(sqlite3.connect(sqlite_url)) as connection:
        connection.executescript((ROOT / "tests/fixtures/ledger-v1.sql").read_text())
    ledger = LedgerSettings(url=sqlite_url)
    [decision] = read_decisions(ledger)
    assert (decision.prompt, decision.feedback, len(decision.attempts)) == ("a prompt", True, 2)
    [labelled] = labelled_decisions(ledger)
    assert (labelled.features.values["tests"], labelled.attempts) == (4, (("cheap", False), ("claude", True)))


def test_a_version_2_ledger_opens_whole(sqlite_url):
    with closing(sqlite3.connect(sqlite_url)) as connection:
        connection.executescript((ROOT / "tests/fixtures/ledger-v2.sql").read_text())
    ledger = LedgerSettings(url=sqlite_url)
    assert [len(decision.attempts) for decision in read_decisions(ledger)] == [1] * 11
    episodes = [(each.entry, each.result, each.own_turns) for each in read_episodes(ledger)]
    assert episodes == [("cheap", "stalled", 6), ("strong", "green", 5)]
    [move] = [move for decision in read_decisions(ledger) for move in decision.moves]
    assert move[:5] == (0, "cheap", "strong", "up", "stall")
    assert "2 edits with no pass" in move.reason
    assert len({decision.task for decision in read_decisions(ledger)}) == 1


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_ledger_is_migrated_in_postgres_too(sqlite_url, postgres_url, version):
    in_sqlite, in_postgres = LedgerSettings(url=sqlite_url), LedgerSettings(url=postgres_url)
    with closing(sqlite3.connect(sqlite_url)) as old, closing(Database(in_postgres)) as database:
        old.executescript((ROOT / f"tests/fixtures/ledger-v{version}.sql").read_text())
        migrate(database, MIGRATIONS[:version])
        for table in ("decisions", "attempts", "feedback", "episodes")[: version + 2]:
            for row in old.execute(f"SELECT * FROM {table}"):
                database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)
    assert list(read_decisions(in_postgres)) == list(read_decisions(in_sqlite)) != []
    assert [each.result for each in read_episodes(in_postgres)] == [
        each.result for each in read_episodes(in_sqlite)
    ]


def test_a_lost_database_is_logged_and_counted_and_its_records_wait(postgres, postgres_url, caplog):
    ledger = LedgerSettings(url=postgres_url, flush_seconds=0.05)
    with Recorder(ledger) as recorder:
        postgres.stop()
        try:
            decision = record(recorder, "passed")
            wait_until(lambda: recorder.failures > 1)
        finally:
            postgres.start()
    assert read_decision(ledger, decision.id).passed
    assert recorder.dropped == 0
    assert caplog.text.count("records wait in memory") == 1


def test_a_full_disk_is_logged_and_counted_and_the_queue_is_bounded(sqlite_url, monkeypatch, caplog):
    def open_on_a_full_disk(settings):
        database = open_ledger(settings)
        database.execute("PRAGMA max_page_count = 1")  # SQLite now fails to grow as it does on a full disk
        return database

    monkeypatch.setattr(recorder_module, "open_ledger", open_on_a_full_disk)
    monkeypatch.setattr(recorder_module, "MAX_WAITING_RECORDS", 3)
    decision = record(Recorder(LedgerSettings(enabled=False)))
    with Recorder(LedgerSettings(url=sqlite_url, store_prompts=True)) as recorder:
        for number in range(5):
            recorder.record_decision(replace(decision, id=str(number)), "long " * 10_000)
        assert recorder.dropped == 2
    assert (recorder.dropped, recorder.failures > 0) == (2, True)
    assert "disk is full" in caplog.text


def test_after_a_kill_the_ledger_holds_what_was_flushed(sqlite_url):
    script = (
        "import sys, time\n"
        "from router.settings.config import LedgerSettings\n"
        "from router.planning.decision import Decision, RoutingTask\n"
        "from router.ledger.recorder import Recorder\n"
        "recorder = Recorder(LedgerSettings(url=sys.argv[1], flush_seconds=0.01))\n"
        "recorder.start()\n"
        "print(flush=True)\n"
        "for number in range(60_000):\n"
        "    task = RoutingTask(None, 0)\n"
        "    recorder.record_decision(Decision('auto', ('a',), '', task, {}, id=f'{number:06}'))\n"
        "    time.sleep(0.001)\n"
    )
    ledger = LedgerSettings(url=sqlite_url)
    with subprocess.Popen([sys.executable, "-c", script, sqlite_url], stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            wait_until(lambda: len(list(read_decisions(ledger))) > 100)
        finally:
            writer.kill()
    numbers = [int(decision.id) for decision in read_decisions(ledger)]
    assert len(numbers) > 100
    assert numbers == list(range(len(numbers)))


def test_a_file_that_is_no_ledger_is_named_and_left_alone(tmp_path):
    path = shutil.copy(ROOT / "LICENSE", tmp_path / "notes.txt")
    with pytest.raises(LedgerError, match=r"notes\.txt: file is not a database"):
        open_ledger(LedgerSettings(url=str(path)))
    assert path.read_bytes() == (ROOT / "LICENSE").read_bytes()


@pytest.mark.parametrize("password", ["hunter2", "hun%zzter2"])
def test_a_password_never_reaches_an_error(postgres_url, password):
    url = postgres_url.replace("tester@", f"tester:{password}@") + "_missing"
    with pytest.raises(LedgerError) as caught:
        open_ledger(LedgerSettings(url=url))
    assert "ter2" not in str(caught.value)


@pytest.mark.parametrize(("verdict", "error"), [("error", "harness"), ("unverified", None)])
def test_feedback_is_about_the_unjudged_answer_that_followed_a_failure(sqlite_url, verdict, error):
    ledger = LedgerSettings(url=sqlite_url)
    with Recorder(ledger) as recorder:
        decision = record(recorder, "failed")
        recorder.record_attempt(Attempt(decision.id, 1, "claude", verdict=verdict, error=error))
        assert recorder.feedback(decision.id, True)
    [labelled] = labelled_decisions(ledger)
    assert labelled.attempts == (("cheap", False), ("claude", True))


def test_a_new_file_opens_while_another_process_is_setting_it_up(sqlite_url):
    with closing(sqlite3.connect(sqlite_url, isolation_level=None)) as other, ThreadPoolExecutor() as threads:
        # The lock that a process holds while it turns the write-ahead log on.
        other.execute("BEGIN IMMEDIATE")
        opening = threads.submit(lambda: open_ledger(LedgerSettings(url=sqlite_url)).close())
        time.sleep(0.2)
        other.execute("COMMIT")
        opening.result()
        assert other.execute("SELECT MAX(version) FROM schema_versions").fetchone() == (len(MIGRATIONS),)
