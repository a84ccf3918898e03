"""`bun test`."""

from agent_session.runs.output import Line
from agent_session.runs.runner import Runner

BUN = Runner(
    "bun test",
    program=r"\bbun (?:run )?test\b",
    totals=(
        Line(" pass", r" {0,3}\d+ pass", weak=True),
        Line(" skip", r" {0,3}\d+ skip", weak=True),
        Line(" fail", r" {0,3}\d+ fail"),
    ),
    verdicts=(Line(" error", r" {1,3}\d+ errors?", weak=True, beside=" fail\n"),),
    failures=(
        Line("(fail) ", r"\(fail\) (?P<name>.+?)(?: \[[\d.]+m?s\])?"),
        Line("✗ ", r"✗ (?P<name>.+?) \[[\d.]+m?s\]", weak=True),
    ),
    load_failures=(Line("# Unhandled error", r"# Unhandled error between tests"),),
    green_needs="0 fail",
)
