"""Start the router from wrong priors, let it learn from the verdicts of its own plans, and print how it does.

python -m scripts.learning_replay DATA
"""

import argparse
import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from pathlib import Path

import numpy as np
from tabulate import tabulate

from benchmarks.evaluation.evaluate import Evaluation, evaluate
from benchmarks.evaluation.pool import match_pool
from benchmarks.evaluation.recorded import NO_CALL
from classifier.features import ANY_FILE
from classifier.outcomes import read_outcomes
from router.planning.decision import choose
from router.planning.learning import Call, Experience, Lessons, Trial, learn, with_lessons
from router.planning.predictions import RoutingTask, predict
from router.settings.config import Config
from router.settings.pool import AUTO_VERIFIED

_TASKS, _ORDERS = 200, 5
_WEAK, _STRONG = "afm-3-core", "claude-sonnet-5"  # published levels of about 25% and 99%
# The priors of deepseek-v2.5, claude-3.5-sonnet, o1-mini and o1-preview.
_WRONG_PRIORS = {
    "in reverse order": ("o1-preview", "o1-mini", "claude-3.5-sonnet", "deepseek-v2.5"),
    "only the dearest is good": (_WEAK, _WEAK, _WEAK, _STRONG),
    "only the cheapest is good": (_STRONG, _WEAK, _WEAK, _WEAK),
    "all are near perfect": (_STRONG,) * 4,
}

_Plans = Mapping[int, Sequence[int]]  # by task, the columns of the entries to call


class Misinformed:
    """A router whose entries have lost their own records, and borrow those of `priors`."""

    def __init__(self, evaluation: Evaluation, priors: Sequence[str]) -> None:
        true = evaluation.pool.config
        self._tasks, self._recorded = evaluation.routing, evaluation.recorded
        self._config = Config(
            models=tuple(
                entry.model_validate(entry.model_dump() | {"name": str(column), "prior": prior})
                for column, (entry, prior) in enumerate(zip(true.models, priors, strict=True))
            ),
            lint=true.lint,
            verify=true.verify.model_copy(update={"feedback": False}),
        )
        self._expected = {
            id(self._tasks[row].features): predict(self._config, fold.classifier, self._tasks[row])
            for fold in evaluation.folds
            for row in fold.rows
        }
        unseen = RoutingTask(ANY_FILE, 0)
        self._expected[id(ANY_FILE)] = predict(self._config, evaluation.folds[0].classifier, unseen)

    def plan(self, row: int, lessons: Lessons) -> list[int]:
        task = self._tasks[row]
        predictions = with_lessons(self._config, self._expected[id(task.features)], lessons)
        return list(map(int, choose(self._config, task, predictions, AUTO_VERIFIED).plan))

    def serve(self, rows: Sequence[int], chance: random.Random) -> tuple[_Plans, Lessons]:
        """It sees only the verdicts of the calls that it makes."""
        plans: dict[int, list[int]] = {}
        trials: list[Trial] = []
        lessons: Lessons = {}
        for row in rows:
            plans[row], calls = self.plan(row, lessons), []
            for column in plans[row]:
                calls.append(Call(str(column), chance.random() < self._recorded.passed[row, column]))
                if calls[-1].passed:
                    break
            features = self._tasks[row].features
            assert features is not None
            trials.append(Trial(features, calls))
            lessons = learn(self._config, Experience(trials, {}), lambda seen: self._expected[id(seen)])
        return plans, lessons


def _offer(evaluation: Evaluation, *runs: _Plans) -> str:
    passed, cost = np.mean([_play(evaluation, plans) for plans in runs], axis=0)
    return f"{passed:.1%} for ${cost * 1000:.2f}"


def _play(evaluation: Evaluation, plans: _Plans) -> tuple[float, float]:
    table = np.full((len(evaluation.tasks), len(evaluation.recorded.names)), NO_CALL, dtype=np.int16)
    for row, plan in plans.items():
        table[row, : len(plan)] = plan
    played = evaluation.recorded.play(table)
    return played.passed[list(plans)].mean(), played.cost[list(plans)].mean()


def _rows(evaluation: Evaluation) -> Iterator[tuple[str, ...]]:
    names, everything = evaluation.recorded.names, range(len(evaluation.tasks))
    orders = [random.Random(seed).sample(everything, len(everything)) for seed in range(_ORDERS)]
    firsts, rests = [order[:_TASKS] for order in orders], [order[_TASKS:] for order in orders]

    def fixed(plan: Sequence[int], rows: Sequence[int] = everything) -> _Plans:
        return {row: plan[:1] if evaluation.routing[row].unpassable else plan for row in rows}

    def worth(plan: Sequence[int]) -> float:
        passed, cost = _play(evaluation, fixed(plan))
        return passed * evaluation.pool.config.routing.pass_value - cost

    for length in (len(names) - 1, len(names)):
        best = max(permutations(range(len(names)), length), key=worth)
        offers = (_offer(evaluation, *(fixed(best, rows) for rows in part)) for part in (firsts, rests))
        yield f"best fixed plan of {length} calls", "", *offers
    for label, priors in _WRONG_PRIORS.items():
        router = Misinformed(evaluation, priors)
        served = [router.serve(rows, random.Random(seed)) for seed, rows in enumerate(firsts)]
        later = (
            {row: router.plan(row, lessons) for row in rows}
            for rows, (_, lessons) in zip(rests, served, strict=True)
        )
        untaught = _offer(evaluation, {row: router.plan(row, {}) for row in everything})
        yield label, untaught, _offer(evaluation, *(plans for plans, _ in served)), _offer(evaluation, *later)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the outcome files")
    data = parser.parse_args().data
    for suite in ("duo", "single"):
        tasks = read_outcomes([data / f"webapp1k-{suite}.jsonl.gz"])
        evaluation = evaluate(tasks, match_pool(tasks, Path("examples/pools/webapp1k.toml")))
        headers = suite, "without learning", f"the first {_TASKS} tasks", "the rest"
        print(tabulate(_rows(evaluation), headers, tablefmt="github"), end="\n\n")


if __name__ == "__main__":
    main()
