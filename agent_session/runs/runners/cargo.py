"""`cargo test` and `cargo nextest`."""

from agent_session.runs.output import Line
from agent_session.runs.runner import Runner

_BUILD_FAILURES = (
    Line("could not compile", r"error: could not compile .*", weak=True),
    Line("error[E", r"error\[E\d+\]: .*", weak=True),
)

CARGO = Runner(
    "cargo test",
    program=r"\bcargo (?:\+\S+ )?(?:test|t)\b",
    totals=(Line("test result: ", r"test result: (?:ok|(?P<red>FAILED))\. (?P<counts>\d+ passed; .*)"),),
    failures=(
        Line(" FAILED", r"(?:test )?(?P<name>\S.*) (?:\.\.\.|---) FAILED", beside="running "),
        Line(" ... FAILED", r"test (?P<name>.+) \.\.\. FAILED"),
        Line(" stdout ----", r"---- (?P<name>.+) stdout ----", weak=True),
        Line("test failed, ", r"error: (?:doc)?test failed, to rerun .*"),
    ),
    load_failures=_BUILD_FAILURES,
    red_line="test result: FAILED. 0 passed; 1 failed",
    summaries="many",
)
NEXTEST = Runner(
    "cargo nextest",
    program=r"\bcargo (?:\+\S+ )?nextest\b",
    totals=(Line("Summary [", r" *Summary \[ *[\d.]+s\] [\d/]+ tests? run: (?P<counts>.+)"),),
    failures=(
        Line("s] ", r" *(?:FAIL|TIMEOUT|SIG[A-Z]+) \[ *[\d.]+s\] (?:\([ \d/]+\) )?\S+ (?P<name>\S+)"),
        Line("test run failed", r"error: test run failed"),
    ),
    load_failures=_BUILD_FAILURES,
    replaces=("cargo test",),
)
