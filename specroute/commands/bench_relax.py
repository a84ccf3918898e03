"""`specroute bench relax`"""

import argparse
from pathlib import Path

from benchmarks.report.arguments import refuse_to_overwrite
from benchmarks.report.output import add_output_arguments, show
from benchmarks.studies.relaxed.relaxing import retry_failures, with_passable_files
from benchmarks.studies.relaxed.study import relaxed_study
from classifier.run_log import read_run_log
from router.settings.config import load_config
from specroute.commands.options import add_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", type=Path, nargs="+", metavar="LOG", help="a run log of `bench run`")
    add_config(parser)
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> int:
    refuse_to_overwrite([args.html], [*args.logs, args.config])
    config = load_config(args.config, uses=["verify"])
    logs = {path.resolve(): path for path in args.logs}.values()
    samples = [sample for path in logs for sample in read_run_log(path).samples]
    pairs = with_passable_files(samples)
    retrials = retry_failures(pairs, config.verify)
    show(relaxed_study([sample for sample, _ in pairs], retrials, len(samples) - len(pairs)), args)
    return 2 if any(retrial.error for retrial in retrials) else 0
