import json

import pytest

from linter.cli.main import main as lint_prompt
from specroute.cli import main


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("solve .", "holds no test file"),
        ("solve a.test.js", "a.test.js"),
        ("solve a.test.js --config absent.toml", "absent.toml"),
        ("verify a.test.js a.js", "a.test.js"),
        ("route a.test.js", "a.test.js"),
        ("doctor --config absent.toml", "absent.toml"),
        ("bench harvest absent", "absent is not a folder"),
    ],
)
def test_a_command_that_cannot_do_its_job_says_why_in_one_json_value(capsys, command, cause):
    assert main([*command.split(), "--json"]) == 2
    assert cause in json.loads(capsys.readouterr().out)["error"]


def test_lint_prompt_does_so_too(capsys):
    assert lint_prompt(["--format", "json", "--config", "absent.toml"]) == 2
    assert "absent.toml" in json.loads(capsys.readouterr().out)["error"]


@pytest.mark.parametrize(("program", "words"), [(main, ["route", "a.js"]), (lint_prompt, [])])
def test_so_does_a_mistake_in_the_command_line(capsys, program, words):
    with pytest.raises(SystemExit, match="2"):
        program([*words, "--json", "--colour"])
    assert "--colour" in json.loads(capsys.readouterr().out)["error"]
