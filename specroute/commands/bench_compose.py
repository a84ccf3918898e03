"""`specroute bench compose`"""

import argparse
import json
from pathlib import Path

from benchmarks.compose.composing import compose
from benchmarks.suites.loading import load_suites
from plumbing.errors import SpecrouteError
from plumbing.terminal import printable
from specroute.commands.numbers import whole_number
from specroute.commands.options import add_json
from specroute.commands.suite_options import add_suites, report_skipped


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_suites(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder for the test files")
    add("--size", type=whole_number(2), default=2, metavar="N", help="single tasks in each file (default: 2)")
    add(
        "--count",
        type=whole_number(1),
        metavar="N",
        help="files to build (default: one for each single task)",
    )
    add("--seed", type=int, default=0, metavar="N", help="the same seed builds the same files (default: 0)")
    add("--raw", action="store_true", help="import the module once for each task, not once as App")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    if args.out.exists() and (not args.out.is_dir() or any(args.out.iterdir())):
        raise SpecrouteError(f"{args.out} exists and is not an empty folder; nothing is overwritten")
    suites = load_suites(args.suites)
    composed = compose(suites.tasks, args.size, args.count, args.seed, args.raw)
    composed.write(args.out)
    skipped = [*suites.skipped, *composed.skipped]
    if args.json:
        files = [str(args.out / path) for path in composed.files]
        print(json.dumps({"files": files, "skipped": skipped}, indent=2))
        return 0
    report_skipped(skipped)
    short = ", which is all that these tasks allow" if len(composed.files) < (args.count or 0) else ""
    print(printable(f"Wrote {len(composed.files):,} test files to {args.out}{short}."))
    return 0
