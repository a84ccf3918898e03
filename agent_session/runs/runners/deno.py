"""`deno test`."""

from agent_session.runs.output import Line
from agent_session.runs.runner import Runner

DENO = Runner(
    "deno test",
    program=r"\bdeno (?:task )?test\b",
    totals=(Line(" passed ", r"(?:ok|(?P<red>FAILED)) \| (?P<counts>\d+ passed .*\| \d+ failed.*)"),),
    failures=(
        Line(" => ", r"(?P<name>\S.*) => \S+:\d+:\d+", weak=True),
        Line(" ... FAILED", r" *(?P<name>\S.*) \.\.\. FAILED \(.*\)"),
    ),
    load_failures=(
        Line(
            "error: ",
            r"error: (?:SyntaxError|Type checking failed|Module not found|The module's source code).*",
            weak=True,
        ),
    ),
)
