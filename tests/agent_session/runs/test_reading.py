import json
import lzma
import re
from pathlib import Path

import pytest

from agent_session.runs.commands import may_run_tests
from agent_session.runs.reading import read_run
from tests.support.needs import shared_file

HERE = Path(__file__).parent
CAPTURED = [
    {"files": path.stem, **run}
    for path in (*sorted(HERE.glob("captured/*.json")), HERE.parents[1] / "support" / "runs.json")
    for run in json.loads(path.read_text())["runs"]
]
RUNS = [run for run in CAPTURED if "nothing" not in run["command"]]
WRAPPINGS = {
    "after an exit code": lambda output, code: f"Exit code {code}\n{output}",
    "in tags": lambda output, code: f"<returncode>{code}</returncode>\n<output>{output.strip()}</output>",
    "from a terminal": lambda output, code: output.replace("\n", "\r\n"),
    "in JSON": lambda output, code: json.dumps({"exit_code": code, "output": output}),
    "in a Python dictionary": lambda output, code: repr({"stdout": output}),
    "in JSON twice": lambda output, code: json.dumps([{"text": json.dumps({"output": output})}]),
    "in JSON that is cut": lambda output, code: json.dumps({"output": output + "more"})[:-4],
}
# The first word of the runner's name, by a word of the command or else by the project.
NAMES = {"gotestsum": "gotestsum", "pytest": "pytest", "node": "node:test"}


def title(run):
    return f"{run['files']}-{run['code']}-{run['command']}"


def printed(code, files):
    return next(run["output"] for run in RUNS if (run["files"], run["code"]) == (files, code))


def counted(output, command=""):
    summary = read_run(output, command)
    return summary and summary[:4]


@pytest.mark.parametrize("run", RUNS, ids=title)
def test_a_real_runners_output_is_read(run):
    summary = read_run(run["output"], run["command"])
    name = next((NAMES[word] for word in run["command"].split() if word in NAMES), run["files"])
    assert summary.runner.split()[0] == name
    assert summary.verdict == ("failed" if run["exit_code"] else "passed")
    assert (summary.did_not_load, summary.broken_environment) == (run["code"] == "broken", False)
    if run["code"] == "green":
        assert summary[2:4] == (None if summary.runner in ("go test", "gradle") else 3, 0)
    if run["code"] == "red":
        assert summary[2:4] == ((None, None) if summary.runner == "go test" else (2, 1))
    if run["code"] != "red":
        assert summary.failing == ()
    elif "jest --json" not in run["command"]:
        assert ["adds" in name.lower() for name in summary.failing] == [True]


@pytest.mark.parametrize("run", RUNS, ids=title)
def test_a_clients_wrapping_changes_nothing(run):
    for how, wrap in WRAPPINGS.items():
        wrapped = read_run(wrap(run["output"], run["exit_code"]), run["command"])
        assert wrapped[:4] == counted(run["output"], run["command"]), how


def piped(lines):
    for count in range(1, len(lines) + 1):
        yield f"head -{count}", lines[:count]
        yield f"tail -n {count}", lines[-count:]
    for pattern in (
        "ok",
        "pass",
        "PASS",
        "FAIL",
        "fail",
        "Test",
        "SUCCESS",
        "ok|FAIL",
        "PASS|✓|FAIL",
        "Error",
        "Ran",
        "test",
    ):
        kept = [line for line in lines if re.search(pattern, line)]
        yield f"grep -E '{pattern}'", kept
        yield f"grep -E '{pattern}' | head -1", kept[:1]
    yield "grep -v FAIL", [line for line in lines if "FAIL" not in line]


@pytest.mark.parametrize("run", RUNS, ids=title)
def test_no_pipe_gives_a_wrong_verdict(run):
    right = "failed" if run["exit_code"] else "passed"
    for pipe, lines in piped(run["output"].splitlines(keepends=True)):
        summary = read_run("".join(lines), f"{run['command']} 2>&1 | {pipe}")
        assert summary is None or summary.verdict == right, pipe


@pytest.mark.parametrize(
    "run",
    [run for run in RUNS if run["code"] != "broken" and (run["files"], run["code"]) != ("gradle", "green")],
    ids=title,
)
def test_a_wrapper_that_does_not_name_the_runner_is_read(run):
    assert counted(run["output"], "./check.sh")[1:] == counted(run["output"], run["command"])[1:]


@pytest.mark.parametrize("label", ["[test] ", "web:test: ", "packages/web test: ", "web-1  | ", "12:"])
@pytest.mark.parametrize("files", ["jest", "vitest", "go", "bun", "cargo", "pytest", "rspec", "unittest"])
@pytest.mark.parametrize("code", ["green", "red"])
def test_lines_may_carry_a_label(label, files, code):
    output = printed(code, files)
    labelled = "".join(label + line for line in output.splitlines(keepends=True))
    assert counted(labelled) == counted(output) is not None


OK = "ok  \tshop/cart\t0.1s\n"
GO_GREEN, GO_RED = ("go test", "passed", None, 0), ("go test", "failed", None, None)


@pytest.mark.parametrize(
    ("command", "output", "summary"),
    [
        ("go test ./... | tail -1", OK, GO_GREEN),
        ("go test ./... | head -20", OK, GO_GREEN),
        ("go test ./... | head -2", OK * 2, None),
        ("go test ./... | head -20 | grep -E 'ok|FAIL'", OK, None),
        ("go test ./... | grep -E '^(ok|FAIL)'", OK, GO_GREEN),
        ("go test ./... | grep -v 'no test files'", OK, GO_GREEN),
        ("go test ./... | sed -n 1p", OK, None),
        ("go test ./... > log; grep ok log", OK, None),
        ("go vet ./... | head -1; go test ./...", OK, GO_GREEN),
        ("go test ./... | grep FAIL", "", None),
        ("go test ./...", f"Process running with session ID 7\nOutput:\n{OK}", None),
        ("go test ./...", f"Process running with session ID 7\n{OK}Process exited with code 0", GO_GREEN),
        ("go test ./...", f"Exit code 137\n{OK}", None),
        ("go test ./... && golangci-lint run", f"Exit code 1\n{OK}cart.go:1:2: unused (unused)", GO_GREEN),
        ("go test -run Nothing ./...", "ok  \tshop/cart\t0.1s [no tests to run]", None),
        ("mise run test | tail -2", f"{OK}FAIL", GO_RED),
        ("make test", "go test ./...\nFAIL", GO_RED),
        ("go vet ./...", "# shop/cart\ncart.go:1:2: undefined: total", None),
        ("cargo build", "error: could not compile `shop` (lib) due to 1 previous error", None),
        ("./gradlew assemble", "BUILD SUCCESSFUL in 2s", None),
        ("./gradlew check -x test", "BUILD SUCCESSFUL in 2s", None),
        ("mvn install -DskipTests", "[INFO] BUILD SUCCESS", None),
        ("pnpm test | grep Assert", "AssertionError: expected 1 to be 2", ("vitest", "failed", None, None)),
        ("node try.js", "AssertionError: expected 1 to be 2", None),
        ("pnpm test | head -2", "⎯⎯⎯ Failed Tests 2 ⎯⎯⎯", ("vitest", "failed", None, 2)),
        ("pnpm test | grep Files", " Test Files  2 passed (2)", ("vitest", "passed", None, 0)),
        ("npx jest | grep -E 'PASS|FAIL'", "PASS a.test.js", ("jest", "passed", None, 0)),
        ("npx jest", "PASS a.test.js", None),
        ("bun test | grep fail", " 2 fail", ("bun test", "failed", None, 2)),
        ("python -m unittest | tail -1", "OK", ("unittest", "passed", None, 0)),
        ("tests/runtests.py urls", "Ran 0 tests in 0.000s\n\nOK", None),
        ("tests/runtests.py", "IndentationError: unexpected indent", ("django", "failed", 0, 0)),
        ("python try.py", "IndentationError: unexpected indent", None),
    ],
)
def test_the_command_tells_what_a_part_of_the_output_means(command, output, summary):
    assert counted(output, command) == summary


@pytest.mark.parametrize("files", ["mocha", "node"])
def test_failures_after_a_summary_that_was_cut_off_are_a_red_run(files):
    output = printed("red", files)
    summary = read_run(output[output.index("  1) adds prices:" if files == "mocha" else "test at ") :])
    assert (summary.verdict, summary.passed, summary.failing) == ("failed", None, ("adds prices",))


def test_the_json_reporters_of_mocha_and_vitest_are_read():
    mocha = {"stats": {"suites": 1, "tests": 4, "passes": 1, "pending": 1, "failures": 2}}
    assert counted(json.dumps(mocha, indent=2)) == ("mocha", "failed", 1, 2)
    vitest = {"numFailedTestSuites": 0, "numTotalTests": 3, "numPassedTests": 3, "numFailedTests": 0}
    assert counted(json.dumps(vitest)) == ("vitest", "passed", 3, 0)


@pytest.mark.parametrize(("files", "command"), [("maven", "mvn test"), ("dotnet", "dotnet test")])
def test_a_module_that_does_not_compile_fails_the_run_though_another_passed(files, command):
    green, broken = printed("green", files), printed("broken", files)
    for output in (green + broken, broken + green):
        assert read_run(output, command)[1:6] == ("failed", 3, 0, (), True)


RED, GREEN = "1 failed, 2 passed in 0.1s\n", "3 passed in 0.1s\n"


@pytest.mark.parametrize(
    ("command", "output", "summary"),
    [
        ("pytest a; pytest b", RED + GREEN, ("failed", 5, 1)),
        ("make test", RED + GREEN, ("failed", 5, 1)),
        ("for f in a b; do pytest $f; done", RED + GREEN, ("failed", 5, 1)),
        ("cd a; pytest; cd ../b; pytest", RED + GREEN, ("failed", 5, 1)),
        ("cd a; git stash; pytest; git stash pop; pytest", RED + GREEN, ("passed", 3, 0)),
        ("pytest -s", RED + GREEN, ("passed", 3, 0)),
        ("npm test", "Tests: 1 passed, 1 total\n\x1b[1A\x1b[2KTests: 3 passed, 3 total", ("passed", 3, 0)),
        (
            "turbo test",
            "a:test: Tests: 1 failed, 1 total\nb:test: Tests: 4 passed, 4 total",
            ("failed", 4, 1),
        ),
        ("turbo test | head -1", "a:test: Tests: 4 passed, 4 total", None),
        (
            "npm test -ws",
            "> a@1 test\nTests: 4 passed, 4 total\n> b@1 test\nTests: 4 passed, 4 total",
            ("passed", 8, 0),
        ),
        ("npm test -ws | head -2", "Tests: 4 passed, 4 total\nFAIL b/cart.test.js", ("failed", None, None)),
        ("make test", f"{GREEN}FAIL\tshop/cart\t0.1s", ("failed", None, None)),
        ("make test", f"{GREEN}Tests: 1 failed, 1 total", ("failed", 3, 1)),
    ],
)
def test_several_summaries_add_up_unless_one_repeats_another(command, output, summary):
    found = read_run(output, command)
    assert (found and found[1:4]) == summary


@pytest.mark.parametrize(
    ("output", "summary"),
    [
        ("Test Suites: 1 failed, 1 passed, 2 total\nTests: 3 passed, 3 total", ("jest", "failed", 3, 0)),
        ("Test Suites: 1 skipped, 0 of 1 total\nTests: 2 skipped, 2 total", ("jest", "passed", 0, 0)),
        (" Test Files  1 passed (1)\n  Tests  2 passed (2)\n  Errors  1 error", ("vitest", "failed", 2, 0)),
        ("== 2 passed, 1 xfailed, 3 warnings, 1 error in 61.2s (0:01:01) ==", ("pytest", "failed", 2, 1)),
        ("ℹ pass 1\nℹ fail 0\nℹ cancelled 2", ("node:test", "failed", 1, 2)),
        ("ImportError while loading conftest '/shop/conftest.py'.", ("pytest", "failed", 0, 0)),
        ("Ran 3 tests in 0.1s\n\nFAILED (unexpected successes=1)", ("unittest", "failed", 3, 0)),
        ("Ran 3 tests in 0.1s\n\nOK (skipped=1, expected failures=1)", ("unittest", "passed", 1, 0)),
        (
            "  1) a.js:1:1 › adds\n  1 flaky\n    a.js:1:1 › adds\n  2 passed (1s)",
            ("playwright", "passed", 2, 0),
        ),
        (
            " tests finished: 90 passed, 1 failed, 9 skipped, 2 expected to fail, \n"
            "1 exceptions, in 1.5 seconds \nDO *NOT* COMMIT!",
            ("sympy", "failed", 90, 2),
        ),
    ],
)
def test_a_run_is_green_only_if_nothing_went_wrong(output, summary):
    assert counted(output) == summary


@pytest.mark.parametrize(
    ("output", "summary"),
    [
        (
            "  Failed Cart.Adds [< 1 ms]\n"
            "Failed!  - Failed:     1, Passed:     2, Skipped:     0, Total:     3, Duration: 9 ms - A.dll\n"
            "Passed!  - Failed:     0, Passed:     4, Skipped:     0, Total:     4, Duration: 1 s - B.dll",
            ("failed", 6, 1, ("Cart.Adds",)),
        ),
        (
            "failed Adds (7ms)\nTest run summary: Failed!\n  total: 3\n  failed: 1\n  succeeded: 2",
            ("failed", 2, 1, ("Adds",)),
        ),
    ],
)
def test_dotnet_is_read_with_several_projects_and_on_its_newer_platform(output, summary):
    assert read_run(output, "dotnet test")[:5] == ("dotnet test", *summary)


@pytest.mark.parametrize(
    ("error", "is_broken"),
    [
        ("ModuleNotFoundError: No module named 'numpy'", True),
        ("ModuleNotFoundError: No module named 'cart'", False),
        ("Cannot find module 'lodash' from 'cart.js'", True),
        ("Cannot find package '@shop/money' imported from cart.js", True),
        ("Cannot find module './cart' from 'cart.test.js'", False),
        ("Cannot find module '@/cart' from 'cart.test.js'", False),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", True),
        ("retrying after ECONNREFUSED\nAssertionError: expected 1 to be 2", False),
    ],
)
def test_a_broken_environment_is_told_from_missing_code(error, is_broken):
    assert read_run(f"{error}\n{RED}").broken_environment == is_broken
    assert not read_run(f"{error}\n{GREEN}").broken_environment


@pytest.mark.parametrize(
    "output",
    [
        *(run["output"] for run in CAPTURED if "nothing" in run["command"]),
        "sh: 1: jest: not found",
        "sh: 1: vitest: not found\n ELIFECYCLE  Test failed. See above for more details.",
        'npm error Missing script: "test"',
        "/usr/bin/python: No module named pytest",
        "Error: Cannot find module '/shop/node_modules/mocha/bin/mocha'",
        "This command requires approval",
        "ℹ tests 3\nℹ pass 2",
        "OK",
        "FAIL",
        "PASS: the total is right\nResults: 2 failed",
        "cart.ts(1,52): error TS2322: Type 'string' is not assignable to type 'number'.",
        "> tsc && vite build\ncart.ts(1,52): error TS2322: Type 'string' is not assignable to type 'number'.",
        "TAP version 13\n1..9\nok 1 - a.test.js > adds # time=1.9ms\n[cut]\nok 9 - a.test.js > b # time=1ms",
        "    Tests: 9 passed, 9 total",
        "+Tests: 9 passed, 9 total",
        f"Tests: {'9' * 250} passed",
        '{"output": "\\ud800 failed \\u12',
        "",
    ],
)
def test_what_shows_no_finished_run_is_no_run(output):
    assert read_run(output, "npm test") is None


@pytest.mark.parametrize("filler", ["a: ", '"\\', "1 passed, ", "=", "\x1b[", "PASS a.test.js\n", "\n"])
def test_a_summary_is_found_after_a_megabyte_of_anything(filler):
    output = filler * (2**20 // len(filler)) + printed("red", "jest")
    assert counted(output) == ("jest", "failed", 2, 1)


def test_the_labelled_real_runs_are_read():
    with lzma.open(shared_file("agent-logs/runs.jsonl.xz"), "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    read = [
        (row, summary)
        for row in rows
        if may_run_tests(row["command"]) and (summary := read_run(row["output"], row["command"]))
    ]
    assert len(read) >= 0.92 * sum(row["is_test_run"] for row in rows)
    for row, summary in read:
        assert row["is_test_run"], row["id"]
        assert (summary.verdict == "passed") == row["green"], row["id"]
        assert row["passed"] in (None, summary.passed) and row["failed"] in (None, summary.failed), row["id"]
