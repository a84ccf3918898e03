import pytest
from scipy import stats

from classifier.run_log import Correction
from tests.support.needs import shared_file
from tests.support.outcomes import row, sample, spec_prompt, write_log, write_rows
from tests.support.studies import specroute


def test_a_run_log_gives_first_tries_corrections_and_costs(tmp_path):
    twice = (Correction("a", 1.0, "failed"), Correction("b", 1.0, "passed"))
    samples = []
    for n in range(10):
        low = {
            "model": "m",
            "reasoning_effort": "low",
            "cost_usd": 1.0,
            "corrections": twice if n > 1 else (),
        }
        samples += [
            sample(f"t{n}", "deep", "passed", model="m", reasoning_effort="high", cost_usd=1.25),
            sample(f"t{n}", "quick", "failed" if n > 1 else "passed", **low),
            sample(f"t{n}", "another", "passed", model="n", reasoning_effort="high"),
        ]
    log = write_log(tmp_path / "run.jsonl", [*samples, sample("unshared", "quick", "passed", **low)])
    result = specroute("bench", "effort", log, "--json", "--html", tmp_path / "effort.html").json
    keys = ("entry", "first_try_rate", "median_cost_usd", "corrective_prompts", "median_total_cost_usd")
    assert [[item[key] for key in keys] for item in result["efforts"]] == [
        ["quick", 0.2, 1, 1.6, 3],
        ["deep", 1, 1.25, 0, 1.25],
    ]
    (comparison,) = result["comparisons"]
    assert comparison["fisher_p"] == pytest.approx(stats.fisher_exact([[10, 0], [2, 8]]).pvalue)
    assert comparison["cost_ratio"] == 1.25
    (plan,) = result["escalations"]
    assert (plan["pass_rate"], plan["retries"], plan["cost_usd"]) == pytest.approx((1, 0.8, 2))
    assert "Corrective prompts" in (tmp_path / "effort.html").read_text()


@pytest.fixture
def unnamed(tmp_path):
    return write_rows(tmp_path / "in.jsonl", [row("a", "A", fast=0, slow=1), row("b", "B", fast=1, slow=1)])


def test_efforts_come_from_the_pool_or_the_command_line(unnamed, tmp_path):
    entries = ", ".join(
        f'{{name = "{name}", model = "m", reasoning_effort = "{effort}"}}'
        for name, effort in (("slow", "high"), ("fast", "minimal"))
    )
    (tmp_path / "pool.toml").write_text(f"models = [{entries}]")
    for options in (["--config", tmp_path / "pool.toml"], ["--entries", "fast", "slow"]):
        (comparison,) = specroute("bench", "effort", unnamed, "--json", *options).json["comparisons"]
        assert (comparison["entry"], comparison["difference"], comparison["cost_ratio"]) == (
            "slow",
            0.5,
            None,
        )


@pytest.mark.parametrize(
    ("options", "complaint"),
    [([], "with --entries"), (["--entries", "fast"], "at least two"), (["--entries", "fast", "x"], "for x")],
)
def test_nothing_to_compare_is_an_error(unnamed, options, complaint):
    ran = specroute("bench", "effort", unnamed, *options)
    assert (ran.code, complaint in ran.err) == (2, True)


def test_o1_on_livecodebench():
    result = specroute("bench", "effort", shared_file("outcomes/livecodebench.jsonl.gz"), "--json").json
    rates = {item["entry"]: item["first_try_rate"] for item in result["efforts"][:3]}
    assert rates == pytest.approx({"o1-low": 489 / 646, "o1-medium": 507 / 646, "o1-high": 537 / 646})
    assert result["efforts"][0]["corrective_prompts"] is None


@pytest.mark.parametrize(
    ("prompt", "bound"), [("What is 2 + 2?", True), (spec_prompt("a"), False)], ids=["text", "tests"]
)
def test_raising_effort_without_tests_in_the_prompt_is_an_upper_bound(tmp_path, prompt, bound):
    outcomes = write_rows(tmp_path / "in.jsonl", [row("a", prompt, **{"m-low": 0, "m-high": 1})])
    lines = specroute("bench", "effort", outcomes).out.splitlines()
    assert next(line for line in lines if line.startswith("m-low > ")).endswith("upper bound") == bound
    assert specroute("bench", "effort", outcomes, "--json").json["escalations"][0]["upper_bound"] == bound


def test_entries_that_share_no_task_are_named(tmp_path):
    outcomes = write_rows(tmp_path / "in.jsonl", [row("a", "A", fast=0), row("b", "B", slow=1)])
    assert "for each of fast, slow" in specroute("bench", "effort", outcomes, "--entries", "fast", "slow").err
