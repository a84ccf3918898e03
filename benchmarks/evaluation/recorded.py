"""Recorded outcomes as arrays, and what a plan of calls would have got from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchmarks.evaluation.pool import Pool
from benchmarks.statistics import Floats
from classifier.tasks import Task

Plans = NDArray[np.int16]
"""For each task, the columns of the entries to call in order, padded with NO_CALL."""
NO_CALL = -1


@dataclass(frozen=True)
class Played:
    """A policy's result on each task. NaN marks a task on which its entry did not run."""

    passed: Floats
    cost: Floats

    @property
    def pass_rate(self) -> float:
        return float(np.nanmean(self.passed))

    @property
    def mean_cost(self) -> float:
        return float(np.nanmean(self.cost))


@dataclass(frozen=True)
class Recorded:
    """A row for each task and a column for each entry, with NaN where the entry did not run."""

    names: Sequence[str]
    passed: Floats
    cost: Floats

    @property
    def ran(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.passed)

    def always(self, column: int) -> Played:
        return Played(self.passed[:, column], self.cost[:, column])

    def play(self, plans: Plans) -> Played:
        """Stop at the first pass. A share of passes is the chance that one new sample passes."""
        rows = np.arange(len(plans))
        unsolved, cost = np.ones(len(plans)), np.zeros(len(plans))
        for columns in plans.T:
            called = columns != NO_CALL
            cost += unsolved * np.where(called, self.cost[rows, columns], 0)
            unsolved *= 1 - np.where(called, self.passed[rows, columns], 0)
        return Played(1 - unsolved, cost)


def tabulate_outcomes(pool: Pool, tasks: Sequence[Task], input_tokens: Sequence[float]) -> Recorded:
    passed = np.full((len(tasks), len(pool.names)), np.nan)
    cost = passed.copy()
    for row, (task, tokens) in enumerate(zip(tasks, input_tokens, strict=True)):
        outcomes = pool.outcomes(task)
        for column, entry in enumerate(pool.config.models):
            if outcome := outcomes.get(entry.name):
                passed[row, column], cost[row, column] = outcome.passed, pool.cost(entry, outcome, tokens)
    return Recorded(pool.names, passed, cost)
