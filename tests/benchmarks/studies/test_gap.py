import pytest

from benchmarks.studies.gap_matching import match_tasks
from classifier.run_log import TestResult
from classifier.tasks import Task
from tests.support.needs import shared_file
from tests.support.outcomes import row, sample, spec_prompt, write_log, write_rows
from tests.support.studies import specroute


@pytest.fixture
def files(tmp_path):
    singles = {"a": 1, "b": 1, "c": 0.5}
    duos = {"a_b": (1, "App"), "b_c": (0, "App"), "b_a": (1, "App"), "a_c": (0, "Missing"), "a_z": (1, "App")}
    single = [row(f"single/shop/{n}", spec_prompt(n), **{"m-3.5": p, "lone": 1}) for n, p in singles.items()]
    duo = [row(f"duo/shop/{n}", spec_prompt(n, 4, used), **{"m-3-5": p}) for n, (p, used) in duos.items()]
    return (
        "--single",
        write_rows(tmp_path / "s.jsonl", single),
        "--duo",
        write_rows(tmp_path / "d.jsonl", duo),
    )


def test_the_gap_with_and_without_unpassable_files(files, tmp_path):
    ran = specroute("bench", "gap", *files, "--json", "--html", tmp_path / "gap.html")
    assert list(ran.json) == ["m-3.5"]
    gap = ran.json["m-3.5"]
    assert (gap["gap"], gap["gap_passable"]) == pytest.approx((2 / 4 - 3 / 4, 2 / 3 - 2.5 / 3))
    assert gap["gap_interval"][0] < gap["gap"] < gap["gap_interval"][1]
    assert gap["first_feature_loss"] is None
    assert "lone" in ran.err
    assert "1 combined task without" in ran.err
    assert "-25.0" in (tmp_path / "gap.html").read_text()


@pytest.mark.parametrize(("threshold", "code"), [("0.25", 0), ("0.24", 1), ("-0.24", 1), ("25", 2)])
def test_a_threshold_sets_the_exit_code(files, threshold, code):
    assert specroute("bench", "gap", *files, "--max-gap", threshold).code == code


def test_swapped_files_are_named_as_a_cause(files):
    ran = specroute("bench", "gap", "--single", files[3], "--duo", files[1])
    assert (ran.code, "right way round" in ran.err) == (2, True)


def test_per_test_results_split_the_gap_between_the_features(tmp_path):
    def judged(name, results, number=0):
        tests = tuple(TestResult(f"test {n}", mark == "+") for n, mark in enumerate(results))
        verdict = "passed" if set(results) == {"+"} else "failed"
        return sample(f"own/shop/{name}", "m", verdict, tests=tests, sample=number)

    combined = [judged("a_b", results, n) for n, results in enumerate(["++++", "+++-", "+++-", "++-+", ""])]
    log = write_log(tmp_path / "run.jsonl", [judged("a", "+++"), judged("b", "+"), *combined])
    ran = specroute("bench", "gap", "--single", log, "--duo", log, "--json")
    gap = ran.json["m"]
    assert (gap["gap"], gap["first_feature_loss"], gap["second_feature_loss"]) == pytest.approx(
        (-0.8, 0.4, 0.4)
    )
    assert ran.err == ""


def test_names_may_hold_underscores_and_repeat_across_categories():
    def tasks(*ids):
        return [Task(task_id, "g", task_id, {}) for task_id in ids]

    singles = tasks("s/x/add_item", "s/x/pay", "s/y/pay", "s/x/add", "s/x/item_pay")
    matches, unmatched = match_tasks(singles, tasks("d/x/pay_add_item", "d/y/pay_add", "d/x/add_item_pay"))
    assert [(match.first.task_id, match.second.task_id) for match in matches] == [("s/x/pay", "s/x/add_item")]
    assert unmatched == 2


def test_the_published_gaps():
    single, duo = (shared_file(f"outcomes/webapp1k-{suite}.jsonl.gz") for suite in ("single", "duo"))
    gaps = specroute("bench", "gap", "--single", single, "--duo", duo, "--json").json
    o1, claude = gaps["o1-preview"], gaps["claude-3.5-sonnet"]
    assert (o1["gap"], claude["gap"]) == pytest.approx((-0.249, -0.105), abs=0.0005)
    # Each further rule that proves a file unpassable narrows these a little.
    assert (o1["gap_passable"], claude["gap_passable"]) == pytest.approx((-0.163, -0.013), abs=0.02)
