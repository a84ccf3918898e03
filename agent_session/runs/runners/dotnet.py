"""`dotnet test`: VSTest, the terminal logger and the Microsoft Testing Platform."""

from agent_session.runs.output import Line
from agent_session.runs.runner import Runner

_COMPILER_ERROR = Line(": error ", r"\s*\S.*\(\d+,\d+\): (?P<red>error) (?:CS|FS|BC)\d+: .*", weak=True)

DOTNET = Runner(
    "dotnet test",
    program=r"\bdotnet test\b",
    totals=(
        Line(" - Failed: ", r"(?:Passed|Skipped|(?P<red>Failed))! +- (?P<counts>Failed: .*Total: +\d+).*"),
        Line("Test summary: ", r"Test summary: (?P<counts>total: \d+, failed: \d+, succeeded: .*)"),
        Line("ed: ", r" +(?:Passed|Failed|Skipped): \d+", weak=True, beside="Total tests: "),
        Line("ed: ", r"  (?:succeeded|failed|skipped): \d+", weak=True, beside="Test run summary: "),
    ),
    verdicts=(
        _COMPILER_ERROR,  # The projects that do compile still report a pass.
        Line("Test Run ", r"Test Run (?:Successful|(?P<red>Failed|Aborted))\."),
        Line("Test run summary: ", r"(?P<counts>Test run summary: )(?:Passed|(?P<red>Failed))!.*"),
    ),
    failures=(
        Line("TESTERROR: ", r" +\S.*: error TESTERROR: (?P<name>\S.*?) \([\dms ]+\).*"),
        Line("Failed ", r" {0,2}Failed (?P<name>\S.*) \[(?:< )?\d+ (?:ms|s|m)[\w ]*\]"),
        Line("failed ", r"failed (?P<name>\S.*) \([\dms ]+\)", weak=True),
    ),
    load_failures=(_COMPILER_ERROR,),
    red_line="Failed!  - Failed: 1, Passed: 0, Total: 1 failed",
    summaries="many",
)
