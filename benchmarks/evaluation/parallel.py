"""Spread work on many tasks over processes, with a progress bar."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Never, TypeVar

import joblib
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")

_CHUNK = 250
MIN_TASKS_FOR_PROCESSES = 3000  # fewer tasks are done before the processes have started


def default_jobs() -> int:
    # Each process loads its own parser and vocabulary, so memory would grow with the machine.
    return min(int(joblib.cpu_count()), 4)


def progress(description: str, total: int, unit: str) -> "tqdm[Never]":
    """A bar on a terminal, which a quick run never shows."""
    return tqdm(total=total, desc=description, unit=unit, delay=0.5, leave=False, disable=None)


def chunks(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK))


def map_chunks(
    function: Callable[..., Result],
    calls: Iterable[tuple[object, ...]],
    total: int,
    description: str,
    jobs: int,
) -> Iterator[Result]:
    """Call `function` with each tuple of arguments, in order. The first argument is a chunk of tasks."""
    parallel = joblib.Parallel(n_jobs=jobs if total >= MIN_TASKS_FOR_PROCESSES else 1, return_as="generator")
    with progress(description, total, "task") as bar:
        for size, result in parallel(joblib.delayed(_counted)(function, *call) for call in calls):
            bar.update(size)
            yield result


def _counted(function: Callable[..., Result], chunk: Sequence[object], *more: object) -> tuple[int, Result]:
    return len(chunk), function(chunk, *more)
