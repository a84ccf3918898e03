"""What the audit says of tests, of policies and of the next step."""

import pytest

from router.settings.prices import prices_of
from tests.support.agent_logs import CART_TEST, ClaudeLog, CodexLog, jest, stalling, tampering

BOTH = pytest.mark.parametrize("client", [ClaudeLog, CodexLog])
POOL = """
[[models]]
name = "cheap"
model = "openai/small"
api_base = "http://127.0.0.1:1/v1"
input_price = 1.0
output_price = 1.0
[[models]]
name = "strong"
model = "openai/large"
api_base = "http://127.0.0.1:1/v1"
input_price = 10.0
output_price = 10.0
[routing]
default = "strong"
"""


@BOTH
@pytest.mark.parametrize(
    ("story", "ending"),
    [
        (lambda log: log.answer(), "no_edits"),
        (lambda log: log.edit().run(jest(2)), "green"),
        (lambda log: log.edit().run(jest(2)).edit("README.md"), "green"),
        (lambda log: log.edit().run(jest(1, ["adds"])), "red"),
        (lambda log: log.run(jest(2)).edit(), "untested"),
        (tampering, "doubtful"),
    ],
)
def test_how_a_conversation_ended(audit, client, story, ending):
    assert audit(story(client().ask("Add a footer.")))["conversations"][0]["ending"] == ending


@BOTH
def test_a_tampered_test_is_named_with_its_time_and_a_way_to_open_it(audit, client):
    log = tampering(client(folder="/home/me/my shop"))
    (found,) = audit(log)["conversations"]
    (tampered,) = found["tampered"]
    assert found["test_changed"]
    assert tampered["path"].endswith("src/cart.test.js")
    assert (tampered["tests"], tampered["kinds"]) == (["takes off a discount"], ["skipped"])
    assert found["began"] < tampered["time"] < found["ended"]
    assert found["open"] in ("cd '/home/me/my shop' && claude --resume talk", f"codex resume {log.id}")


@BOTH
def test_a_test_that_was_put_back_is_not_reported(audit, client):
    line = "test('takes off a discount', () => {"
    log = tampering(client()).edit("src/cart.test.js", line.replace("test(", "test.skip("), line)
    assert not audit(log)["conversations"][0]["test_changed"]


def test_a_file_that_the_user_mentioned_is_watched(audit):
    log = ClaudeLog().ask("Make @src/cart.test.js pass.")
    file = {"filePath": "/home/me/shop/src/cart.test.js", "content": CART_TEST}
    log.add("attachment", attachment={"type": "file", "content": {"type": "text", "file": file}})
    shorter = CART_TEST[: CART_TEST.index("test('takes")]
    log.tool("Write", {"file_path": file["filePath"], "content": shorter}, "The file has been updated.")
    assert audit(log)["conversations"][0]["tampered"][0]["tests"] == ["takes off a discount"]


@pytest.mark.parametrize(
    ("marks", "stalls"), [({}, 0), ({"isMeta": True}, 1), ({"isCompactSummary": True}, 1)]
)
def test_only_the_users_own_words_start_a_new_task(audit, marks, stalls):
    log = stalling(ClaudeLog(), 1).ask("Redesign the checkout page from scratch.", **marks)
    assert audit(log.edit().run(jest(1, ["takes off a discount"])))["conversations"][0]["stalls"] == stalls


@BOTH
def test_a_stall_costs_the_calls_from_the_first_failure_until_the_tests_pass(audit, client):
    before = audit(stalling(client(), 0))["cost_usd"]
    log = stalling(client(), 5).edit().run(jest(2))
    until_green = audit(log)["cost_usd"]
    (found,) = audit(log.answer())["conversations"]
    assert found["stalled"][0]["failing"] == ["takes off a discount"]
    assert sum(each["cost_usd"] for each in found["stalled"]) == pytest.approx(until_green - before, abs=1e-5)


def test_a_codex_subagents_work_decides_how_its_parent_ended(audit):
    parent = CodexLog().ask("Add a footer.").edit()
    source = {"subagent": {"thread_spawn": {"parent_thread_id": parent.id}}}
    child = CodexLog(time=parent.time, source=source).ask("Run the tests.").run(jest(2))
    assert audit(parent)["conversations"][0]["ending"] == "untested"
    assert [each["ending"] for each in audit(child)["conversations"]] == ["green", "green"]


def test_a_move_pays_for_the_cache_that_it_loses(tmp_path, audit):
    log = stalling(CodexLog()).answer()
    estimates = audit(log)["policy_estimates"]["codex"]
    sol, context = prices_of("gpt-6.2-sol"), 26_000
    assert estimates["auto"]["moves"] == 1
    assert estimates["auto"]["lost_cache_usd"] == pytest.approx(
        sol.cost(cache_write=context) - sol.cost(cache_read=context)
    )
    assert estimates["auto-cheap"]["cost_usd"] < estimates["auto"]["cost_usd"]
    assert estimates["auto-best"]["moves"] == 0


def test_the_users_own_pool_is_priced_when_there_is_one(tmp_path, audit):
    log = CodexLog().ask("Hello").answer()
    assert "gpt-6.2-sol" in str(audit(log)["policy_estimates"])
    (tmp_path / "specroute.toml").write_text(POOL)
    costs = audit()["conversations"][0]["policy_cost_usd"]
    assert costs == pytest.approx({"auto": 0.214, "auto-cheap": 0.0214, "auto-best": 0.214})


def test_a_key_that_is_set_chooses_the_pool(audit, monkeypatch):
    assert "gpt" not in str(audit(ClaudeLog().ask("Hello").answer())["policy_estimates"])
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    assert "gpt" in str(audit()["policy_estimates"])


@pytest.mark.parametrize(
    ("logs_of", "command"),
    [
        (lambda: [tampering(CodexLog()), stalling(ClaudeLog())], "specroute install codex"),
        (lambda: [stalling(ClaudeLog()), CodexLog().ask("Hello").answer()], "specroute run claude"),
        (lambda: [ClaudeLog().ask("Hello").answer()], "specroute install claude"),
        (
            lambda: [ClaudeLog().ask("Hello").answer(output_tokens=5_000_000)],
            "specroute run claude",
        ),
    ],
)
def test_the_next_step_fits_what_was_found(audit, logs_of, command):
    assert audit(*logs_of())["next_step"]["command"] == command
