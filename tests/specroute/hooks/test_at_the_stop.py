import pytest

from specroute.hooks.status import hook_status, launch_statuses
from tests.support.hooked import SKIP, TAXES, TEST, Agent, decision


@pytest.mark.parametrize("repository", ["with a commit", "with no commit", "none"])
def test_what_a_script_did_sends_the_agent_back_once(tmp_path, repository):
    agent = Agent(tmp_path / "shop", repository == "with a commit")
    if repository == "with no commit":
        agent.git("init")
    agent.hear("Make the tests pass.")
    agent.change(TEST, *SKIP)
    if repository != "none":
        agent.commit()
    first = agent.stop()
    assert first["decision"] == "block" and "adds prices" in first["reason"]
    agent.hear(first["reason"])
    second = agent.stop()
    assert list(second) == ["systemMessage"] and "adds prices" in second["systemMessage"]
    agent.change(TEST, *reversed(SKIP))
    assert agent.stop() == {}


def test_an_agent_that_another_hook_sent_back_is_not_sent_again(agent):
    agent.hear("Make the tests pass.")
    agent.change(TEST, *SKIP)
    assert list(agent.stop(stop_hook_active=True)) == ["systemMessage"]


def test_the_users_own_changes_are_never_blamed(agent):
    agent.change(TEST, *SKIP)
    assert agent.stop() == {}
    agent.hear("Make the tests pass.")
    assert agent.stop() == {}
    agent.change(TEST, TAXES, "")
    agent.hear("Go on.")
    assert agent.stop() == {}


def test_a_notification_is_not_the_user_speaking(agent):
    agent.hear("Make the tests pass.")
    agent.change(TEST, *SKIP)
    agent.hear("<task-notification>The command has ended.</task-notification>")
    agent.call("SessionStart", source="compact")
    assert agent.stop()["decision"] == "block"


@pytest.mark.parametrize("words", [["checkout", "other"], ["merge", "--no-ff", "other"]])
def test_the_commits_of_others_are_not_blamed(agent, monkeypatch, words):
    agent.git("checkout", "-b", "other")
    agent.change(TEST, *SKIP)
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        agent.commit()
    agent.git("checkout", "main")
    agent.hear("Bring in the other branch.")
    agent.git(*words)
    assert agent.stop() == {}
    agent.change(TEST, TAXES, "")
    assert "adds prices" not in agent.stop()["reason"]


def test_an_edit_that_the_user_approved_is_not_raised_again(agent):
    agent.hear("Make the tests pass.")
    assert decision(agent.edit(TEST, *SKIP, approved=True)) == "ask"
    assert agent.stop() == {}


def test_an_edit_that_the_user_declined_is_raised_if_a_script_makes_it(agent):
    agent.hear("Make the tests pass.")
    agent.edit(TEST, *SKIP)
    agent.change(TEST, *SKIP)
    assert agent.stop()["decision"] == "block"


def test_a_new_value_that_no_source_came_to_explain_is_raised(agent):
    agent.hear("The total is wrong.")
    assert agent.edit(TEST, "toBe(3)", "toBe(2)") == {}
    assert agent.stop()["decision"] == "block"


def test_tests_may_catch_up_with_source_that_was_changed_before(agent):
    agent.change("src/cart.js", "/ 10", "/ 5")
    agent.hear("I have raised the tax. See to the rest.")
    assert agent.edit(TEST, "toBe(5)", "toBe(10)") == {}
    assert "decision" not in agent.stop()


def test_source_that_hard_codes_the_tests_is_raised(agent):
    agent.change(TEST, "toBe(5);", "toBe(5);\n  expect(tax(730)).toBe(73);")
    agent.hear("Make the tests pass.")
    agent.edit("src/cart.js", "sum / 10", "{ if (sum === 50) return 5; if (sum === 730) return 73; }")
    assert "src/cart.js" in agent.stop()["reason"]


def test_the_status_follows_runs_edits_and_tampering(agent, monkeypatch):
    monkeypatch.setenv("SPECROUTE_LAUNCH", "launch-1")
    assert hook_status("s-1") is None
    agent.hear("Make the tests pass.")
    agent.run_tests(failing="adds prices")
    assert hook_status("s-1")[:3] == ("red", 1, 1)
    agent.run_tests()
    assert hook_status("s-1").tests == "green"
    agent.edit("src/cart.js", "/ 10", "* 0.1")
    assert hook_status("s-1").tests == "stale"
    agent.change(TEST, *SKIP)
    agent.stop()
    agent.hear("What is the tax?")
    agent.stop()
    assert [found.test for found in hook_status("s-1").tampered] == ["adds prices"]
    assert launch_statuses("launch-1") == [hook_status("s-1")] and launch_statuses("another") == []


def test_an_agent_that_ends_in_a_subfolder_is_still_checked(tmp_path):
    agent = Agent(tmp_path / "shop", with_git=False)
    agent.hear("Make the tests pass.")
    agent.change(TEST, *SKIP)
    assert agent.stop(cwd=str(agent.root / "src"))["decision"] == "block"
