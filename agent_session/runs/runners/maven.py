"""Maven's Surefire and Failsafe. `[INFO]` and `[ERROR]` are read as labels."""

from agent_session.runs.output import Line
from agent_session.runs.runner import Runner

_COUNTS = r"Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+"
_COMPILER_ERRORS = (
    Line("COMPILATION ERROR", r"(?P<red>COMPILATION ERROR) :", weak=True),
    Line("Compilation failure", r"Failed to execute goal .*(?P<red>Compilation failure).*", weak=True),
)

MAVEN = Runner(
    "maven",
    program=r"\bmvn[wd]?\b(?!.*-D(?:skipTests|maven\.test\.skip)).* (?:test|verify|package|install)\b",
    # The line for one class goes on with its time, and is left out.
    totals=(Line("Tests run: ", rf"{_COUNTS}(?:, Flakes: \d+)?"),),
    failures=(
        Line(" <<< ", r"(?P<name>\S++)(?: --)? +Time elapsed: .* <<< (?:FAILURE|ERROR)!"),
        Line(" <<< ", rf"{_COUNTS}, .* <<< (?:FAILURE|ERROR)!.*"),
        Line("are test failures", r"Failed to execute goal .*There are test failures.*"),
    ),
    verdicts=_COMPILER_ERRORS,  # The modules before it have reported a pass.
    load_failures=_COMPILER_ERRORS,
    passes=(Line("BUILD SUCCESS", r"BUILD SUCCESS", weak=True),),
    red_line="[ERROR] Tests run: 1, Failures: 1, Errors: 0 [INFO] BUILD FAILURE",
    summaries="many",
    derives_passed=True,
)
