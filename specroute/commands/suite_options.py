"""What the commands that read suites share."""

import argparse
import sys
from collections.abc import Sequence

from plumbing.terminal import printable

_SHOWN = 10


def add_suites(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "suites",
        nargs="+",
        metavar="SUITE",
        help="`starter`, a harvest, a WebApp1K checkout or a part of one, or any folder of test files",
    )


def first_few(lines: Sequence[str]) -> list[str]:
    return [*lines[:_SHOWN], *([f"and {len(lines) - _SHOWN:,} more"] if len(lines) > _SHOWN else [])]


def report_skipped(reasons: Sequence[str]) -> None:
    for line in first_few([f"skipped {reason}" for reason in reasons]):
        print(printable(line), file=sys.stderr)
