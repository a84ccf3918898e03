"""Jest."""

import re

from agent_session.runs.output import Line, Output
from agent_session.runs.runner import Runner, Summary
from agent_session.runs.runners.javascript import PACKAGE_SCRIPT, TEST_FILE


def _json_report(output: Output) -> Summary | None:
    """Vitest's report has the same keys in another order."""
    if report := re.search(
        r'"numFailedTests": ?(\d{1,9}),[^{]{0,200}?"numPassedTests": ?(\d{1,9})', output.text
    ):
        runner, (failed, passed) = "jest", map(int, report.groups())
    elif report := re.search(r'"numPassedTests": ?(\d{1,9}),\s*"numFailedTests": ?(\d{1,9})', output.text):
        runner, (passed, failed) = "vitest", map(int, report.groups())
    else:
        return None
    if re.search(r'"numFailedTestSuites": ?0\b', output.text) and not failed:
        return Summary(runner, "passed", passed, 0)
    return Summary(runner, "failed", passed, failed, did_not_load=not failed)


JEST = Runner(
    "jest",
    program=r"\bjest\b|react-scripts test|" + PACKAGE_SCRIPT,
    totals=(Line("Tests: ", r"Tests: +(?:\d+ \w+, )*\d+ total"),),
    verdicts=(Line("Test Suites: ", r"Test Suites: +(?:\d+ \w+, )*\d+ (?:of \d+ )?total"),),
    failures=(
        Line(
            "● ", r"  ● (?!Console$|Test suite failed|Cannot log|process\.exit)(?P<name>\S.*)", beside="FAIL "
        ),
        Line("● ", r"(?:  )?● (?P<name>[^›]+ › .+)"),
        Line("✕ ", r" *✕ (?P<name>.+?)(?: \(\d+ m?s\))?", weak=True),
        Line("FAIL ", rf"FAIL (?:\S+ )?{TEST_FILE}(?: \([\d.]+ m?s\))?"),
    ),
    load_failures=(Line("● ", r" *● Test suite failed to run"),),
    passes=(Line("PASS ", rf"PASS (?:\S+ )?{TEST_FILE}(?: \([\d.]+ m?s\))?"),),
    otherwise=_json_report,
    otherwise_keys=('"numPassedTests"',),
)
