import argparse
import json
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import datetime
from typing import Any

from plumbing.terminal import printable
from router.ledger.baseline import baseline_entry
from router.ledger.episodes import episodes_since
from router.ledger.history import decisions_where
from router.ledger.migrations import open_ledger
from router.ledger.spend import SECONDS_PER_DAY
from router.ledger.summary import summarize
from router.ledger.tasks import RecordedTask, entry_uses, latest_tasks
from router.ledger.wording import counted, dollars, weakened_words
from router.settings.config import load_config
from router.settings.pool import Entry
from specroute.commands.decision_text import print_sections, table
from specroute.commands.numbers import positive
from specroute.commands.options import add_config, add_json

_RECENT_TASKS = 10
_SHORT_ID = 8
_LONGEST_PATH = 40
_OUTCOMES = {
    None: "no test run",
    "red": "failing",
    "green": "passing",
    "weakened": "passing, weakened",
    "stale": "not confirmed",
}
_SAVINGS_METHOD = (
    "Savings are estimates: the same tokens at that entry's prices, with a prompt cache that no move loses.\n"
    "It would have taken other steps, and passed more or less often. A request that names an entry, and a\n"
    "client's side request, count at what they cost."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--days", type=positive, metavar="N", help="only the last N days (default: everything)"
    )
    parser.add_argument(
        "--baseline",
        metavar="ENTRY",
        help="the entry to compare the spend with (default: the one that starts an ordinary task)",
    )
    add_config(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    config = load_config(args.config, uses=["ledger"])
    since = time.time() - args.days * SECONDS_PER_DAY if args.days else 0.0
    period = "d.time >= ?", since
    with closing(open_ledger(config.ledger, create=False)) as database:
        called = [(use.entry, use.model) for use in entry_uses(database, *period)]
        baseline = config.entry(args.baseline) if args.baseline else baseline_entry(config, called)
        summary = summarize(decisions_where(database, *period), baseline, episodes_since(database, since))
        tasks = latest_tasks(database, "t.time >= ?", since, limit=_RECENT_TASKS)
    total = summary["total"]
    if args.json:
        print(json.dumps(summary | {"recent_tasks": [task.to_json() for task in tasks]}, indent=2))
    elif not total["count"]:
        print("No decisions were recorded in this period.")
    else:
        savings = summary["estimated_savings"].get(baseline.name)
        print_sections(
            f"{counted(total['count'], 'decision')}, {total['rejected']} rejected, "
            f"${total['cost_usd']:.4f} spent",
            _savings_text(baseline, savings) if savings else "",
            _tasks_text(tasks) if tasks else "",
            _tallies_text(("policy", "decisions"), summary["policies"]),
            _tallies_text(("entry", "calls"), summary["entries"]),
            _episodes_text(summary["episodes"]),
            table(("finding", "decisions"), summary["findings"].items()) if summary["findings"] else "",
            _SAVINGS_METHOD if savings else "",
        )
    return 0


def _savings_text(baseline: Entry, savings: Mapping[str, float]) -> str:
    saved = round(savings["saved_usd"], 4)
    result = (
        f"saved {dollars(saved)}"
        if saved > 0
        else f"cost {dollars(-saved)} more"
        if saved
        else "saved nothing"
    )
    alone = f"On {baseline.name} alone, this would have cost about {dollars(savings['alone_usd'])}"
    return f"{alone}, so routing {result}."


def _tasks_text(tasks: Sequence[RecordedTask]) -> str:
    rows = [
        (
            _short_id(task),
            datetime.fromtimestamp(task.started).strftime("%m-%d %H:%M"),
            _short_path(task.test_file or ""),
            _OUTCOMES[task.tests],
            ", ".join(f"{move.direction} to {move.target}" for move in task.moves) or "none",
            dollars(task.cost_usd),
        )
        for task in tasks
    ]
    weakened = [
        printable(f"In {_short_id(task)}, the agent weakened {weakened_words(file)}.")
        for task in tasks
        for file in task.weakened
    ]
    listing = table(("task", "began", "test file", "tests", "moves", "cost"), rows)
    return "\n".join([listing, *weakened, f"`specroute explain {_short_id(tasks[0])}` tells a task's story."])


def _short_id(task: RecordedTask) -> str:
    return task.first_decision[:_SHORT_ID] if task.first_decision else task.id


def _short_path(path: str) -> str:
    return path if len(path) <= _LONGEST_PATH else f"...{path[3 - _LONGEST_PATH :]}"


def _tallies_text(headings: tuple[str, str], tallies: Mapping[str, Mapping[str, Any]]) -> str:
    rows = [
        (
            name,
            tally["count"],
            tally["passed"],
            tally["failed"],
            _share(tally["pass_rate"]),
            tally["errors"],
            f"${tally['cost_usd']:.4f}",
        )
        for name, tally in tallies.items()
    ]
    return table((*headings, "passed", "failed", "pass rate", "errors", "spend"), rows) if rows else ""


def _episodes_text(agents: Mapping[str, Any]) -> str:
    if not agents["count"]:
        return ""
    counts = ("count", "green", "stalled", "handed_down", "open")
    rows = [
        (
            rung["rung"],
            rung["entry"],
            *(rung[name] for name in counts),
            _share(rung["green_share"]),
            f"${rung['cost_usd']:.4f}",
        )
        for rung in agents["rungs"]
    ]
    lines = [
        table(
            (
                "rung",
                "entry",
                "episodes",
                *(name.replace("_", " ") for name in counts[1:]),
                "went green",
                "spend",
            ),
            rows,
        ),
        f"Agents' tasks: {agents['tasks']}, for ${agents['cost_usd']:.4f}.",
    ]
    if weakened := agents["tasks_with_weakened_tests"]:
        lines.append(f"In {weakened} of them the agent weakened a test.")
    return "\n".join(lines)


def _share(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"
