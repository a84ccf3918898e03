"""`specroute bench report`: pass@k, error types and prompt variants of a run."""

import argparse

from benchmarks.report.arguments import add_record_files, record_files
from benchmarks.report.output import add_output_arguments, show
from benchmarks.studies.measurements import load_study
from benchmarks.studies.run_report import run_report
from specroute.commands.numbers import dollars, whole_number
from specroute.commands.options import add_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_record_files(parser)
    add_config(parser)
    parser.add_argument(
        "--k",
        type=whole_number(1),
        action="append",
        default=[],
        help="report the chance that one of K answers passes; repeat it for more (default: 1, 2, 5…)",
    )
    parser.add_argument(
        "--budget",
        type=dollars,
        metavar="USD",
        help="compare the entries at this cost for each task (default: one call of the dearest entry)",
    )
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> int:
    measured, pool = load_study(record_files(args), args.config)
    show(run_report(measured, pool, args.k, args.budget), args)
    return 0
