"""Cross-validation by group: each task is judged by a classifier that saw nothing of its group."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import joblib

from benchmarks.evaluation.parallel import progress
from classifier.errors import TrainingError
from classifier.examples import Example
from classifier.model import Classifier, ModelRef
from classifier.training import train

FOLDS = 5
_EXAMPLES_AT_ONCE = 100_000  # every training that runs at the same time holds its own matrices


@dataclass(frozen=True)
class Fold:
    classifier: Classifier
    rows: Sequence[int]  # the tasks that it judges


def split_by_group(groups: Sequence[str]) -> list[list[int]]:
    """Deal whole groups, largest first, into folds of about equal size. The rows' order plays no part."""
    members: dict[str, list[int]] = defaultdict(list)
    for row, group in enumerate(groups):
        members[group].append(row)
    if len(members) < 2:
        raise TrainingError("cross-validation needs at least two different tasks; or give --classifier")
    folds: list[list[int]] = [[] for _ in range(min(FOLDS, len(members)))]
    sizes = [(0, number) for number in range(len(folds))]
    for group in sorted(members, key=lambda group: (-len(members[group]), group)):
        size, number = sizes[0]
        folds[number] += members[group]
        heapq.heapreplace(sizes, (size + len(members[group]), number))
    return folds


def cross_validate(
    examples: Sequence[Example], models: Sequence[ModelRef], base: Classifier | None, jobs: int
) -> list[Fold]:
    splits = split_by_group([example.group for example in examples])
    # Threads share the examples, and the fitting runs in numpy, outside the interpreter's lock.
    threads = max(1, min(jobs, _EXAMPLES_AT_ONCE // len(examples)))
    parallel = joblib.Parallel(n_jobs=threads, prefer="threads", return_as="generator")
    folds = []
    with progress("Training", len(splits), "fold") as bar:
        for fold in parallel(joblib.delayed(_train_without)(rows, examples, models, base) for rows in splits):
            folds.append(fold)
            bar.update()
    return folds


def _train_without(
    rows: Sequence[int], examples: Sequence[Example], models: Sequence[ModelRef], base: Classifier | None
) -> Fold:
    held_out = set(rows)
    others = [example for row, example in enumerate(examples) if row not in held_out]
    return Fold(train(others, models, base), rows)
