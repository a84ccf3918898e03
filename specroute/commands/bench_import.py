"""`specroute bench import`: join a WebApp1K checkout with the leaderboard's results."""

import argparse
import json
import sys
from pathlib import Path

from benchmarks.leaderboard import join_leaderboard
from benchmarks.report.arguments import output_file, refuse_to_overwrite
from benchmarks.report.cells import counted
from classifier.outcomes import write_outcomes
from plumbing.errors import SpecrouteError
from plumbing.terminal import printable
from specroute.commands.options import add_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkout", type=Path, help="a clone of github.com/onekq/WebApp1k")
    parser.add_argument(
        "results",
        type=Path,
        nargs="+",
        metavar="CSV",
        help="the leaderboard's results.csv or results_duo.csv",
    )
    parser.add_argument(
        "--out", type=output_file, required=True, metavar="FILE", help="the outcomes: .jsonl or .jsonl.gz"
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    refuse_to_overwrite([args.out], args.results)
    if {".csv", ".tsv"} & {suffix.casefold() for suffix in args.out.suffixes[-2:]}:
        raise SpecrouteError(f"--out {args.out}: the outcomes are JSON Lines, so name a .jsonl or .jsonl.gz")
    joined = join_leaderboard(args.checkout, args.results)
    write_outcomes(joined.tasks, args.out)
    models = sorted({model for task in joined.tasks for model in task.outcomes})
    if args.json:
        report = {"out": str(args.out), "tasks": len(joined.tasks), "models": models}
        print(json.dumps(report | {"unmatched": joined.unmatched}, indent=2))
        return 0
    written = f"{counted(len(joined.tasks), 'task')} of {counted(len(models), 'model')}"
    print(f"Wrote {written} to {printable(str(args.out))}.")
    if joined.unmatched:
        print(
            f"warning: left out {counted(len(joined.unmatched), 'problem')} that the checkout lacks, such as "
            + printable(joined.unmatched[0]),
            file=sys.stderr,
        )
    return 0
