"""Vitest."""

import re

from agent_session.runs.output import Line, Output
from agent_session.runs.runner import Runner, Summary
from agent_session.runs.runners.javascript import PACKAGE_SCRIPT, TEST_FILE

_TAP_RESULT = Line(
    "ok ", r"(?P<depth> *)(?P<red>not )?ok \d+ - (?P<name>.*?)(?P<time> # time=[\d.]+ms)?(?P<suite> \{)?"
)


def _tap_report(output: Output) -> Summary | None:
    """It has no summary, so a run is green only if all that its plan announces is there."""
    results = [hit.match for hit in output.find(_TAP_RESULT)]
    tests = [result for result in results if result["time"] and not result["suite"]]
    if not tests and not re.search(r' error:\n *name: "', output.text):
        return None
    failing = tuple(test["name"] for test in tests if test["red"])
    failed = len(failing)
    if any(result["red"] for result in results):
        return Summary("vitest", "failed", len(tests) - failed, failed, failing, did_not_load=not failed)
    is_whole = f"\n1..{sum(not result['depth'] for result in results)}\n" in output.text
    return Summary("vitest", "passed", len(tests), 0) if tests and is_whole else None


VITEST = Runner(
    "vitest",
    program=r"\bvitest\b|" + PACKAGE_SCRIPT,
    totals=(Line("Tests  ", r" *Tests +\d+ [\w ]+?(?: \| \d+ [\w ]+?)* \(\d+\)"),),
    verdicts=(
        Line("Test Files ", r" *Test Files +\d+ \w+(?: \| \d+ \w+)* \(\d+\)"),
        Line("Errors  ", r" *Errors  \d+ errors?", weak=True),
    ),
    failures=(
        Line("FAIL  ", r" ?FAIL  (?:\|\S+\| | \S+  )?(?P<name>\S+ > .+)"),
        Line("❯ ", rf" *❯ (?P<name>{TEST_FILE} > .+)"),
        Line("× ", r" +× (?P<name>.+?) \d+ms", weak=True),
        Line("× ", rf" *× (?P<name>{TEST_FILE} > .+)", weak=True),
        Line("⎯", r"⎯+ Failed Tests (?P<failed>\d{1,9}) ⎯+"),
        Line("⎯", r"⎯+\[\d+/(?P<failed>\d{1,9})\]⎯"),
        Line("❯ ", r" ?❯ (?:\|\S+\| )?\S+ +\(\d+ tests? \| \d+ failed.*"),
        Line("❯ ", rf" ?❯ {TEST_FILE}:\d+:\d+", weak=True),
        Line("→ ", r"(?: *→ expected| {5}→) .+", weak=True),
        Line("AssertionError: ", r"AssertionError: expected .+", weak=True),
        Line("+ Received", r"\+ Received:?", weak=True),
        Line("ELIFECYCLE", r"\W*ELIFECYCLE\W+Test failed.*", weak=True, beside=" (transform "),
    ),
    load_failures=(
        Line("⎯", r"⎯+ Failed Suites \d+ ⎯+"),
        Line("FAIL  ", r" ?FAIL  (?:\|\S+\| )?\S+ \[ \S+ \]"),
        Line("Tests  ", r" *Tests  no tests"),
        Line("Error: ", r"Error: Failed to (?:load url|resolve import) .+", weak=True),
    ),
    passes=(Line("✓ ", rf" ?✓ (?:\|\S+\| )?{TEST_FILE} +(?:\(\d+ tests?|> ).*"),),
    otherwise=_tap_report,
    otherwise_keys=("# time=", 'name: "'),
)
