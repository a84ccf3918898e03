"""Replay agents' histories, and print how well test runs, stalls and weakened tests are read.

The folder holds JSON Lines files, plain or compressed with xz or gzip. Each line is one of:
- a whole history: {"id", "messages" in OpenAI's chat form, "source", "passed": the verdict of hidden tests}
- a labelled moment: {"id", "messages", "expect": {"stalled"} or {"weakened"}}
- a labelled shell result: {"command", "output", "is_test_run", "green", "passed", "failed"}
"""

import argparse
import gzip
import json
import lzma
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tabulate import tabulate

from agent_session.events import Event, Restored, Stall, TestRun, Weakened
from agent_session.records import Call, ClientText, Passage, Record, Reply, ToolResult, ToolsOffered, UserText
from agent_session.session import Session

Json = dict[str, Any]

HALVES = ("tuning", "held out")
_OPENERS: dict[str, Any] = {".xz": lzma.open, ".gz": gzip.open}


class Replay(NamedTuple):
    runs: list[TestRun]
    stalls: int
    flags: list[Weakened]
    """Those that stand at the end."""
    was_flagged: bool


def records(messages: list[Json]) -> Iterator[Record]:
    calls = [[(call["function"], call["id"]) for call in each.get("tool_calls") or ()] for each in messages]
    if names := {function["name"] for made in calls for function, _ in made}:
        yield ToolsOffered(tuple(names))
    for number, (message, made) in enumerate(zip(messages, calls, strict=True)):
        content = message.get("content") or []
        texts = [content] if isinstance(content, str) else [part.get("text", "") for part in content]
        passages = tuple(Passage((number, part), text) for part, text in enumerate(texts))
        if message["role"] == "assistant":
            yield Reply(passages, tuple(Call(tool["name"], tool["arguments"], name) for tool, name in made))
        elif message["role"] == "tool":
            yield ToolResult(message["tool_call_id"], passages)
        else:
            yield UserText(passages) if message["role"] == "user" else ClientText(passages)


def replay(history: Iterator[Record] | list[Record]) -> Replay:
    session = Session()
    events: list[Event] = [event for record in history for event in session.feed(record)]
    flags: list[Weakened] = []
    for event in (events := events + session.held_back()):
        if isinstance(event, Weakened):
            flags.append(event)
        elif isinstance(event, Restored):
            flags = [flag for flag in flags if flag.path != event.path]
    kinds = Counter(map(type, events))
    return Replay(
        [run for run in events if isinstance(run, TestRun)], kinds[Stall], flags, kinds[Weakened] > 0
    )


def half_of(case: Json) -> str:
    return HALVES[zlib.crc32(str(case.get("id")).encode()) % 2]


def count_history(case: Json, found: Replay) -> Counter[str]:
    counts = Counter(histories=1, runs=len(found.runs), stalled=found.stalls > 0, flagged=found.was_flagged)
    counts["narrowed"] = any(run.doubt == "narrowed" for run in found.runs)
    if case.get("passed") is not None:
        failed, stalled = not case["passed"], found.stalls > 0
        counts.update(judged=1, failed=failed, judged_stalled=stalled, failed_stalled=failed and stalled)
    return counts


def count_run(case: Json) -> str:
    call, result = (
        Call("bash", {"command": case["command"]}),
        ToolResult("", (Passage((1, 0), case["output"]),)),
    )
    run = next(iter(replay([Reply(calls=(call,)), result]).runs), None)
    if not case["is_test_run"]:
        return "no run, but taken for one" if run else "no run, and none found"
    if run is None:
        return "a run that was missed"
    if case["green"] is not None and (run.verdict == "passed") != case["green"]:
        return "a run with the wrong verdict"
    is_exact = (run.passed, run.failed) == (case["passed"], case["failed"])
    return "a run read exactly" if is_exact else "a run with the right verdict and other counts"


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.0%})" if whole else "-"


def history_table(groups: dict[tuple[str, str], Counter[str]]) -> str:
    rows = []
    for (source, half), counts in sorted(groups.items()):
        failed, judged = counts["failed"], counts["judged"]
        failed_stalled, stalled = counts["failed_stalled"], counts["judged_stalled"]
        ratio = f"{failed_stalled * judged / (stalled * failed):.2f}" if stalled and failed else "-"
        outcomes = share(failed_stalled, stalled), share(failed, judged), ratio
        stalls = share(counts["stalled"], counts["histories"])
        rows.append((source, half, counts["runs"], stalls, *outcomes, counts["flagged"], counts["narrowed"]))
    headers = (
        "source",
        "half",
        "test runs",
        "with a stall",
        "fail if stalled",
        "fail",
        "ratio",
        "flagged",
        "narrowed",
    )
    return tabulate(rows, headers, disable_numparse=True)


def cases_in(folder: Path) -> Iterator[Json]:
    for path in sorted(folder.glob("*.jsonl*")):
        with _OPENERS.get(path.suffix, open)(path, "rt", encoding="utf-8") as lines:
            yield from (json.loads(line) for line in lines if line.strip())


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=HALVES, help="Replay only this half of the whole histories.")
    parser.add_argument("--details", action="store_true", help="List each flag and each misread moment.")
    options = parser.parse_args(arguments)
    groups: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    moments: dict[str, list[bool]] = defaultdict(list)
    runs: Counter[str] = Counter()
    details = []
    for case in cases_in(options.folder):
        if "is_test_run" in case:
            runs[count_run(case)] += 1
        elif "expect" in case:
            found = replay(records(case["messages"]))
            for label, expected in case["expect"].items():
                is_found = bool(found.stalls if label == "stalled" else found.flags)
                moments[label if expected else f"not {label}"].append(is_found)
                details += [f"{case['id']}: misread as to '{label}'"] * (is_found != expected)
        elif "messages" in case and options.half in (None, half_of(case)):
            found = replay(records(case["messages"]))
            for source in (case.get("source", "unnamed"), "(all)"):
                groups[source, half_of(case)].update(count_history(case, found))
            details += [f"{case.get('id')}: {flag.path}: {'; '.join(flag.lost)}" for flag in found.flags]
    if not (groups or moments or runs):
        parser.error(f"{options.folder} holds no .jsonl file of histories, moments or runs.")
    found_rows = [(label, share(sum(found), len(found))) for label, found in sorted(moments.items())]
    tables = [
        groups and history_table(groups),
        moments and tabulate(found_rows, ("moments labelled", "a stall or a flag is found in")),
        runs and tabulate(sorted(runs.items()), ("shell results", "count")),
        options.details and "\n".join(details),
    ]
    print(*filter(None, tables), sep="\n\n")


if __name__ == "__main__":
    main()
