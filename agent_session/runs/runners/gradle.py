"""Gradle, which counts tests only when some fail."""

from agent_session.runs.output import Line
from agent_session.runs.runner import Runner

_TEST_TASK = r"\S*:(?:test|\w+Test)"

GRADLE = Runner(
    "gradle",
    program=r"\bgradlew?\b(?!.* (?:-x \S*test|--dry-run)).*[ :](?:test|check|(?!compile|assemble)\w+Test)\b",
    totals=(Line(" completed, ", r"\d+ tests? completed, \d+ failed(?:, \d+ skipped)?"),),
    failures=(
        Line(" FAILED", r"(?P<name>[A-Za-z][^>]* > .+) FAILED", weak=True),
        Line(" FAILED", rf"(?:> Task )?{_TEST_TASK} FAILED"),
        Line("were failing tests", r"> There were failing tests.*"),
    ),
    load_failures=(
        Line("Execution failed ", r"Execution failed for task '\S*:compile\w+'.*", weak=True),
        Line(" FAILED", r"(?:> Task )?\S*:compile\w+ FAILED", weak=True),
    ),
    passes=(
        Line("BUILD SUCCESSFUL", r"BUILD SUCCESSFUL(?: in .*)?", weak=True),
        Line("> Task :", rf"> Task {_TEST_TASK}", beside="BUILD SUCCESSFUL"),
    ),
    red_line="BUILD FAILED",
    summaries="many",
    derives_passed=True,
)
