import itertools
import statistics

import pytest

from benchmarks.studies.pass_at_k import pass_at_k
from classifier.tasks import Outcome
from tests.support.needs import shared_file, shared_rows
from tests.support.outcomes import row, sample, write_log, write_rows
from tests.support.studies import specroute


@pytest.fixture
def report(tmp_path):
    return lambda samples, *options: (
        specroute("bench", "report", write_log(tmp_path / "run.jsonl", samples), "--json", *options).json
    )


def by(rows, *keys):
    return {tuple(item[key] for key in keys) if keys[1:] else item[keys[0]]: item for item in rows}


@pytest.mark.parametrize(("passes", "k"), list(itertools.product(range(7), (1, 2, 5, 6))))
def test_pass_at_k_is_the_share_of_all_draws_with_a_pass(passes, k):
    draws = itertools.combinations([True] * passes + [False] * (6 - passes), k)
    assert pass_at_k(Outcome(passes / 6, 6), k) == pytest.approx(statistics.fmean(map(any, draws)))


def test_cheap_samples_can_beat_a_dear_one_at_equal_cost(report):
    cheap = [
        sample(task, "cheap", "failed" if n else "passed", sample=n, cost_usd=0.1)
        for task in "ab"
        for n in range(4)
    ]
    dear = [sample("a", "dear", "passed", cost_usd=0.3), sample("b", "dear", "failed", cost_usd=0.3)]
    result = report([*cheap, *dear, sample("c", "dear", "error")])
    rates, equal = by(result["pass_at_k"], "entry"), by(result["equal_cost"], "entry")
    assert [rates["cheap"][f"pass@{k}"] for k in (1, 2, 4)] == [0.25, 0.5, 1]
    assert (rates["dear"]["tasks"], rates["dear"]["pass@1"], rates["dear"]["pass@2"]) == (2, 0.5, None)
    assert (equal["cheap"]["k"], equal["cheap"]["pass_rate"], equal["dear"]["pass_rate"]) == (3, 0.75, 0.5)
    assert "1 sample with an error" in result["notes"][0]
    tight = report([], "--budget", "0.2", "--k", "3")  # the same log again
    assert by(tight["equal_cost"], "entry")["dear"]["pass_rate"] is None
    assert by(tight["pass_at_k"], "entry")["cheap"]["pass@3"] == 0.75


def test_failures_by_type_length_and_difficulty(report, tmp_path):
    short, long = "Here:\n```js\nlet a;\n\nlet b;\n```", "let a;\n" * 40
    samples = [
        sample("a", "x", "passed", answer=short),
        sample("a", "y", "passed", answer=short),
        sample("b", "x", "failed", answer=long, failure_types=("text mismatch", "timeout")),
        sample("b", "y", "passed", answer=long),
        sample("c", "x", "failed", answer=long, failure_types=("text mismatch",), group="bank"),
    ]
    result = report(samples, "--html", tmp_path / "report.html")
    by_entry = {
        key: item["share"] for key, item in by(result["error_types_by_entry"], "entry", "error_type").items()
    }
    assert by_entry == {("x", "text mismatch"): 1, ("x", "timeout"): 0.5}
    assert (
        by(result["error_types_by_category"], "category", "error_type")["bank", "text mismatch"]["failures"]
        == 1
    )
    lengths = by(result["lines_of_code"], "entry", "lines")
    assert (lengths["x", "2"]["pass_rate"], lengths["x", "40"]["pass_rate"]) == (1, 0)
    levels = {item["level"]: item["tasks"] for item in result["difficulty"] if item["tasks"]}
    assert levels == {"always solved": 1, "50% to 75%": 1, "never solved": 1}
    assert [task["task_id"] for task in result["tasks"]] == ["c", "b", "a"]
    assert "Error types by category" in (tmp_path / "report.html").read_text()


def test_variants_are_paired_on_the_tasks_that_have_both(report):
    samples = [sample(f"t{n}", entry, "passed" if n < 7 else "failed") for n in range(20) for entry in "xy"]
    samples += [sample(f"t{n}", entry, "failed", variant="raw") for n in range(8) for entry in "xy"]
    samples += [sample("t8", "x", "error", variant="raw"), sample("t0", "x", "passed", variant="hints")]
    result = report(samples)
    variants = by(result["variants"], "entry", "variant", "baseline")
    for entry in ("x", "all entries"):
        paired = variants[entry, "rewritten", "raw"]
        assert (paired["tasks"], paired["difference"], paired["p_value"]) == pytest.approx(
            (8, 7 / 8, 2 / 2**7)
        )
    assert variants["x", "hints", "rewritten"]["difference"] == 0
    assert [(item["tasks"], item["pass@1"]) for item in result["pass_at_k"]] == [(20, 0.35)] * 2


def test_suites_are_kept_apart_and_a_bare_share_is_one_sample(tmp_path):
    first = write_rows(tmp_path / "easy.jsonl", [row("a", "A", x=0.7) | {"difficulty": "low"}])
    second = write_rows(tmp_path / "hard.jsonl", [row("b", "B", x=0)])
    result = specroute("bench", "report", "--outcomes", first, second, "--json").json
    assert {item["suite"]: item["pass@1"] for item in result["pass_at_k"]} == {"easy": 0.7, "hard": 0}
    assert result["stated_difficulty"][0]["difficulty"] == "low"
    assert "Outcome files hold no answers" in specroute("bench", "report", first).out


def test_a_log_with_no_verdict_is_refused(tmp_path):
    ran = specroute("bench", "report", write_log(tmp_path / "run.jsonl", [sample("a", "x", "error")]))
    assert (ran.code, "no sample has a pass or a fail" in ran.err) == (2, True)


def test_pass_at_1_is_the_mean_of_the_published_outcomes():
    name = "outcomes/webapp1k-single.jsonl.gz"
    result, rows = specroute("bench", "report", shared_file(name), "--json").json, shared_rows(name)
    means = {m: statistics.fmean(item["outcomes"][m]["passed"] for item in rows) for m in rows[0]["outcomes"]}
    assert {item["entry"]: item["pass@1"] for item in result["pass_at_k"]} == pytest.approx(means)


def test_an_entry_whose_calls_all_failed_is_named(tmp_path):
    log = write_log(tmp_path / "run.jsonl", [sample("t", "fine", "passed"), sample("t", "bad-key", "error")])
    assert any("bad-key" in note for note in specroute("bench", "report", log, "--json").json["notes"])
