"""A progress bar for long jobs, on stderr."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")

_SECONDS_BETWEEN_LOGGED_BARS = 30


def progress_bar(items: Iterable[Item], total: int, doing: str, unit: str) -> "tqdm[Item]":
    """A job of hours is often watched through a log file, where the bar is drawn seldom but still drawn."""
    pause = 0.1 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOGGED_BARS
    return tqdm(items, total=total, desc=doing, unit=unit, mininterval=pause, maxinterval=pause, miniters=1)
