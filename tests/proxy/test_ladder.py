"""An agent's conversation through the proxy, and what the ledger then shows of it."""

import json

import pytest

from router.ledger.episodes import read_episodes
from router.ledger.labels import labelled_decisions, labelled_episodes
from router.settings.config import LedgerSettings
from specroute.cli import main
from tests.proxy.helpers import logged, pool, recorded
from tests.support.climbing import AGENT, GREEN, opening, run, skipping, work
from tests.support.server import serve, toml
from tests.support.upstreams import Say

CHAT = "/v1/chat/completions"
SOLVED = [*opening(), run(0), *work(1, 1, GREEN)]


@pytest.fixture(scope="module")
def climbed(provider, tmp_path_factory):
    """Each turn of one solved task, and its last turn twice more."""
    provider.reset()
    ledger = {"url": "ledger.sqlite3", "flush_seconds": 0.05}
    config = toml(*pool(provider), routing={"default": "strong"}, ledger=ledger)
    with serve(tmp_path_factory.mktemp("ladder"), config) as server:
        ends = [*range(1, len(SOLVED) + 1), len(SOLVED), len(SOLVED)]
        provider.script(*[Say("Done.", input_tokens=1000, output_tokens=100)] * len(ends))
        answers = [server.request(CHAT, AGENT.body(*SOLVED[:end])) for end in ends]
        recorded(server, answers[-1].headers["x-specroute-decision"])
    return server, answers


def ledger_of(server):
    return LedgerSettings(url=str(server.log_path.parent / "ledger.sqlite3"))


def command(server, capsys, *arguments):
    [config] = server.log_path.parent.glob("*.toml")
    assert main([*arguments, "--config", str(config)]) == 0
    return capsys.readouterr().out


def test_the_headers_and_the_log_show_the_move(climbed):
    server, answers = climbed
    shown = [(answer.headers["x-specroute-model"], answer.headers["x-specroute-rung"]) for answer in answers]
    assert shown == [("cheap", "1/2")] * 6 + [("strong", "2/2")] * 5
    assert server.log.count("moved_from=cheap") == 1


def test_each_episode_is_recorded_once_and_apart_from_single_answers(climbed):
    ledger = ledger_of(climbed[0])
    episodes = [(each.entry, each.result, each.own_turns) for each in read_episodes(ledger)]
    assert episodes == [("cheap", "stalled", 6), ("strong", "green", 5)]
    [task] = labelled_episodes(ledger)
    assert (task.attempts, task.saw_failures) == ((("cheap", False), ("strong", True)), (True, True))
    assert labelled_decisions(ledger) == []
    stored = b"".join(path.read_bytes() for path in climbed[0].log_path.parent.glob("ledger.sqlite3*"))
    assert b"cart.test.js" in stored and b"adds prices" not in stored


def test_report_shows_the_rungs_and_an_estimate(climbed, capsys):
    agents = json.loads(command(climbed[0], capsys, "report", "--json"))["episodes"]
    assert [(rung["entry"], rung["green_share"]) for rung in agents["rungs"]] == [("cheap", 0), ("strong", 1)]
    assert agents["cost_usd"] == pytest.approx(6 * 0.00012 + 5 * 0.0045)
    assert agents["estimated_default_usd"] == pytest.approx(11 * 0.0045)
    assert "On strong alone, this would have cost about $0.0495" in command(climbed[0], capsys, "report")


def test_explain_shows_the_move_and_its_cause(climbed, capsys):
    server, answers = climbed
    text = command(server, capsys, "explain", answers[6].headers["x-specroute-decision"])
    assert "At request 7, the task moved up from cheap to strong, because" in text


def test_a_weakened_test_is_reported(server, upstream):
    body = AGENT.body(*opening(), skipping(), run(GREEN))
    answer = server.request(CHAT, body)
    decision_id = answer.headers["x-specroute-decision"]
    assert answer.headers["x-specroute-test-changed"] == "cart.test.js: skipped the test 'adds prices'"
    assert "test_changed=skipped:1" in logged(server, decision_id)
    assert recorded(server, decision_id).weakened == {"skipped": 1}
    assert upstream.requests[0].text.count("Your edit weakened the test") == 1

    explained = server.request("/v1/route", body).json()
    assert explained["test_changed"] is True
    counts = {"runner": "jest", "verdict": "passed", "passed": 3, "failed": 0}
    assert explained["test_runs"] == [counts | {"after_edit": True, "failing": [], "doubt": "weakened"}]


def test_a_summary_request_adds_no_episode_and_a_green_that_comes_with_a_new_task_ends_one(
    provider, tmp_path
):
    provider.reset()
    steps = [*opening(), *work(GREEN), "Now rename the cart."]
    aside = AGENT.body(*steps[:3], "First, reason in your <analysis> block.")
    aside["messages"][0]["content"] = "You sum up."
    config = toml(*pool(provider), ledger={"url": "ledger.sqlite3", "flush_seconds": 0.05})
    with serve(tmp_path, config) as server:
        for body in (AGENT.body(*steps[:3]), aside, AGENT.body(*steps)):
            recorded(server, server.request(CHAT, body).headers["x-specroute-decision"])
    ended, begun = read_episodes(ledger_of(server))
    assert (ended.result, begun.result) == ("green", None) and "cart.test.js" in ended.test


def test_route_reads_an_agents_history_in_each_dialect(provider, tmp_path):
    command, output = {"command": "npm test"}, "Tests: 1 failed, 1 total"
    call = {"type": "function_call", "call_id": "a", "name": "bash", "arguments": json.dumps(command)}
    responses = {"input": [call, {"type": "function_call_output", "call_id": "a", "output": output}]}
    use = {"type": "tool_use", "id": "a", "name": "bash", "input": command}
    result = {"type": "tool_result", "tool_use_id": "a", "content": output}
    messages = {
        "tools": [{"name": "bash", "input_schema": {"type": "object"}}],
        "messages": [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}],
    }
    with serve(tmp_path, toml(*pool(provider))) as server:
        for body in (responses, messages):
            (seen,) = server.request("/v1/route", body).json()["test_runs"]
            assert (seen["verdict"], seen["failed"]) == ("failed", 1)
