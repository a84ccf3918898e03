"""Playwright's test runner."""

from agent_session.runs.output import Line
from agent_session.runs.runner import Runner

_TITLE = r"(?P<name>(?:\[[^]]+\] › )?\S+:\d+:\d+ › .+?)"

PLAYWRIGHT = Runner(
    "playwright",
    program=r"\bplaywright test\b",
    totals=(
        Line(" passed (", r" {0,2}\d+ passed \([\d.]+(?:ms|s|m|h)\)"),
        *(Line(f" {word}", rf" {{0,2}}\d+ {word}", weak=True) for word in ("failed", "flaky", "skipped")),
    ),
    failures=(
        Line(" › ", rf" {{0,2}}\d+\) {_TITLE}(?: ─+)?"),
        Line(" › ", rf" *✘ +\d+ {_TITLE}(?: \(retry #\d+\))?(?: \([\d.]+m?s\))?"),
        Line(" › ", rf"    {_TITLE}(?: ─+)?"),
    ),
    load_failures=(
        Line("Error: ", r"(?:SyntaxError: |Error: Cannot find (?:module|package) ).*", weak=True),
    ),
    red_line="1 failed",
    red_line_leads=True,
)
