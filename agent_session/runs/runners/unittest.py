"""Python's unittest."""

from agent_session.runs.output import Line
from agent_session.runs.runner import Runner
from agent_session.runs.runners.python import IMPORT_FAILURE

UNITTEST = Runner(
    "unittest",
    program=r"-m unittest\b",
    totals=(
        Line("Ran ", r"Ran \d+ tests? in [\d.]+s"),
        Line("OK", r"OK(?: \([\w =,]+\))?", weak=True),
        Line("FAILED (", r"(?P<red>FAILED) \([a-z ]+=[\w =,]+\)"),
    ),
    failures=(
        Line(": test", r"(?:FAIL|ERROR): (?P<name>test\w* \((?!unittest\.loader)\w+\.[\w.]+\)).*"),
        Line(" ... ", r"(?P<name>test\w* \((?!unittest\.loader)\w+\.[\w.]+\)) \.\.\. (?:FAIL|ERROR)"),
    ),
    load_failures=(Line("unittest.loader.", r"ERROR: \S+ \(unittest\.loader\..*"), IMPORT_FAILURE),
    derives_passed=True,
    green_needs="OK",
)
