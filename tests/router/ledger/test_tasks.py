import subprocess
import sys
from contextlib import closing

import pytest

from router.ledger.attempt import Attempt
from router.ledger.episodes import read_episodes
from router.ledger.experience import read_experience
from router.ledger.history import read_decision, read_decisions
from router.ledger.migrations import open_ledger
from router.ledger.recorder import Recorder
from router.ledger.session_status import Summary, read_status, read_summary
from router.ledger.task_report import LAUNCH_VARIABLE, TaskReport, WeakenedFile
from router.planning.decision import Decision
from router.planning.predictions import RoutingTask
from router.settings.config import LedgerSettings
from tests.support.recorded_task import DOWN, EXPLORING, SKIPPED, STORY, TASK, UP, record


@pytest.fixture
def sqlite_url(tmp_path):
    return str(tmp_path / "ledger.sqlite3")


@pytest.fixture(params=["sqlite_url", "postgres_url"])
def ledger(request):
    return LedgerSettings(url=request.getfixturevalue(request.param), flush_seconds=0.05)


def test_each_move_is_stored_once_with_the_request_that_followed_it(ledger):
    record(ledger, *STORY[:2])
    record(ledger, *STORY[2:])
    decisions = list(read_decisions(ledger))
    assert [each.moves for each in decisions] == [(), (DOWN,), (), (UP,)]
    assert [each.attempts[0].effort for each in decisions] == ["medium", "high", "high", "medium"]
    last = decisions[-1]
    assert (last.task, last.conversation, last.client_session) == ("task", "conversation", "session")
    assert (last.tests, last.tests_passed, last.weakened_files) == ("weakened", 2, (SKIPPED,))


def test_an_episode_that_was_handed_down_is_no_label(ledger):
    record(ledger, *STORY)
    labels = {each.result: each.passed for each in read_episodes(ledger)}
    assert labels == {"handed_down": None, "weakened": False, None: None}


def test_a_client_may_send_any_character(ledger):
    odd = "\0 \ud800 é '"
    record(
        ledger, STORY[0]._replace(client_session=odd, test_file=odd, weakened=[WeakenedFile(odd, [], [odd])])
    )
    [decision] = read_decisions(ledger)
    assert decision.weakened_files[0].titles == [odd]


def test_an_episode_teaches_nothing_about_another_model_of_the_same_name(ledger):
    record(ledger, *STORY)
    with closing(open_ledger(ledger)) as database:
        assert len(read_experience(database, {"cheap": "openai/cheap"}).trials) == 1
        assert not read_experience(database, {"cheap": "openai/newer"}).trials


def test_a_sessions_status_is_that_of_its_latest_main_request(ledger):
    title = TaskReport("session", role="side")
    record(ledger, title, *STORY, title, STORY[0]._replace(client_session="other", task="elsewhere"))
    status = read_status(ledger.url, "session")
    assert status[:4] == ("strong", "openai/strong", "medium", 1.5)
    task = status.task
    assert (task.tests, task.passed, task.weakened, task.moves) == ("weakened", 2, [SKIPPED], [DOWN, UP])
    assert read_status(ledger.url, "unknown") is None


def test_a_task_is_charged_with_its_subagents_work_and_the_next_starts_from_nothing(ledger):
    helper = TaskReport("session", "helper", "subagent", "helping", weakened=[SKIPPED])
    record(ledger, STORY[0], helper)
    status = read_status(ledger.url, "session")
    assert (status.entry, status.cost_usd, status.task.weakened) == ("strong", 0.5, [SKIPPED])
    record(ledger, STORY[0]._replace(task="next"))
    status = read_status(ledger.url, "session")
    assert (status.task.id, status.cost_usd, status.task.weakened) == ("next", 0.25, [])


def test_the_status_names_the_entry_that_is_still_answering_and_then_its_backup(ledger):
    decision = Decision("auto", ("strong",), "", RoutingTask(None, 0), {})
    with Recorder(ledger) as recorder:
        recorder.record_decision(decision, turn=STORY[0])
    assert read_status(ledger.url, "session")[:4] == ("strong", None, "medium", 0)
    with Recorder(ledger) as recorder:
        recorder.record_attempt(Attempt(decision.id, 0, "strong", verdict="error", error="upstream_529"))
        recorder.record_attempt(Attempt(decision.id, 1, "backup", cost_usd=0.5, model="openai/backup"))
    assert read_status(ledger.url, "session")[:4] == ("backup", "openai/backup", None, 0.5)


def test_a_launchs_summary_holds_only_what_its_own_proxy_served(ledger, monkeypatch):
    record(ledger, *STORY[:2])
    monkeypatch.setenv(LAUNCH_VARIABLE, "resumed")
    record(ledger, *STORY[2:])
    summary = read_summary(ledger.url, "resumed")
    assert [(use.entry, use.effort, use.calls) for use in summary.uses] == [
        ("cheap", "high", 1),
        ("strong", "medium", 1),
    ]
    assert (summary.cost_usd, summary.moves, summary.weakened) == (0.5, [UP], [SKIPPED])
    record(ledger, TASK._replace(task="restoring", episodes=[EXPLORING]))
    assert read_summary(ledger.url, "resumed").weakened == []


def test_with_no_ledger_there_is_no_status_and_none_is_made(tmp_path):
    url = str(tmp_path / "ledger.sqlite3")
    assert (read_status(url, "session"), read_summary(url, "launch")) == (None, Summary())
    assert not list(tmp_path.iterdir())


def test_the_status_loads_no_heavy_library():
    script = (
        "import sys, router.ledger.session_status; print({'pydantic', 'linter', 'msgspec'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_decision_is_found_as_the_last_or_by_the_start_of_an_id(ledger):
    record(ledger, *STORY, TaskReport("session", role="side"))
    *_, last, side = read_decisions(ledger)
    assert read_decision(ledger, "last") == read_decision(ledger, "sess") == last
    assert read_decision(ledger, side.id[:10]) == side
