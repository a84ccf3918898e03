import json
import re

import pytest

from benchmarks.rule_evidence import evidence_study
from classifier.outcomes import read_outcomes
from linter.javascript.language import LANGUAGE
from linter.prompts.find import benchmark_prompt
from linter.rule import Evidence
from specroute.cli import main
from tests.support.needs import ROOT, shared_file

SOUND = "import App from './a';\ntest('a', () => { expect(<App />).toBeTruthy(); });\n"


def write_outcomes(path, *tasks):
    rows = [
        {"task_id": f"t{n}", "prompt": prompt, "outcomes": {m: {"passed": p} for m, p in passed.items()}}
        for n, (prompt, passed) in enumerate(tasks)
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def test_each_models_rate_on_flagged_and_other_files(tmp_path, capsys):
    path = write_outcomes(
        tmp_path / "runs.jsonl",
        (benchmark_prompt("a.js", SOUND), {"small": 0.5, "large": 1}),
        (benchmark_prompt("b.js", SOUND), {"small": 0}),
        (benchmark_prompt("a.js", SOUND.replace("<App", "<Other")), {"small": 0, "large": 1}),
        ("What is 2 + 2?", {"small": 1}),
    )
    assert main(["bench", "rules", path, "--json"]) == 0
    output = capsys.readouterr()
    suite = json.loads(output.out)["runs.jsonl"]
    wrong = suite["rules"]["wrong-import"]
    assert (suite["files"], suite["unpassable_but_passed"]) == (3, ["t2"])
    assert (wrong["tasks"], wrong["unpassable"], wrong["never_passed"]) == (["t1"], 1, 1)
    assert (wrong["flagged"], wrong["other"], wrong["other_passable"]) == (0, 0.625, 0.75)
    assert wrong["models"] == {"large": {"flagged": None, "other": 1}, "small": {"flagged": 0, "other": 0.25}}
    assert "left out 1 tasks" in output.err


def test_outcomes_without_test_files_are_refused(tmp_path, capsys):
    path = write_outcomes(tmp_path / "math.jsonl", ("What is 2 + 2?", {"small": 1}))
    assert main(["bench", "rules", path]) == 2
    assert "math.jsonl: no prompt holds" in capsys.readouterr().err


@pytest.fixture(scope="module")
def published():
    paths = [shared_file(f"outcomes/webapp1k-{suite}.jsonl.gz") for suite in ("duo", "single")]
    return evidence_study({path.name: read_outcomes([path]) for path in paths})


def test_no_model_passed_a_file_that_is_called_unpassable(published):
    assert [suite["unpassable_but_passed"] for suite in published.to_json().values()] == [[], []]
    duo = published.to_json()["webapp1k-duo.jsonl.gz"]["rules"]
    assert [duo[rule]["unpassable"] for rule in ("unbound-name", "wrong-import")] == [32, 60]


def test_the_stated_evidence_levels_hold(published):
    for rule in LANGUAGE.rules:
        name = rule.name
        grades = [suite["rules"][name] for suite in published.to_json().values()]
        fired = [grade for grade in grades if grade["files"]]
        if rule.evidence is Evidence.MEASURED:
            assert fired and all(grade["flagged"] < grade["other_passable"] for grade in fired), name
        if rule.evidence is Evidence.PROVEN:
            assert any(grade["unpassable"] for grade in fired), name


def test_the_documented_pass_rates_are_current(published):
    page = (ROOT / "docs" / "evidence.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `([a-z-]+)` \| (\d+) \| (\d+%) \|$", page, re.MULTILINE)
    duo = published.to_json()["webapp1k-duo.jsonl.gz"]["rules"]
    assert rows
    assert rows == [(name, str(duo[name]["files"]), f"{duo[name]['flagged']:.0%}") for name, *_ in rows]
