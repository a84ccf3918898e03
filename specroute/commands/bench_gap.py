"""`specroute bench gap`: the reasoning gap between single and combined tasks."""

import argparse
import sys

from benchmarks.report.arguments import add_outcomes
from benchmarks.report.output import add_output_arguments, show
from benchmarks.studies.gap import gap_study
from benchmarks.studies.measurements import read_measurements
from plumbing.terminal import printable
from specroute.commands.numbers import fraction
from specroute.commands.options import add_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_outcomes(parser, "--single", "outcomes of the single tasks")
    add_outcomes(parser, "--duo", "outcomes of the combined tasks")
    add_config(parser)
    parser.add_argument(
        "--max-gap",
        type=lambda text: fraction(text.removeprefix("-")),
        metavar="FRACTION",
        help="exit 1 if an entry loses more than this; 0.15 is 15 points",
    )
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> int:
    study = gap_study(read_measurements(args.single), read_measurements(args.duo), args.config)
    show(study, args)
    if args.max_gap is None:
        return 0
    gaps = {name: row["gap"] for name, row in study.to_json().items()}
    too_wide = {name: gap for name, gap in gaps.items() if gap < -args.max_gap - 1e-12}
    for name, gap in too_wide.items():
        print(f"{printable(name)} has a gap of {gap:.3f}, beyond --max-gap {args.max_gap:g}", file=sys.stderr)
    return 1 if too_wide else 0
