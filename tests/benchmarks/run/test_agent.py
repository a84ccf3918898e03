"""`bench run --agent`, with real Jest and scripted loopback models."""

import json

import pytest

from classifier.run_log import read_run_log, tasks_of
from tests.support.benching import bench, write_config, write_files
from tests.support.histories import TEST
from tests.support.upstreams import Fail, FakeProvider, Say, ToolCall
from tests.support.verifying import need_verifier

RIGHT = "export default (prices) => prices.reduce((sum, price) => sum + price, 0);\n"
WRONG = "export default () => 0;\n"


def agent(received):
    """`cheap` is always wrong and never gives up. `strong` is right."""
    last = received.body["messages"][-1]["content"]
    if received.body["messages"][-1]["role"] == "user":
        return Say(tool_calls=[ToolCall("read_file", {"path": "cart.test.js"})])
    if "Test Suites: 1 passed" in last:
        return Say("They pass.")
    code = RIGHT if received.model == "strong" else WRONG
    calls = [ToolCall("write_file", {"path": "./cart.js", "content": code}), ToolCall("run_tests", {})]
    return Say(tool_calls=calls, input_tokens=1000, output_tokens=100)


@pytest.fixture
def provider():
    with FakeProvider() as provider:
        provider.default = agent
        yield provider


@pytest.fixture
def run(provider, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"shop/cart.test.js": TEST})
    write_config(
        tmp_path,
        provider.entry("strong", prior="claude-3.5-sonnet", input_price=3.0, output_price=15.0),
        provider.entry("cheap", prior="deepseek-v2.5", input_price=0.1, output_price=0.4),
    )
    return lambda *words: bench(capsys, "run", "shop", "--agent", "--turns", 5, "--json", *words)


def test_each_start_is_compared_with_each_entry_and_a_loop_that_is_cut_off_starts_again(
    run, provider, tmp_path
):
    need_verifier()
    provider.script(agent, Fail(400), model="strong")
    first = run("--concurrency", 1)
    assert first.code == 2 and "unfinished samples: 1" in first.err

    provider.requests.clear()
    second = run()
    assert second.code == 0, second.err
    assert [request.model for request in provider.requests] == ["strong"] * 3
    samples = {sample.entry: sample for sample in read_run_log(tmp_path / "run.jsonl").samples}
    assert samples["auto"].agent.turns == ("cheap",) * 3 + ("strong",) * 2
    assert samples["auto:ordinary"].agent.turns == ("strong",) * 3
    assert samples["strong"].agent.abandoned_usd == pytest.approx((11 * 3 + 7 * 15) / 1e6)
    assert (samples["auto"].answer, tasks_of(samples.values())) == (RIGHT, [])

    study = json.loads(second.out)
    results = {row["entry"]: (row["pass_rate"], row["test_runs"], row["moved"]) for row in study["results"]}
    assert results == {"auto": (1, 3, 1), "auto:ordinary": (1, 1, 0), "cheap": (0, 4, 0), "strong": (1, 1, 0)}
    differences = {row["entry"]: row for row in study["differences"]}
    assert (differences["cheap"]["pass_rate"], differences["strong"]["pass_rate"]) == (1, 0)
    assert [row["pass_rate"] for row in study["ordinary_differences"]] == [0, 1]
    assert differences["strong"]["cost_usd"] == pytest.approx(
        samples["auto"].cost_usd - samples["strong"].cost_usd
    )


def test_an_agent_cannot_pass_by_changing_the_test_or_by_saying_so(run, provider):
    need_verifier()
    odd = [
        ToolCall("write_file", {"path": "cart.test.js", "content": ""}),
        ToolCall("read_file", {"path": 3}),
    ]
    provider.default = lambda received: (
        Say("All green.") if "Error" in received.text else Say(tool_calls=[*odd, ToolCall("bash", {})])
    )
    ran = run("--models", "cheap")
    assert [row["pass_rate"] for row in json.loads(ran.out)["results"]] == [0, 0, 0]
    assert provider.requests[-1].text.count("Error: ") == 3


def test_a_dry_run_and_options_that_do_not_apply_call_nothing(run, provider):
    assert json.loads(run("--dry-run").out)["estimate"]["strong"]["calls"] == 12
    refused = run("--corrections", 1)
    assert (refused.code, provider.requests) == (2, []) and "--corrections" in refused.err
