"""Node's own runner, with its spec and TAP reporters."""

from agent_session.runs.output import Line
from agent_session.runs.runner import Runner
from agent_session.runs.runners.javascript import TAP_TOTALS

_FILE = r"\S+\.[cm]?[jt]sx?"
_TIME = r" \([\d.]+m?s\)"

NODE = Runner(
    "node:test",
    program=r"\b(?:node|tsx) .*--test\b",
    totals=(
        *TAP_TOTALS,
        Line("ℹ ", r"ℹ fail \d+"),
        Line("ℹ ", r"ℹ pass \d+", weak=True),
        Line("ℹ ", r"ℹ cancelled \d+", weak=True),
        Line("ℹ ", r"ℹ skipped \d+", weak=True),
    ),
    failures=(
        Line("✖ ", rf"✖ (?!{_FILE} \()(?P<name>.+){_TIME}", beside="test at "),
        Line("✖ ", rf" *✖ (?!{_FILE} \()(?P<name>.+){_TIME}", weak=True),
        Line("not ok ", rf" *not ok \d+ - (?!{_FILE}$|.*# TODO)(?P<name>.+)", weak=True),
    ),
    load_failures=(
        Line("✖ ", rf"✖ {_FILE}{_TIME}", weak=True),
        Line("not ok ", rf"not ok \d+ - {_FILE}", weak=True),
    ),
    green_needs="fail 0",
)
