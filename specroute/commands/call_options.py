"""Options of the commands that make many paid calls."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict

from benchmarks.cost_estimate import estimate, estimate_table
from benchmarks.paid_calls import Call, CallSettings
from classifier.run_log import SampleKey
from plumbing.errors import SpecrouteError
from plumbing.terminal import printable
from router.errors import UnknownModelError
from router.settings.config import Config
from router.settings.pool import Entry, require_prices
from specroute.commands.numbers import dollars, positive, whole_number


def add_call_options(parser: argparse.ArgumentParser) -> None:
    usual = CallSettings()
    add = parser.add_argument_group("calls").add_argument
    add("--models", nargs="+", metavar="ENTRY", help="pool entries to measure (default: all)")
    add("--dry-run", action="store_true", help="show the estimated cost and call nothing")
    add(
        "--budget",
        type=dollars,
        default=usual.budget_usd,
        metavar="USD",
        help="the most to spend, earlier runs of the same log included (default: %(default)g)",
    )
    add(
        "--max-tokens",
        type=whole_number(1),
        default=usual.max_tokens,
        metavar="N",
        help="the longest answer, reasoning included (default: %(default)s)",
    )
    add(
        "--concurrency",
        type=whole_number(1),
        default=usual.concurrency,
        metavar="N",
        help="calls under way at once, for each entry (default: %(default)s)",
    )
    add("--requests-per-minute", type=positive, metavar="N", help="limit for each entry")
    add("--tokens-per-minute", type=positive, metavar="N", help="limit for each entry, by estimated tokens")
    add(
        "--retries",
        type=whole_number(0),
        default=usual.retries,
        metavar="N",
        help="further tries after a timeout, a 429 or a 5xx (default: %(default)s)",
    )


def call_settings(args: argparse.Namespace, temperature: float | None = None) -> CallSettings:
    return CallSettings(
        budget_usd=args.budget,
        max_tokens=args.max_tokens,
        temperature=temperature,
        concurrency=args.concurrency,
        requests_per_minute=args.requests_per_minute,
        tokens_per_minute=args.tokens_per_minute,
        retries=args.retries,
    )


def chosen_entries(args: argparse.Namespace, config: Config) -> list[Entry]:
    try:
        entries = [config.entry(name) for name in args.models] if args.models else config.models
    except UnknownModelError:  # its advice names the policies, which cannot be measured
        pool = ", ".join(entry.name for entry in config.models)
        raise SpecrouteError(
            f"--models {' '.join(args.models)}: choose among the pool's entries, {pool}"
        ) from None
    require_prices(entries)
    return list({entry.name: entry for entry in entries}.values())


def show_estimate(
    calls: Sequence[Call[SampleKey]], spent_usd: float, args: argparse.Namespace, notes: Sequence[str]
) -> None:
    """The estimate is the result of a dry run, and otherwise goes to stderr."""
    estimates = estimate(calls)
    if args.dry_run and args.json:
        by_entry = {name: asdict(each) for name, each in estimates.items()}
        print(json.dumps({"estimate": by_entry, "spent_usd": spent_usd}, indent=2))
        return
    lines = [
        estimate_table(estimates),
        f"Budget: ${args.budget:g}, of which {printable(str(args.out))} has used ${spent_usd:.4f}.",
        *notes,
    ]
    if spent_usd + sum(each.cost_usd or 0 for each in estimates.values()) > args.budget:
        lines.append("The estimate is over the budget, so expect the run to stop early.")
    print(*lines, sep="\n", file=sys.stdout if args.dry_run else sys.stderr, flush=True)
