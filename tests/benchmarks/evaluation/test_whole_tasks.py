"""`specroute eval` on the outcomes of whole agent runs."""

import json

import pytest

from benchmarks.evaluation.whole_tasks.efforts import smoothed
from classifier.outcomes import read_outcomes, write_outcomes
from tests.support.needs import shared_file
from tests.support.outcomes import row, write_rows
from tests.support.studies import specroute


def cell(passed, cost_usd, **counts):
    return {"passed": passed, "runs": 4, "cost_usd": cost_usd, "steps": 20, **counts}


def tasks(count=20, **cells):
    return [row(f"t{n}", f"Add feature {n}.", f"repo{n % 5}", **cells) for n in range(count)]


PAIR = tasks(small=cell(0.7, 0.5), large=cell(0.78, 2))


@pytest.fixture
def run(tmp_path):
    return lambda rows, *options: specroute(
        "eval", "--outcomes", write_rows(tmp_path / "in.jsonl", rows), *options
    )


def span(report, policy):
    keys = ("pass_rate", "cost_usd", "pass_rate_all_caught", "cost_usd_all_caught")
    return pytest.approx([report["policies"][policy][key] for key in keys])


def test_a_hand_over_is_shown_as_a_range_and_is_no_fresh_try(run):
    report = run(PAIR, "--json").json
    assert {(fold["strong"], fold["worker"]) for fold in report["folds"]} == {("large", "small")}
    handed_down, recovered = 0.2 * 2 + 0.8 * 0.5, 0.7 + 0.64 * 0.08
    assert span(report, "auto") == [0.7, handed_down, recovered, handed_down + 0.3 * 2]
    assert span(report, "cheap-first") == [0.7, 0.5, recovered, 0.5 + 0.3 * 2]
    assert span(report, "auto-best") == [0.78, 2, 0.78, 2]
    assert report["policies"]["always:small"]["cost_usd"] == 0.5 and not report["costs_assumed"]


def test_two_entries_that_pass_different_tasks_do_not_add_up(run):
    rows = [
        row(f"t{n}", "Fix it.", f"repo{n % 5}", small=cell(int(n < 10), 0.1), large=cell(int(n >= 5), 2))
        for n in range(20)
    ]
    assert run(rows, "--json").json["policies"]["cheap-first"]["pass_rate_all_caught"] < 0.75


def test_a_repository_is_judged_by_figures_from_the_others(run):
    rows = [
        row(f"t{n}", "Fix it.", f"repo{n % 2}", one=cell(n % 2, 1), other=cell(1 - n % 2, 1))
        for n in range(10)
    ]
    assert run(rows, "--json").json["policies"]["auto"]["pass_rate"] == 0


def test_a_task_goes_to_an_entry_that_ran_it_and_the_gates_take_the_worse_end(run, tmp_path):
    rows = [*PAIR, row("lone", "Fix it.", "repo0", small=cell(1, 0.5))]
    listed, page = tmp_path / "decisions.jsonl", tmp_path / "page.html"
    assert run(rows, "--decisions", listed, "--html", page, "--min-pass-rate", "0.74").code == 1
    first, *_, last = map(json.loads, listed.read_text().splitlines())
    assert (first["plan"], last["plan"]) == (["large", "small", "large"], ["small"])
    assert "none caught" in page.read_text()
    assert run(rows, "--decisions", listed, "--min-pass-rate", "0.7", "--policy", "auto-verified").code == 0


def test_a_default_entry_borrows_its_predecessors_runs_at_its_own_prices(run):
    counts = {"input_tokens": 1e6, "cached_tokens": 1e6, "output_tokens": 1e5}
    rows = tasks(**{"gpt-5-6-luna@max": cell(0.7, 9, **counts), "gpt-5-6-sol@xhigh": cell(0.75, 3)})
    report = run(rows, "--json", "--keys", "openai").json
    assert report["policies"]["always:luna-max"]["cost_usd"] == pytest.approx(0.01 + 0.05)
    assert report["policies"]["always:sol-xhigh"]["cost_usd"] == 3
    assert "cover no entry" in run(rows, "--keys", "anthropic").err


def test_a_sheet_needs_no_prompts_and_its_ids_name_the_repositories(tmp_path):
    cells = [
        f"o__r{n % 2}-{n},{name},1,{cost}" for n in range(6) for name, cost in (("a", n or ""), ("b", 9))
    ]
    (sheet := tmp_path / "runs.csv").write_text("\n".join(["task,model,passed,cost_usd", *cells]))
    report = specroute("eval", "--outcomes", sheet, "--json").json
    assert [fold["tasks"] for fold in report["folds"]] == [3, 3]
    assert report["cost_basis"] == {"a": "partly recorded", "b": "recorded"}
    assert '"prompt" column' in specroute("eval", "--outcomes", sheet, "--no-whole-tasks").err
    sheet.write_text(sheet.read_text() + "\nlast,a,maybe,1")
    assert "runs.csv:14" in specroute("eval", "--outcomes", sheet).err


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (tasks(a=cell(1, 1), b=1), [], "No cost is recorded for b"),
        (tasks(1, a=cell(1, 1)), [], "at least two tasks"),
        ([*tasks(1, a=cell(1, 1)), row("u", "Fix it.", b=cell(1, 1))], [], "nothing to replay"),
        (PAIR, ["--whole-tasks", "--classifier", "shipped"], "cannot go with --classifier"),
    ],
)
def test_what_cannot_be_replayed_is_refused_with_its_cause(run, rows, options, words):
    result = run(rows, *options)
    assert result.code == 2 and words in result.err


def test_the_kind_of_outcome_can_be_given(run):
    assert "auc" in run(PAIR, "--json", "--no-whole-tasks").json
    assert run(tasks(a={"passed": 1, "cost_usd": 1}), "--json", "--whole-tasks").json["whole_tasks"]


def test_counts_survive_writing_and_senseless_ones_are_not_used(tmp_path):
    counts = {"input_tokens": 9, "cached_tokens": 5, "output_tokens": 2}
    rows = tasks(1, good=cell(1, 1, **counts), bad=cell(1, 1, **counts | {"cached_tokens": "many"}))
    write_outcomes(read_outcomes(write_rows(tmp_path / "in.jsonl", rows)), tmp_path / "out.jsonl")
    [task] = read_outcomes(tmp_path / "out.jsonl")
    assert [each.agent_run for each in task.outcomes.values()] == [(20, 9, 5, 2), (0, 0, 0, 0)]


def test_more_effort_never_passes_less():
    rates = {"m@low": 0.3, "m@medium": 0.5, "m@high": 0.62, "m@xhigh": 0.6, "m@max": 0.59, "other": 0.4}
    *efforts, other = smoothed(rates).values()
    assert (
        efforts == sorted(efforts) == pytest.approx([0.3, 0.5, 0.61, 0.61, 0.61], abs=0.02) and other == 0.4
    )


def test_on_deepswe_the_default_pools_pass_enough_for_their_price():
    def replayed(name, provider):
        path = shared_file(f"agents/{name}.jsonl.gz")
        return specroute("eval", "--outcomes", path, "--keys", provider, "--json").json["policies"]

    anthropic, openai = replayed("deepswe-trials", "anthropic"), replayed("deepswe", "openai")
    assert anthropic["auto"]["pass_rate"] >= 0.62 and anthropic["auto"]["cost_usd"] <= 3.5
    assert min(openai[part]["pass_rate"] for part in ("strong-alone", "worker-alone")) >= 0.62
    assert openai["worker-alone"]["cost_usd"] <= 0.9
