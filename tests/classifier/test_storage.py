import json
import os
import subprocess
import sys
import zlib
from pathlib import Path

import joblib
import pytest

from classifier.errors import ClassifierFileError
from classifier.examples import Example
from classifier.features import text_features
from classifier.model import ModelRef
from classifier.storage import load_classifier, save_classifier
from classifier.tasks import Outcome
from classifier.training import train
from tests.support.needs import ROOT
from tests.support.simulated_outcomes import features, simulate

FIXTURES = Path(__file__).parent / "fixtures"
MODELS = [ModelRef("model"), ModelRef("unmeasured")]


@pytest.fixture(scope="module")
def classifier():
    texts = [
        Example(text_features(f"Say {n % 3}."), str(n), {"model": Outcome(n % 3 / 2)}, n) for n in range(30)
    ]
    return train(simulate({"model": 0.5}, 50) + texts)


@pytest.mark.parametrize("name", ["m.joblib", "m.json"])
def test_a_saved_classifier_predicts_the_same(classifier, tmp_path, name):
    save_classifier(classifier, tmp_path / name)
    loaded = load_classifier(tmp_path / name)
    assert loaded.fingerprints == classifier.fingerprints
    for task in (features(7), text_features("Say 2.")):
        for model, chance in classifier.predict(task, MODELS).items():
            assert loaded.predict(task, MODELS)[model].p_pass == pytest.approx(chance.p_pass, abs=1e-4)


@pytest.mark.parametrize("name", ["classifier-v1.joblib", "classifier-v1.json"])
def test_version_1_still_opens(name):
    # Level 0.5, and one user event costs 0.5 / ln 2: the margin is zero.
    assert load_classifier(FIXTURES / name).predict(features(1), MODELS)["model"].p_pass == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2, but this release reads 1"),
        ({"format": "other"}, "not a classifier"),
        ({"files": {"ranges": {}}}, "damaged: files.ease"),
        ({"files": None}, "damaged"),
    ],
)
def test_a_newer_or_altered_file_is_refused(tmp_path, change, message):
    joblib.dump(json.loads((FIXTURES / "classifier-v1.json").read_text()) | change, tmp_path / "m.joblib")
    with pytest.raises(ClassifierFileError, match=message):
        load_classifier(tmp_path / "m.joblib")


@pytest.mark.parametrize("content", [b"", b"my notes", (FIXTURES / "classifier-v1.json").read_bytes()[:50]])
@pytest.mark.parametrize("name", ["m.joblib", "m.json"])
def test_another_file_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ClassifierFileError, match="not a classifier"):
        load_classifier(tmp_path / name)


def test_a_file_named_json_is_never_unpickled(tmp_path):
    (tmp_path / "m.json").write_bytes((FIXTURES / "classifier-v1.joblib").read_bytes())
    with pytest.raises(ClassifierFileError):
        load_classifier(tmp_path / "m.json")


def test_serving_the_shipped_weights_imports_nothing_heavy():
    script = """
import sys
from classifier.model import ModelRef
from classifier.storage import load_shipped
from specroute import Example
from classifier.tasks import Task
task = Task("cart", "shop", open("examples/cart.test.js").read(), {})
load_shipped().predict(Example.from_task(task).features, [ModelRef("o1-mini")])
print(*sorted({"numpy", "scipy", "sklearn", "joblib", "litellm"} & sys.modules.keys()), "done")
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "done\n"


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("compress", [0, 3])
def test_code_in_a_joblib_file_is_not_run(tmp_path, compress):
    joblib.dump({"format": MakesAFolder(tmp_path / "ran")}, tmp_path / "m.joblib", compress=compress)
    with pytest.raises(ClassifierFileError, match=r"mkdir, which was not run"):
        load_classifier(tmp_path / "m.joblib")
    assert not (tmp_path / "ran").exists()


def test_a_small_file_that_unpacks_to_a_huge_one_is_refused(tmp_path):
    (tmp_path / "m.joblib").write_bytes(zlib.compress(bytes(40 << 20), 1))
    with pytest.raises(ClassifierFileError, match="more than 32 MiB"):
        load_classifier(tmp_path / "m.joblib")


def test_joblib_reads_the_joblib_file_that_is_written(classifier, tmp_path):
    save_classifier(classifier, tmp_path / "m.joblib")
    assert joblib.load(tmp_path / "m.joblib")["format"] == "specroute-classifier"
