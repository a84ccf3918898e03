"""`specroute bench import`: join a WebApp1K checkout with the leaderboard's results."""

import argparse
import json
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks.leaderboard import join_leaderboard
from benchmarks.report.arguments import output_file, refuse_to_overwrite
from benchmarks.report.cells import counted
from classifier.outcomes import read_outcomes, write_outcomes
from classifier.tasks import Task
from plumbing.errors import SpecrouteError
from plumbing.files import require_replaceable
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
    require_replaceable(args.out, partial(_is_import_of, joined.tasks), "an earlier import of these tasks")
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


def _is_import_of(tasks: Sequence[Task], path: Path) -> bool:
    """Whether replacing the file loses no outcome, as it would those of the user's own runs."""
    models = {task.task_id: task.outcomes.keys() for task in tasks}
    try:
        return all(task.outcomes.keys() <= models.get(task.task_id, set()) for task in read_outcomes(path))
    except SpecrouteError:
        return False
