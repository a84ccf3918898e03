"""What JavaScript's runners share."""

import re

from agent_session.runs.output import Line, Output
from agent_session.runs.runner import Runner, Summary

PACKAGE_SCRIPT = r"\b(?:p?npm|yarn|bun run)\b.* test\b"
TEST_FILE = r"\S+[._](?:test|spec)\.[cm]?[jt]sx?"
TAP_TOTALS = (
    Line("# pass ", r"# pass +\d+", weak=True),
    Line("# fail ", r"# fail +\d+"),
    Line("# skip", r"# skip(?:ped)? +\d+", weak=True),
    Line("# cancelled ", r"# cancelled \d+", weak=True),
)

_COMPILER_ERROR = Line("error TS", r"\S+(?:\):| -) error TS\d+: .*")
_COMPILES_FIRST = r"(?>.*?\btsc\b)(?>[^;|]*?&&).*?\b(jest|vitest|mocha|node(?= .*--test\b))\b"


def _stopped_by_compiler(output: Output) -> Summary | None:
    """The script that npm shows tells whose run the compiler has cut short."""
    if any(output.find(_COMPILER_ERROR)):
        for script in (*output.scripts, output.command[:500]):
            if found := re.match(_COMPILES_FIRST, script):
                return Summary(found[1].replace("node", "node:test"), "failed", 0, 0, did_not_load=True)
    return None


TYPESCRIPT = Runner("tsc", otherwise=_stopped_by_compiler, otherwise_keys=(_COMPILER_ERROR.key,))
