"""Mocha."""

import re

from agent_session.runs.output import Line, Output
from agent_session.runs.runner import Runner, Summary
from agent_session.runs.runners.javascript import TAP_TOTALS


def _json_report(output: Output) -> Summary | None:
    report = re.search(r'"passes": ?(\d{1,9}),\s*"pending": ?\d+,\s*"failures": ?(\d{1,9})', output.text)
    passed, failed = map(int, report.groups()) if report else (0, 0)
    return Summary("mocha", "failed" if failed else "passed", passed, failed) if passed + failed else None


MOCHA = Runner(
    "mocha",
    program=r"\bmocha\b",
    totals=(
        Line(" passing", r" {0,2}\d+ passing(?: \(\d+\w{1,2}\))?"),
        Line(" pending", r" {0,2}\d+ pending", weak=True),
        Line(" failing", r" {0,2}\d+ failing"),
    ),
    failures=(
        Line(") ", r" {0,2}(?P<failed>\d{1,6})\) (?P<name>\S.*?):?", beside=" at Context."),
        Line(") ", r" {2,12}\d{1,6}\) (?P<name>\S.*?):?", weak=True),
    ),
    load_failures=(
        Line("Exception during run: ", r" ?Exception during run: .*"),
        Line("mocha", r" +at .*\bmocha[/\\]lib[/\\](?:nodejs.)?(?:esm-utils|mocha)\..*"),
    ),
    red_line="1 failing",
    otherwise=_json_report,
    otherwise_keys=('"passes"',),
)
MOCHA_TAP = Runner(
    "mocha",
    totals=TAP_TOTALS,
    failures=(Line("not ok ", r"not ok \d+ (?P<name>.+)", weak=True),),
    green_needs="fail 0",
    only_if=lambda output: bool(re.search(r"# fail \d+\n1\.\.", output.text)),
    replaces=("node:test",),
)
