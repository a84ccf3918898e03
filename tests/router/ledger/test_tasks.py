import pytest

from router.ledger.attempt import Attempt
from router.ledger.episodes import read_episodes
from router.ledger.history import read_decisions
from router.ledger.recorder import Recorder
from router.ledger.turn import Episode, Move, Turn, WeakenedFile
from router.planning.decision import Decision
from router.planning.predictions import RoutingTask
from router.settings.config import LedgerSettings

DOWN = Move(0, "strong", "cheap", "down", "first_edit", "the first edit was made", 0.02, "medium", "high")
UP = Move(1, "cheap", "strong", "up", "weakened", "a test was weakened", 0.3, "high", "medium")
SKIPPED = WeakenedFile("src/cart.test.js", ["skipped"], ["adds tax"])
EXPLORING, CARRYING_ON = Episode(0, "strong", "medium", 2), Episode(1, "cheap", "high", 1)
TASK = Turn("session", "conversation", task="task", test_file="src/cart.test.js")
STORY = [
    TASK._replace(episodes=[EXPLORING]),
    TASK._replace(episodes=[EXPLORING._replace(result="handed_down"), CARRYING_ON], moves=[DOWN]),
    TASK._replace(episodes=[CARRYING_ON], moves=[DOWN], tests="red", passed=1, failed=2),
    TASK._replace(
        episodes=[CARRYING_ON._replace(result="weakened"), Episode(2, "strong", "medium", 2)],
        moves=[DOWN, UP],
        tests="weakened",
        passed=2,
        failed=0,
        weakened=[SKIPPED],
    ),
]


@pytest.fixture
def sqlite_url(tmp_path):
    return str(tmp_path / "ledger.sqlite3")


@pytest.fixture(params=["sqlite_url", "postgres_url"])
def ledger(request):
    return LedgerSettings(url=request.getfixturevalue(request.param), flush_seconds=0.05)


def record(ledger, *turns):
    with Recorder(ledger) as recorder:
        for turn in turns:
            entry, effort = turn.episodes[-1][1:3] if turn.episodes else ("cheap", None)
            decision = Decision("auto", (entry,), f"Started on {entry}.", RoutingTask(None, 0), {})
            recorder.record_decision(decision, turn=turn)
            recorder.record_attempt(Attempt(decision.id, 0, entry, 1000, 100, 0.25, effort=effort))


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
