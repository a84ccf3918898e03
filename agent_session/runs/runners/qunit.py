"""QUnit's command line, which prints TAP."""

from agent_session.runs.output import Line
from agent_session.runs.runner import Runner
from agent_session.runs.runners.javascript import TAP_TOTALS

QUNIT = Runner(
    "qunit",
    program=r"\bqunit\b",
    totals=TAP_TOTALS,
    failures=(Line("not ok ", r"not ok \d+ (?!global failure|.*# TODO)(?P<name>.+)", weak=True),),
    load_failures=(
        Line("Failed to load ", r"(?:Bail out!| *) Error: Failed to load (?:the test )?file .*", weak=True),
    ),
    green_needs="fail 0",
    only_if=lambda output: "# skip " in output.text or output.ran(r"\bqunit\b"),
    replaces=("node:test",),
)
