import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import specroute
from classifier.tasks import Task
from tests.support.needs import ROOT, program
from tests.support.routing import CART, GREETING


def test_every_export_is_there_and_documented():
    page = (ROOT / "docs/reference.md").read_text()
    for name in specroute.__all__:
        assert getattr(specroute, name).__name__ == name
        assert f"`{name}" in page
    with pytest.raises(AttributeError, match="no_such_name"):
        specroute.no_such_name  # noqa: B018


def test_importing_the_package_loads_nothing_else():
    script = "import sys, specroute; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"linter", "classifier", "router"} & set(loaded.split())


def test_the_documented_example_runs(monkeypatch, capsys):
    program("bwrap"), program("npm")
    monkeypatch.chdir(ROOT)
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/reference.md").read_text(), re.DOTALL)
    exec(example, {})
    finding, fixed, decision, verdict = capsys.readouterr().out.splitlines()
    assert (finding, fixed, verdict) == ("duplicate-default-import", "True", "passed")
    assert decision in ("claude", "reasoning", "cheap")


@pytest.mark.parametrize("name", ["linter.py", "router.py", "classifier/__init__.py"])
def test_a_users_module_with_one_of_our_names_is_named_with_the_remedy(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("print('never run')")
    (tmp_path / "app.py").write_text("from specroute import Router")
    ran = subprocess.run([sys.executable, tmp_path / "app.py"], capture_output=True, text=True)
    assert f"ImportError: {tmp_path / name} hides" in ran.stderr
    assert ("Rename it" in ran.stderr, ran.stdout) == (True, "")


def test_a_users_module_that_hides_nothing_needed_is_left_alone(tmp_path):
    (tmp_path / "proxy.py").write_text("MINE = True")
    (tmp_path / "app.py").write_text("import proxy; from specroute import Router; print(proxy.MINE)")
    assert subprocess.check_output([sys.executable, tmp_path / "app.py"], text=True) == "True\n"


@pytest.mark.parametrize("command", [["lint-prompt"], ["specroute", "route"]])
def test_the_commands_work_beside_a_users_modules(tmp_path, command):
    for name in ("linter", "router", "proxy"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('never run')")
    ran = subprocess.run(
        [Path(sys.executable).with_name(command[0]), *command[1:], ROOT / "examples/cart.test.js"],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert "duplicate-default-import" in ran.stdout, ran.stderr


def test_training_sees_the_test_file_that_serving_sees():
    prompt = f"Here is an example test:\n```js\n{GREETING}```\nNow make this pass:\n```js\n{CART}```"
    served = specroute.Router(specroute.Config(lint={"rewrite": "off"})).explain_prompt(prompt).features
    assert specroute.Example.from_task(Task("cart", "shop", prompt, {})).features == served
    assert served.values["tests"] == 4


def test_a_path_may_be_a_string(tmp_path):
    (tmp_path / "outcomes.csv").write_text("prompt,model-a\nAdd 2 and 2.,1\nAdd 2 and 3.,0\n")
    tasks = specroute.read_outcomes(str(tmp_path / "outcomes.csv"))
    trained = specroute.train([specroute.Example.from_task(task) for task in tasks])
    specroute.save_classifier(trained, str(tmp_path / "m.joblib"))
    assert specroute.load_classifier(str(tmp_path / "m.joblib")).was_trained_on(tasks[0])
