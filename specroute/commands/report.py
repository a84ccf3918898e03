import argparse
import json
import time
from collections.abc import Mapping
from typing import Any

from router.ledger.agent_summary import summarize_agents
from router.ledger.episodes import read_episodes
from router.ledger.history import read_decisions
from router.ledger.spend import SECONDS_PER_DAY
from router.ledger.summary import summarize
from router.settings.config import load_config
from specroute.commands.decision_text import print_sections, table
from specroute.commands.numbers import positive
from specroute.commands.options import add_config, add_json

_SAVINGS_METHOD = (
    "Savings are estimates: each request's recorded tokens at the entry's prices today, in one call.\n"
    "Another model would have written answers of another length, and passed more or less often."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--days", type=positive, metavar="N", help="only the last N days (default: everything)"
    )
    add_config(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    config = load_config(args.config, uses=["ledger"])
    since = time.time() - args.days * SECONDS_PER_DAY if args.days else 0.0
    summary = summarize(read_decisions(config.ledger, since), config.models)
    episodes = read_episodes(config.ledger, since)
    summary["episodes"] = summarize_agents(
        episodes, read_decisions(config.ledger, since), config.default_entry
    )
    total = summary["total"]
    if args.json:
        print(json.dumps(summary, indent=2))
    elif not total["count"]:
        print("No decisions were recorded in this period.")
    else:
        savings = [
            (name, f"${figures['alone_usd']:.4f}", f"{figures['saved_usd']:+.4f}")
            for name, figures in summary["estimated_savings"].items()
        ]
        print_sections(
            f"{total['count']} decisions, {total['rejected']} rejected, ${total['cost_usd']:.4f} spent",
            _tallies_text(("policy", "decisions"), summary["policies"]),
            _tallies_text(("entry", "calls"), summary["entries"]),
            _episodes_text(summary["episodes"]),
            table(("finding", "decisions"), summary["findings"].items()) if summary["findings"] else "",
            table(("if all had gone to", "cost", "saved, USD"), savings) if savings else "",
            _SAVINGS_METHOD if savings else "",
        )
    return 0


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
    counts = ("count", "green", "stalled", "open")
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
        table(("rung", "entry", "episodes", *counts[1:], "went green", "spend"), rows),
        f"Agents' tasks: {agents['tasks']}, for ${agents['cost_usd']:.4f}.",
    ]
    if (estimate := agents["estimated_default_usd"]) is not None:
        lines[-1] += f" An estimate for the same tokens on {agents['default_entry']}: ${estimate:.4f}."
    if weakened := agents["tasks_with_weakened_tests"]:
        lines.append(f"In {weakened} of them the agent weakened a test.")
    return "\n".join(lines)


def _share(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"
