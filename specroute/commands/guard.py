"""`specroute guard`: say whether a change weakened the tests."""

import argparse
import gc
import sys

from guard.git_change import Repository
from guard.reports import FORMATS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "It compares the working tree, untracked files included, with the last commit, and runs none of the "
        "project's code. It exits with 1 if it finds an error. Notes are for a reviewer, and do not fail it."
    )
    parser.add_argument(
        "--base",
        default="HEAD",
        metavar="REV",
        help="compare with the commit where this branch left REV, such as origin/main",
    )
    parser.add_argument(
        "--staged", action="store_true", help="check what is staged, and not the working tree"
    )
    parser.add_argument("--json", action="store_true", help="the same as --format json")
    parser.add_argument(
        "--format", choices=FORMATS, default="text", help="how to print the findings (default: text)"
    )


def run(args: argparse.Namespace) -> int:
    gc.set_threshold(100_000)  # Collections are a tenth of a short run.
    findings = Repository.at(".").change(args.base, args.staged).findings()
    sys.stdout.write(FORMATS["json" if args.json else args.format](findings))
    return int(any(finding.severity == "error" for finding in findings))
