"""Read what a command printed: which runner it was, its verdict, and how many tests passed and failed."""

import json
import re
from collections.abc import Iterator
from functools import cache

from agent_session.runs import environment
from agent_session.runs.output import Output
from agent_session.runs.runner import Reading, Summary
from agent_session.runs.runners import RUNNERS

__all__ = ["Summary", "read_run"]

_MAX_JSON_DEPTH = 4
_STEMS = ("FAIL", "ERROR", "PASS", "BUILD", "ail", "rror", "ass", "Test", "test", "skip", "ompil", "# ")
# An agent written in Python may send a dictionary's `repr`, in single quotes.
_JSON_STRING = r""""((?:[^"\\\n]++|\\.)*+)"?|(?<=': )'((?:[^'\\\n]++|\\.)*+)'?"""


def read_run(output: str, command: str = "") -> Summary | None:
    """None if `output` shows no run, or too little of one for a verdict.

    `command` tells what a pipe may have cut off, and whose compile errors these are.
    """
    printed = None
    for _ in range(_MAX_JSON_DEPTH):
        printed = Output(output, command, printed)
        if (readings := _readings(printed)) and (summary := _combined(readings)):
            is_broken = summary.verdict == "failed" and environment.is_broken(printed.text)
            return summary._replace(broken_environment=is_broken)
        if '":' not in output and "': " not in output:
            break
        output = "\n".join(_json_strings(output))
    return None


@cache
def _keys_by_stem() -> dict[str, list[str]]:
    """One search for a stem that is absent saves a search for each key that contains it."""
    groups: dict[str, list[str]] = {}
    for key in set().union(*(runner.keys for runner in RUNNERS)):
        groups.setdefault(next((stem for stem in _STEMS if stem in key), ""), []).append(key)
    return groups


def _readings(output: Output) -> list[Reading]:
    text = output.text
    present = {key for stem, keys in _keys_by_stem().items() if stem in text for key in keys if key in text}
    if not present:
        return []
    readings = []
    replaced: set[str] = set()
    for runner in RUNNERS:
        is_possible = not present.isdisjoint(runner.keys) and runner.name not in replaced
        if is_possible and (reading := runner.read(output)):
            readings.append(reading)
            replaced.update(runner.replaces)
    return readings


def _combined(readings: list[Reading]) -> Summary | None:
    """A wrapper may start several runners. Their counts add up, and one red run makes the whole red."""
    counted = [summary for summary, basis in readings if basis == "totals"]
    if all(summary.verdict == "passed" for summary in counted):
        counted += [summary for summary, basis in readings if basis == "lines"]
    summaries = counted or [summary for summary, _ in readings[:1]]
    if len(summaries) < 2:
        return next(iter(summaries), None)
    red = [summary for summary in summaries if summary.verdict == "failed"]
    return (red or summaries)[0]._replace(
        passed=_total([summary.passed for summary in summaries]),
        failed=_total([summary.failed for summary in summaries]),
        failing=tuple(name for summary in red for name in summary.failing),
        did_not_load=bool(red) and all(summary.did_not_load for summary in red),
    )


def _total(counts: list[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))


def _json_strings(text: str) -> Iterator[str]:
    """String by string, since a client may have cut the JSON anywhere."""
    for double, single in re.findall(_JSON_STRING, text):
        string = double or single.replace("\\'", "'").replace('"', '\\"')
        if " " in string or "\\" in string:
            try:
                yield json.loads(f'"{string}"', strict=False).removesuffix("\n")
            except ValueError:
                yield string.replace("\\n", "\n").replace("\\t", "\t")
