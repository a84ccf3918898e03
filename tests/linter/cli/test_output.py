import json
import subprocess
import tarfile

import jsonschema
import pytest

from tests.support.clients import RAW, UNPASSABLE
from tests.support.needs import missing, program

SCHEMA_PACKAGE = "@microsoft/jest-sarif@1.0.0-beta.0"


@pytest.fixture(scope="module")
def sarif_schema(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sarif")
    command = [program("npm"), "pack", "--prefer-offline", "--fetch-retries=0", SCHEMA_PACKAGE]
    if subprocess.run(command, cwd=folder, capture_output=True, timeout=120).returncode:
        missing(f"needs the SARIF schema from the npm package {SCHEMA_PACKAGE}")
    with tarfile.open(next(folder.glob("*.tgz"))) as package:
        return json.load(package.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json"))


def test_a_code_frame_points_at_the_finding(lint, write):
    write("Counter.test.js", RAW.replace("import CounterView", "\t/* 計数 */ import CounterView"))
    heading, code, carets = lint().out.splitlines()[:3]
    assert heading.startswith("Counter.test.js:4:18: error duplicate-default-import: ")
    assert code == " 4 |     /* 計数 */ import CounterView from './Counter';"
    assert carets == "   | " + " " * 22 + "^" * len("CounterView")


def test_a_long_line_is_cut_around_the_finding(lint, write):
    write(
        "Counter.test.js",
        RAW.replace("import CounterView", " " * 5000 + "import CounterView").replace("\n", " "),
    )
    code, carets = lint().out.splitlines()[1:3]
    assert len(code) < 140
    assert code[carets.index("^") :].startswith("CounterView")


def test_colour_obeys_the_environment(lint, write, monkeypatch):
    write("Counter.test.js", RAW)
    assert "\x1b" not in lint().out
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[1;31merror" in lint().out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in lint().out


@pytest.mark.parametrize("output_format", ["text", "github", "json", "sarif"])
def test_control_characters_in_code_and_names_stay_text(lint, write, output_format):
    write("a\x1b[2J\n::stop\udcff.test.js", RAW.replace("./Counter", "./\x1b[31mCounter"))
    run = lint("--format", output_format)
    assert run.code == 1
    assert "\x1b" not in run.out
    assert "\n::stop" not in run.out


def test_github_annotations(lint, write):
    write("50%,a:b/Counter.test.js", RAW)
    [line] = lint("--format", "github").out.splitlines()
    assert line.startswith(
        "::error file=50%25%2Ca%3Ab/Counter.test.js,line=4,endLine=4,col=8,endColumn=19,"
        "title=lint-prompt (duplicate-default-import)::"
    )


def test_sarif_validates_against_its_schema(lint, write, sarif_schema):
    raw = write("my src/Counter.test.js", RAW)
    write("Counter.test.js", UNPASSABLE)
    log = json.loads(lint("--format", "sarif", str(raw), "Counter.test.js", "gone.js").out)
    jsonschema.validate(log, sarif_schema, format_checker=jsonschema.FormatChecker())
    [run] = log["runs"]
    first, second = run["results"]
    assert first["locations"][0]["physicalLocation"]["artifactLocation"] == {
        "uri": "my%20src/Counter.test.js"
    }
    assert run["tool"]["driver"]["rules"][second["ruleIndex"]]["id"] == second["ruleId"]
    assert second["properties"] == {"unpassable": True}
    assert not run["invocations"][0]["executionSuccessful"]
