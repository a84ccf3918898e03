"""Read what a test runner printed: which runner it was, its verdict, and how many tests passed and failed."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal, NamedTuple, cast

Runner = Literal["jest", "vitest", "mocha", "node:test", "pytest", "unittest"]

_MAX_LINE = 300
_MAX_JSON_DEPTH = 3

_ANY_SIGN = (
    "pass",
    "fail",
    "Fail",
    "FAIL",
    "rror",
    "skipped",
    "Skipped",
    "todo",
    "OK",
    "%]",
    "✖",
    "Context.",
    "# time=",
)
# An agent written in Python may send a dictionary's `repr`, in single quotes.
_JSON_STRING = re.compile(r""""((?:[^"\\\n]++|\\.)*+)"?|(?<=': )'((?:[^'\\\n]++|\\.)*+)'?""")
_COLOUR = re.compile(r"(?:\x1b|\\x1b|\\u001b)\[[\d;?]{0,30}[A-Za-z]")
_COUNT = re.compile(r"(\d{1,9}) (\w+)|(\w+)[ =](\d{1,9})\b(?! \w)")
_PYTEST_COUNT = (
    r"\d+ (?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?|rerun|subtests \w+)"
)

# A workspace tool, a container or the client itself may put a label before a line.
_LABEL = r"(?P<label>[A-Za-z@.][^\n]{0,120}?[:|] +)??"
_SUMMARY_LINES: dict[str, tuple[Runner, str]] = {
    "jest_files": ("jest", r"Test Suites: +(?:\d+ \w+, )*\d+ (?:of \d+ )?total"),
    "jest": ("jest", r"Tests: +(?:\d+ \w+, )*\d+ total"),
    "vitest_files": ("vitest", r" *Test Files +\d+ \w+(?: \| \d+ \w+)* \(\d+\)"),
    "vitest": ("vitest", r" *Tests +\d+ [\w ]+?(?: \| \d+ [\w ]+?)* \(\d+\)"),
    "vitest_errors": ("vitest", r" *Errors +\d+ errors?"),
    "mocha_passing": ("mocha", r" {0,2}\d+ passing(?: \(\d+\w{1,2}\))?"),
    "mocha_pending": ("mocha", r" {0,2}\d+ pending"),
    "mocha_failing": ("mocha", r" {0,2}\d+ failing"),
    **{
        f"node_{word}": ("node:test", rf"[#ℹ] {word} +\d+")
        for word in ("pass", "fail", "cancelled", "skipped")
    },
    "pytest": (
        "pytest",
        rf"(?:=+ )?{_PYTEST_COUNT}(?:, {_PYTEST_COUNT})* in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?",
    ),
    "pytest_collection": (
        "pytest",
        r"!+ Interrupted: \d+ errors? during collection !+|_+ ERROR collecting .*",
    ),
    "unittest_ran": ("unittest", r"Ran \d+ tests? in [\d.]+s"),
    "unittest": ("unittest", r"OK(?: \([\w =,]+\))?|FAILED \([\w =,]+\)"),
}
_SUMMARY_LINE = re.compile(
    _LABEL + "(?:" + "|".join(f"(?P<{kind}>{line})" for kind, (_, line) in _SUMMARY_LINES.items()) + ") *"
)
_PACKAGE_BANNER = re.compile(r"> \S+@\S* \S+")
_NOT_TESTS = ("jest_files", "vitest_files", "vitest_errors", "pytest_collection")
_PASSED = ("passed", "passing", "pass")
_FAILED = ("failed", "failing", "fail", "failures", "cancelled", "error", "errors")
_LEFT_OUT = ("skipped", "pending", "todo", "xfailed", "xpassed", "expected")

_JEST_REPORT = re.compile(r'"numFailedTests": ?(\d{1,9}),[^{]{0,200}?"numPassedTests": ?(\d{1,9})')
_VITEST_REPORT = re.compile(r'"numPassedTests": ?(\d{1,9}),\s*"numFailedTests": ?(\d{1,9})')
_MOCHA_REPORT = re.compile(r'"passes": ?(\d{1,9}),\s*"pending": ?\d+,\s*"failures": ?(\d{1,9})')
_PYTEST_PROGRESS = re.compile(r"(?:\S+\.py )?([.FEsxX]+) +\[ *(\d+)%\]")
_MOCHA_FAILURE = re.compile(r" {0,2}(\d{1,6})\) \S")
_TAP_RESULT = re.compile(r"( *)(ok|not ok) \d+ - .*?( # time=[\d.]+ms)?( \{)?")
# npm shows the script that it runs, which tells whose run a compiler has cut short.
_COMPILES_FIRST = re.compile(r"[>$] (?>.*?\btsc\b)(?>.*?&&).*?\b(jest|vitest|mocha|node(?= .*--test\b))\b")
_COMPILER_ERROR = re.compile(r"\S.*(?:\):| -) error TS\d+: ")
_LOAD_FAILURES: dict[Runner, re.Pattern[str]] = {
    "jest": re.compile(r" *● Test suite failed to run"),
    "vitest": re.compile(r"⎯+ Failed Suites \d+ ⎯+"),
    "mocha": re.compile(
        r" ?Exception during run: | +at .*\bmocha[/\\]lib[/\\](?:nodejs.)?(?:esm-utils|mocha)\."
    ),
    "pytest": re.compile(r"ImportError while loading conftest "),
}


class Summary(NamedTuple):
    runner: str
    verdict: Literal["passed", "failed"]
    passed: int | None
    failed: int | None
    failing: tuple[str, ...] = ()
    did_not_load: bool = False
    broken_environment: bool = False


def read_run(output: str, command: str = "") -> Summary | None:
    """None if `output` shows no finished run. The exit code is not asked, since a pipe hides it."""
    if not any(sign in output for sign in _ANY_SIGN):
        return None
    for _ in range(_MAX_JSON_DEPTH):
        lines = [line for line in _COLOUR.sub("", output).splitlines() if 0 < len(line) <= _MAX_LINE]
        if summary := (
            _from_summary_lines(lines)
            or _from_report(output)
            or _from_remains(lines)
            or _from_vitests_tap(lines)
            or _from_compiler(lines)
        ):
            return summary
        if not (output := "\n".join(_json_strings(output))):
            break
    return None


def _json_strings(text: str) -> Iterable[str]:
    """String by string, since a client may have cut the JSON anywhere."""
    for double, single in _JSON_STRING.findall(text):
        if len(string := double or single) > len("1 failing"):
            try:
                yield json.loads(f'"{string}"', strict=False)
            except ValueError:
                yield string.replace("\\n", "\n")


def _from_summary_lines(lines: list[str]) -> Summary | None:
    # A terminal redraws its summary, so the last one counts. Those of a workspace's packages add up.
    latest: dict[tuple[str, str | None, str], str] = {}
    package = ""
    for line in lines:
        if line[0] == ">" and _PACKAGE_BANNER.match(line):
            package = line
        elif found := _SUMMARY_LINE.fullmatch(line):
            kind = str(found.lastgroup)
            latest[package, found["label"], kind] = found[kind]
    kinds: dict[Runner, dict[str, Counter[str]]] = {}
    for (_, _, kind), line in latest.items():
        counts = kinds.setdefault(_SUMMARY_LINES[kind][0], {}).setdefault(kind, Counter())
        for number, word, leading_word, trailing_number in _COUNT.findall(line):
            counts[word or leading_word] += int(number or trailing_number)
    summaries = [summary for runner, counts in kinds.items() if (summary := _tally(runner, counts, lines))]
    if not summaries:
        return None
    decisive = min(summaries, key=lambda summary: summary.verdict == "passed")
    return decisive._replace(
        passed=sum(summary.passed for summary in summaries),
        failed=sum(summary.failed for summary in summaries),
    )


def _tally(runner: Runner, kinds: dict[str, Counter[str]], lines: list[str]) -> Summary | None:
    tests = sum((counts for kind, counts in kinds.items() if kind not in _NOT_TESTS), Counter[str]())
    passed, failed, left_out = (sum(tests[word] for word in words) for words in (_PASSED, _FAILED, _LEFT_OUT))
    broken = any(counts[word] for counts in kinds.values() for word in _FAILED)
    if "pytest_collection" in kinds:
        failed, broken = tests["failed"], True
    elif runner == "unittest":
        if len(kinds) < 2:
            return None
        passed = max(0, tests["test"] + tests["tests"] - failed - left_out)
    elif runner == "node:test":
        if "node_fail" not in kinds:
            return None
        if any(a.startswith("# fail ") and b.startswith("1..") for a, b in pairwise(lines)):
            runner = "mocha"  # Its TAP reporter ends so.
    if not (passed or broken or left_out):
        return None
    return Summary(runner, "failed" if broken else "passed", passed, failed)


def _from_report(output: str) -> Summary | None:
    """What the JSON reporters print."""
    if report := _MOCHA_REPORT.search(output):
        passed, failed = map(int, report.groups())
        return Summary("mocha", "failed" if failed else "passed", passed, failed) if passed + failed else None
    runner: Runner
    if report := _JEST_REPORT.search(output):
        runner, (failed, passed) = "jest", map(int, report.groups())
    elif report := _VITEST_REPORT.search(output):
        runner, (passed, failed) = "vitest", map(int, report.groups())
    else:
        return None
    is_green = re.search(r'"numFailedTestSuites": ?0\b', output)
    return Summary(runner, "passed" if is_green and not failed else "failed", passed, failed)


def _from_remains(lines: list[str]) -> Summary | None:
    """Runs with no summary. Mocha and node:test print theirs before the failures, so `tail` cuts it off."""
    for runner, sign in _LOAD_FAILURES.items():
        if any(map(sign.match, lines)):
            return Summary(runner, "failed", 0, 0)
    progress = [
        found for line in lines if line.endswith("%]") and (found := _PYTEST_PROGRESS.fullmatch(line))
    ]
    if progress and progress[-1][2] == "100":
        marks = Counter("".join(found[1] for found in progress))
        failed = marks["F"] + marks["E"]
        return Summary("pytest", "failed" if failed else "passed", marks["."], failed)
    ticks = sum(line.lstrip().startswith("✔ ") for line in lines)
    if failed := sum(a.startswith("test at ") and b[0] == "✖" for a, b in pairwise(lines)):
        return Summary("node:test", "failed", ticks, failed)
    numbers = [int(found[1]) for line in lines if (found := _MOCHA_FAILURE.match(line))]
    if numbers and any(line.lstrip().startswith("at Context.") for line in lines):
        return Summary("mocha", "failed", ticks, max(numbers))
    return None


def _from_vitests_tap(lines: list[str]) -> Summary | None:
    """It has no summary, so a run is green only if all that its plan announces is there."""
    results = [found for line in lines if "ok " in line and (found := _TAP_RESULT.fullmatch(line))]
    if not results:
        return None
    tests = Counter(found[2] for found in results if found[3] and not found[4])
    if not tests and not any(a.endswith(" error:") and 'name: "' in b for a, b in pairwise(lines)):
        return None
    if any(found[2] == "not ok" for found in results):
        return Summary("vitest", "failed", tests["ok"], tests["not ok"])
    is_whole = f"1..{sum(not found[1] for found in results)}" in lines
    return Summary("vitest", "passed", tests["ok"], 0) if tests and is_whole else None


def _from_compiler(lines: list[str]) -> Summary | None:
    if not any("error TS" in line and _COMPILER_ERROR.match(line) for line in lines):
        return None
    script = next(filter(None, map(_COMPILES_FIRST.match, lines)), None)
    return script and Summary(cast(Runner, script[1].replace("node", "node:test")), "failed", 0, 0)
