"""Choose the router's two constants of caution in nested folds by category, and judge them outside.

python -m scripts.tune_routing DATA
"""

import argparse
from collections.abc import Sequence
from itertools import combinations, product
from pathlib import Path
from unittest.mock import patch

import numpy as np
from tabulate import tabulate

from benchmarks.evaluation.folds import cross_validate
from benchmarks.evaluation.pool import match_pool
from benchmarks.evaluation.preparing import examples_of, routing_tasks
from benchmarks.evaluation.recorded import tabulate_outcomes
from benchmarks.statistics import Floats
from classifier.model import Classifier
from classifier.outcomes import read_outcomes
from router.planning import decision, planner, predictions
from router.settings.pool import AUTO, AUTO_VERIFIED

_GRID = list(product((0.0, 0.1, 0.2, 0.3, 0.4), (0.2, 0.4, 0.5, 0.6, 0.7, 0.8)))
_MEASURES = ("auto", "auto $", "verified", "verified $", "predicted", "predicted $", "single", "single $")


class Suites:
    """WebApp1K's single and duo tasks together, as the shipped weights see them."""

    def __init__(self, data: Path) -> None:
        tasks = read_outcomes([data / f"webapp1k-{suite}.jsonl.gz" for suite in ("single", "duo")])
        pool = match_pool(tasks, Path("examples/pools/webapp1k.toml"))
        self.config = pool.config
        self.routing = routing_tasks(tasks, pool.config.lint, jobs=1)
        self.examples = examples_of(tasks, self.routing)
        self.recorded = tabulate_outcomes(pool, tasks, [task.input_tokens for task in self.routing])
        self.groups = np.array([task.group for task in tasks])
        self.duo = np.array([task.task_id.startswith("duo/") for task in tasks])

    def folds(self, rows: Sequence[int]) -> dict[int, Classifier]:
        """For each row, a classifier trained on those of the rows that are in other categories."""
        folds = cross_validate([self.examples[row] for row in rows], (), None, jobs=1)
        return {rows[place]: fold.classifier for fold in folds for place in fold.rows}

    def play(self, judges: dict[int, Classifier], noise: float, hopeless: float) -> Floats:
        """For each task: the pass and cost of `auto`, of `auto-verified`, and of its own prediction."""
        results = np.zeros((len(self.examples), 6))
        with patch.object(predictions, "NOISE", noise), patch.object(decision, "AT_WORST_HOPELESS", hopeless):
            for row, classifier in judges.items():
                chances = predictions.predict(self.config, classifier, self.routing[row])
                one, plan = (
                    decision.choose(self.config, self.routing[row], chances, policy)
                    for policy in (AUTO, AUTO_VERIFIED)
                )
                expected = plan.expectation or (np.nan, np.nan)
                results[row] = (*self._replay(row, one.plan), *self._replay(row, plan.plan), *expected)
        return results

    def _replay(self, row: int, plan: Sequence[str]) -> tuple[float, float]:
        columns = [self.recorded.names.index(name) for name in plan]
        unsolved = np.cumprod([1, *(1 - self.recorded.passed[row, columns])])
        return 1 - unsolved[-1], unsolved[:-1] @ self.recorded.cost[row, columns]

    def aims_met(self, results: Floats, groups: Sequence[str]) -> float:
        """Over every pair of these categories, how many of the defaults' aims hold on average."""
        claude, o1 = (self.recorded.names.index(name) for name in ("claude-3.5-sonnet", "o1-preview"))
        passed, cost, met = self.recorded.passed, self.recorded.cost, []
        for pair in combinations(groups, 2):
            duo, single = np.isin(self.groups, pair) & self.duo, np.isin(self.groups, pair) & ~self.duo
            auto, auto_cost, verified, verified_cost, *_ = results[duo].mean(axis=0)
            met += [
                auto >= passed[duo, claude].mean() - 0.01 and auto_cost <= 1.3 * cost[duo, claude].mean(),
                verified >= passed[duo, claude].mean() + 0.06
                and verified_cost <= 2 * cost[duo, claude].mean(),
                results[single, 2].mean() >= passed[single, o1].mean()
                and results[single, 3].mean() <= cost[single, o1].mean() / 10,
            ]
        return float(np.mean(met))

    def means(self, results: Floats, rows: Sequence[int]) -> list[float]:
        duo, single = (results[[row for row in rows if self.duo[row] == kind]] for kind in (True, False))
        return list(np.append(duo.mean(axis=0), single.mean(axis=0)[2:4]) * np.tile([100, 1000], 4))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the outcome files")
    suites = Suites(parser.parse_args().data)
    everything = range(len(suites.examples))
    outer = suites.folds(everything)
    nested = np.zeros((len(everything), 6))
    rows: list[list[object]] = []
    for classifier in {id(each): each for each in outer.values()}.values():
        held = {row: classifier for row in everything if outer[row] is classifier}
        inner = suites.folds([row for row in everything if row not in held])
        groups = sorted(set(suites.groups[list(inner)]))
        best = max(_GRID, key=lambda point: suites.aims_met(suites.play(inner, *point), groups))
        nested += suites.play(held, *best)
        rows.append([f"fold {len(rows) + 1}", *best, *suites.means(nested, list(held))])
    rows.append(["all folds", None, None, *suites.means(nested, everything)])
    shipped = predictions.NOISE, planner.AT_WORST_HOPELESS
    rows.append(["as shipped", *shipped, *suites.means(suites.play(outer, *shipped), everything)])
    print(tabulate(rows, ("", "noise", "hopeless", *_MEASURES), tablefmt="github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
