import csv
import json

import pytest

from tests.support.needs import shared_file
from tests.support.outcomes import POOL, easy_and_hard, row, sample, spec_prompt, write_log, write_rows
from tests.support.studies import specroute


@pytest.fixture
def run(tmp_path):
    def run(rows, *options, pool=POOL):
        (tmp_path / "pool.toml").write_text(pool or "")
        config = ["--config", tmp_path / "pool.toml"] if pool else []
        return specroute("eval", "--outcomes", write_rows(tmp_path / "in.jsonl", rows), *config, *options)

    return run


def figures(report, policy):
    return pytest.approx((report["policies"][policy]["pass_rate"], report["policies"][policy]["cost_usd"]))


def test_routing_pays_when_the_prompt_shows_who_will_pass(run):
    report = run(easy_and_hard(), "--json", "--policy", "auto-cheap").json
    assert report["tasks"] == 120
    assert report["auc"] == {"cheap": pytest.approx(1), "strong": None}
    assert figures(report, "always:cheap") == (0.5, 0.001)
    assert figures(report, "always:strong") == (1, 0.01)
    assert figures(report, "auto-cheap") == (1, 0.0055)
    assert figures(report, "oracle") == (1, 0.0055)
    assert figures(report, "random-mix") == (0.75, 0.0055)
    assert figures(report, "escalate:cheap>strong") == (1, 0.006)
    assert report["policies"]["auto-cheap"]["over_random_mix"] == pytest.approx(0.25)
    cheap = report["policies"]["always:cheap"]
    assert (cheap["regret"], cheap["over_best_single"], cheap["p_value"]) == pytest.approx((0.5, -0.5, 0))
    assert cheap["regret_usd"] == pytest.approx(0.5 - 0.0045)
    assert cheap["pass_rate_interval"] == pytest.approx([0.41, 0.59], abs=0.02)
    assert report["pair"]["apgr"] == pytest.approx(0.75)
    assert report["budgets"][1]["cost_usd"] == pytest.approx(0.005)
    assert report["sweeps"]["auto"][0]["pass_rate"] == 0.5
    assert report["sweeps"]["auto"][-1]["pass_rate"] == 1
    assert report["costs_assumed"]
    assert not any(policy["upper_bound"] for policy in report["policies"].values())


def test_it_says_so_when_only_the_group_knows_the_answer(run):
    # A leak of ids or groups would separate these perfectly.
    rows = [row(f"t{n}", f"Question {n // 10}", f"g{n % 10}", cheap=n % 2, strong=1) for n in range(100)]
    assert run(rows, "--json").json["auc"]["cheap"] <= 0.55
    assert "no gain from routing is shown" in " ".join(run(rows).out.split())


def test_escalation_without_tests_in_the_prompt_is_an_upper_bound(run):
    rows = [row(f"t{n}", f"What is {n} + {n}?", cheap=n % 2, strong=1) for n in range(20)]
    policies = run(rows, "--json").json["policies"]
    assert {name for name in policies if policies[name]["upper_bound"]} == {
        "auto-verified",
        "escalate:cheap>strong",
    }
    text = run(rows).out
    assert "upper bound" in next(line for line in text.splitlines() if line.startswith("auto-verified"))
    assert "cost per task (assumed)" in text


@pytest.mark.parametrize(("mode", "cost"), [("reject", 0), ("warn", 0.001)])
def test_unpassable_files_are_never_escalated(run, mode, cost):
    rows = [row(f"t{n}", spec_prompt(f"t{n}", component="Missing"), cheap=0, strong=0) for n in range(6)]
    report = run(rows, "--json", pool=f'{POOL}[lint]\non_unpassable = "{mode}"').json
    assert figures(report, "auto-verified") == (0, cost)
    assert figures(report, "escalate:cheap>strong") == (0, cost)
    assert figures(report, "always:strong") == (0, 0.01)


def test_the_heuristic_sends_long_and_raw_files_to_claude(run):
    raw = spec_prompt("c").replace("import App", "import Other from './c';\nimport App")
    rows = [
        row(name, prompt, **{"o1-preview": int(name == "a"), "claude-3-5-sonnet": int(name != "a")})
        for name, prompt in {"a": spec_prompt("a"), "b": spec_prompt("b", 4), "c": raw}.items()
    ]
    assert run(rows, "--json", pool=None).json["policies"]["heuristic"]["pass_rate"] == 1


def test_text_prompts_report_their_own_features_and_unknown_prices_are_flagged(run):
    rows = [row(f"t{n}", f"Question {n}" + " and more" * 30 * (n % 2), mine=n % 2) for n in range(60)]
    report = run(rows, "--json", pool=None).json
    assert report["features"]["tokens"] > 0
    assert "endpoints" not in report["features"]
    assert report["policies"]["always:mine"]["remark"] == "best single entry, placeholder price"


def test_a_gap_is_no_failure_and_is_never_chosen(run):
    rows = [row(f"t{n}", f"Question {n}", **{"strong" if n % 3 else "cheap": 1}) for n in range(12)]
    report = run([*rows, row("other", "Question", stranger=0)], "--json").json
    assert report["tasks"] == 12
    assert {policy["pass_rate"] for policy in report["policies"].values()} == {1}
    assert report["policies"]["always:cheap"]["tasks"] == 4
    assert figures(report, "auto") == (1, 0.007)


def test_recorded_costs_are_charged_and_not_called_assumed(tmp_path):
    samples = [
        sample(f"t{n}", entry, "passed", cost_usd=cost * (n + 1))
        for n in range(3)
        for entry, cost in {"a": 1, "b": 5}.items()
    ]
    log = write_log(tmp_path / "run.jsonl", [*samples, sample("t9", "a", "error")])
    report = specroute("eval", "--outcomes", log, "--json").json
    assert figures(report, "always:b") == (1, 10)
    assert figures(report, "auto") == (1, 2)
    assert not report["costs_assumed"]
    assert any("one group" in note for note in report["notes"])


@pytest.mark.parametrize(
    ("options", "code", "complaint"),
    [
        (["--min-pass-rate", "75%", "--max-cost", "0.001"], 0, ""),
        (["--min-pass-rate", "0.76"], 1, "below --min-pass-rate"),
        (["--max-cost", "0.0009"], 1, "above --max-cost"),
        (["--min-pass-rate", "80"], 2, "0.8, or 80%"),
        (["--max-cost", "nan"], 2, "must be dollars"),
        (["--html", "no/such/report.html"], 2, "does not exist"),
    ],
)
def test_limits_set_the_exit_code(run, options, code, complaint):
    ran = run([row(f"t{n}", f"Question {n}", cheap=int(n > 0)) for n in range(4)], *options)
    assert ran.code == code
    assert complaint in ran.err


def test_a_classifier_is_warned_about_only_on_its_training_data(run, tmp_path):
    rows, model = easy_and_hard(40), tmp_path / "model.joblib"
    specroute("train", "--outcomes", write_rows(tmp_path / "train.jsonl", rows[:30]), "--out", model)
    overlapping = run(rows[20:], "--classifier", model, "--json")
    assert "10 of the 20 tasks were among" in overlapping.err
    assert (overlapping.json["trained_on"], overlapping.json["cross_validated"]) == (10, False)
    assert "training" not in run(rows[30:], "--classifier", model).err


def test_the_shipped_classifier_sends_plain_text_to_the_default_entry(run):
    rows = [row("only", "What is 2 + 2?", cheap=0, strong=1)]
    report = run(rows, "--classifier", "shipped", "--json", pool=f'{POOL}[routing]\ndefault = "big"').json
    assert figures(report, "auto") == (1, 0.01)
    assert report["auc"] == {"cheap": None, "strong": None}
    assert "at least two different tasks" in run(rows).err


def test_the_decision_list_explains_every_task(run, tmp_path):
    run(easy_and_hard(), "--policy", "auto-cheap", "--decisions", tmp_path / "decisions.jsonl")
    decisions = [json.loads(line) for line in (tmp_path / "decisions.jsonl").read_text().splitlines()]
    assert [decision["task_id"] for decision in decisions] == [f"t{n}" for n in range(120)]
    for decision, entry, cost in zip(decisions, ("cheap", "strong"), (0.001, 0.01), strict=False):
        assert decision["model"] == decision["cheapest_passing"] == entry
        assert (decision["passed"], decision["cost_usd"]) == (1, cost)
        assert decision["reason"].startswith(entry)


def test_a_spreadsheet_of_decisions_holds_no_formula(run, tmp_path):
    rows = [row("=1+1", "One", "@größe", cheap=1), row("plain", "Two", "-x", cheap=0)]
    run(rows, "--decisions", tmp_path / "decisions.csv")
    with (tmp_path / "decisions.csv").open(encoding="utf-8-sig", newline="") as sheet:
        cells = [(item["task_id"], item["group"], item["cheapest_passing"]) for item in csv.DictReader(sheet)]
    assert cells == [("'=1+1", "'@größe", "cheap"), ("plain", "'-x", "")]


@pytest.mark.parametrize("option", ["--decisions", "--html"])
def test_the_outcomes_are_never_overwritten(run, tmp_path, option):
    assert run(easy_and_hard(4), option, tmp_path / "in.jsonl").code == 2
    assert (tmp_path / "in.jsonl").read_text().count('"outcomes"') == 4


@pytest.mark.parametrize(
    ("option", "name"), [("--decisions", "a.csv"), ("--decisions", "a.jsonl"), ("--html", "a.html")]
)
def test_an_output_replaces_an_earlier_one_and_no_other_file(run, tmp_path, option, name):
    assert [run(easy_and_hard(4), option, tmp_path / name).code for _ in range(2)] == [0, 0]
    (tmp_path / name).write_text("<p>mine</p>")
    assert run(easy_and_hard(4), option, tmp_path / name).code == 2
    assert (tmp_path / name).read_text() == "<p>mine</p>"


def test_verified_routing_beats_claude_on_the_published_duo_outcomes():
    outcomes, pool = shared_file("outcomes/webapp1k-duo.jsonl.gz"), shared_file("outcomes/pool-2024.toml")
    report = specroute("eval", "--outcomes", outcomes, "--config", pool, "--json").json
    claude = report["policies"]["always:claude-3.5-sonnet"]
    assert claude["pass_rate"] == pytest.approx(557 / 800)
    cheaper = [point for point in report["sweeps"]["auto-verified"] if point["cost_usd"] < claude["cost_usd"]]
    assert max(point["pass_rate"] for point in cheaper) >= 0.8


def verdict(ran):
    return " ".join(ran.out.rpartition("\n\n")[2].split())


def test_the_terminal_ends_with_the_verdict_and_shows_one_sweep(run):
    ran = run(easy_and_hard(), "--policy", "auto-cheap")
    assert "routing pays. auto-verified, which runs the tests, passes 100.0%" in verdict(ran)
    assert [line for line in ran.out.splitlines() if line.endswith("by the value of a pass")] == [
        "auto by the value of a pass"
    ]


def test_a_few_lucky_tasks_do_not_show_that_routing_pays(run, tmp_path):
    def rows(start, count):
        return [
            row(f"t{n}", spec_prompt(f"t{n}", 2 + n % 2), cheap=1 - n % 2, strong=n % 2)
            for n in range(start, start + count)
        ]

    model = tmp_path / "model.json"
    specroute("train", "--outcomes", write_rows(tmp_path / "train.jsonl", rows(0, 80)), "--out", model)
    options = ("--classifier", model, "--policy", "auto-best")
    few = run(rows(100, 8), *options)
    assert "+50.0 [+" in verdict(few) and "no gain from routing is shown" in verdict(few)
    assert "routing pays" in verdict(run(rows(100, 20), *options))
    assert "no proof" in verdict(run(rows(0, 20), *options))


def test_the_verdict_says_when_the_best_entry_ran_on_fewer_tasks(run):
    rows = [row(f"t{n}", f"Question {n}", cheap=n % 2, strong=1 if n < 6 else None) for n in range(10)]
    assert "on the 6 tasks that it ran" in verdict(run(rows))


def test_long_plans_are_shortened_in_tables_and_whole_in_json(run):
    rows = [row(f"t{n}", f"Question {n}", a=1, b=int(n > 0), c=int(n > 1)) for n in range(4)]
    assert "escalate:...>c " in run(rows, pool=None).out
    assert "escalate:a>b>c" in run(rows, "--json", pool=None).json["policies"]


@pytest.mark.parametrize("name", ["decisions.jsonl", "decisions.csv"])
def test_half_a_character_in_an_id_is_listed(run, tmp_path, name):
    rows = [row("cut \ud83d", "One", cheap=1), row("plain", "Two", cheap=0)]
    assert run(rows, "--decisions", tmp_path / name).code == 0
    assert rb"cut \ud83d" in (tmp_path / name).read_bytes()


def test_what_the_router_expected_stands_beside_its_replay_in_each_fold(run):
    rows = [
        row(f"t{n}", f"Question {n // 5}", f"g{n % 5}", cheap=int(n % 5 > 0), strong=int(n % 5 > 0))
        for n in range(100)
    ]
    hopeless, *others = sorted(run(rows, "--json").json["folds"], key=lambda fold: fold["pass_rate"])
    assert (hopeless["pass_rate"], hopeless["tasks"]) == (0, 20) and hopeless["predicted_pass_rate"] > 0.9
    assert all(0.7 < fold["predicted_pass_rate"] < fold["pass_rate"] for fold in others)
    assert all(fold["predicted_cost_usd"] > 0 for fold in others)
    assert "predicted pass rate" in run(rows).out
