"""`go test`, and gotestsum around it. `go test -json` is read from the text in its events."""

from agent_session.runs.output import Line, Output
from agent_session.runs.runner import Runner

_PROGRAM = r"\bgo test\b|\bgotestsum\b"
_TIME = r"(?:[\d.]+s|\(cached\))"
_BUILD_FAILURES = (
    Line(" failed]", r"FAIL\s+\S+ \[(?:build|setup) failed\]"),
    Line(".go:", r"(?:vet: )?\S+\.go:\d+:\d+: .*", weak=True, beside="# "),
)


def _shows_enough(output: Output) -> bool:
    """With `-json` no last line says that an earlier package failed, so `tail` can hide it."""
    return "FAIL" in output.text or not ("-json" in output.command and output.pipeline.uses("tail"))


GO = Runner(
    "go test",
    program=_PROGRAM,
    failures=(
        Line("--- FAIL: ", r" *--- FAIL: (?P<name>\S+) \([\d.]+s\)"),
        Line("FAIL", r"FAIL\s+\S+\s+[\d.]+s"),
        Line("FAIL", r"FAIL", weak=True),
        Line("panic: test timed out", r"panic: test timed out .*"),
    ),
    load_failures=_BUILD_FAILURES,
    passes=(
        Line("ok  ", rf"ok  \s*\S+\s+{_TIME}(?!.*\[no tests to run\])(?:\s+coverage: .*)?"),
        Line("--- PASS: ", r" *--- PASS: \S+ \([\d.]+s\)"),
    ),
    red_line="FAIL",
    only_if=_shows_enough,
)
GOTESTSUM = Runner(
    "gotestsum",
    program=_PROGRAM,
    totals=(Line("DONE ", r"DONE (?:\d+ runs, )?(?P<counts>\d+ tests?(?:, \d+ \w+)*) in [\dm.]+s"),),
    failures=(Line("=== FAIL: ", r"=== FAIL: \S+ (?P<name>\S+) (?:\(re-run \d+\) )?\([\d.]+s\)"),),
    load_failures=_BUILD_FAILURES,
    derives_passed=True,
    only_if=lambda output: "DONE " in output.text or "=== FAIL: " in output.text,
    replaces=("go test",),
)
