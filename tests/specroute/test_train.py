import json

import pytest

from classifier.features import text_features
from classifier.model import ModelRef
from classifier.storage import load_classifier, load_shipped
from router.ledger.attempt import Attempt
from router.ledger.recorder import Recorder
from router.planning.predictions import RoutingTask
from router.settings.config import load_config
from specroute.cli import main
from tests.support.needs import shared_rows
from tests.support.outcomes import write_rows
from tests.support.routing import decide
from tests.support.simulated_outcomes import features, simulate, until_first_pass

POOL = """
[ledger]
url = "ledger.db"

[[models]]
name = "first"
model = "openai/first"
prior = "o1-preview"

[[models]]
name = "second"
model = "openai/second"
prior = "deepseek-v2.5"
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "specroute.toml").write_text(POOL)
    rows = "".join(f"Question {number},{int(number % 5 > 0)}\n" for number in range(40))
    (tmp_path / "outcomes.csv").write_text("prompt,first\n" + rows)
    return tmp_path


def record(examples):
    config = load_config()
    with Recorder(config.ledger) as recorder:
        for number, example in enumerate(examples):
            task = RoutingTask(features(example.features.values["user_events"], tokens=300 + number), 300)
            decision = decide(config, load_shipped(), task, "auto-verified")
            recorder.record_decision(decision)
            for turn, (entry, outcome) in enumerate(until_first_pass(example).outcomes.items()):
                verdict = "passed" if outcome.passed else "failed"
                recorder.record_attempt(Attempt(decision.id, turn, entry, verdict=verdict))


def test_it_trains_on_any_prompts_and_says_what_it_did(capsys):
    assert main(["train", "--outcomes", "outcomes.csv", "--out", "m.joblib"]) == 0
    printed = capsys.readouterr().out
    assert "80.0%" in printed and "second has no outcomes" in printed
    classifier = load_classifier("m.joblib")
    chance = classifier.predict(text_features("Question 99"), [ModelRef("first")])["first"]
    assert chance.p_pass == pytest.approx(0.8, abs=0.1)
    assert classifier.files == load_shipped().files


def test_from_scratch_keeps_nothing_of_the_shipped_weights(capsys):
    assert main(["train", "--outcomes", "outcomes.csv", "--out", "m.json", "--from-scratch", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["models"] == {"first": {"tasks": 40, "pass_rate": 0.8}}
    assert load_classifier("m.json").files is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "m.joblib"], "give --outcomes"),
        (["--outcomes", "outcomes.csv", "--out", "absent/m.joblib"], "does not exist"),
        (["--outcomes", "outcomes.csv", "--out", "./outcomes.csv"], "would overwrite"),
        (["--outcomes", "absent.csv", "--out", "."], "is a folder"),
        (["--outcomes", "absent.csv", "--out", "m.joblib"], "absent.csv"),
        (["--ledger", "--out", "m.joblib"], "ledger"),
    ],
)
def test_it_refuses_and_writes_nothing(folder, capsys, arguments, message):
    assert main(["train", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not (folder / "m.joblib").exists()


def test_the_ledger_overturns_wrong_priors_and_the_result_is_judged_on_held_out_records(folder, capsys):
    record(simulate({"first": -0.8, "second": 1.2}, 200))
    assert main(["train", "--ledger", "--out", "m.joblib", "--json"]) == 0
    comparison = json.loads(capsys.readouterr().out)["comparison"]
    assert (comparison["verdict"], comparison["held_out_tasks"]) == ("better", 50)
    task = RoutingTask(features(), 300)
    assert decide(load_config(), load_shipped(), task, "auto-best").model == "first"
    assert decide(load_config(), load_classifier("m.joblib"), task, "auto-best").model == "second"

    (folder / "specroute.toml").write_text('[routing]\nclassifier = "m.joblib"\n' + POOL)
    assert main(["train", "--ledger", "--out", "again.joblib"]) == 0
    assert "Not compared" in capsys.readouterr().out


def test_it_says_why_the_shipped_weights_were_left_out(folder, capsys):
    write_rows(folder / "seen.jsonl", shared_rows("outcomes/webapp1k-duo.jsonl.gz")[:1])
    assert main(["train", "--outcomes", "seen.jsonl", "--out", "m.json"]) == 0
    printed = capsys.readouterr().out
    assert "1 task, from scratch" in printed and "already learnt" in printed


def test_it_replaces_a_classifier_and_no_other_file(folder):
    (folder / "package.json").write_text("{}")
    codes = [
        main(["train", "--outcomes", "outcomes.csv", "--out", name])
        for name in ("m.json", "m.json", "package.json")
    ]
    assert (codes, (folder / "package.json").read_text()) == ([0, 0, 2], "{}")
