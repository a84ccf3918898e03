"""Compare model families and features by grouped cross-validation.

python -m scripts.model_comparison OUTCOMES…
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from benchmarks.evaluation.folds import split_by_group
from benchmarks.evaluation.parallel import progress
from benchmarks.evaluation.prediction_scores import auc, pair_scores
from benchmarks.evaluation.preparing import examples_of, routing_tasks
from benchmarks.report.cells import Cell
from benchmarks.report.output import add_output_arguments, show
from benchmarks.report.study import Column, Study, Table
from benchmarks.statistics import Floats, bootstrap
from classifier.examples import Example
from classifier.fitting.design import Indices, value_table
from classifier.model import ModelRef
from classifier.outcomes import Task, read_outcomes
from classifier.training import train
from plumbing.errors import SpecrouteError
from plumbing.terminal import printable
from router.settings.config import LintSettings

_PLAIN_COUNTS = ("tests", "endpoints", "tokens", "expectations", "user_events", "mock_depth", "unpassable")
_PLAIN_FAMILIES = ("queries_by", "finding:")
_COLUMNS = (
    Column("candidate", "candidate"),
    Column("auc", "mean AUC", "number"),
    Column("apgr", "APGR", "number"),
    Column("brier", "Brier", "number"),
    Column("behind_best", "Brier above the best, × 100", "points"),
    Column("within_noise", "within noise"),
)


@dataclass(frozen=True)
class OutcomeSet:
    """The tasks that every model ran, so that all candidates can be fitted alike."""

    models: Sequence[str]
    prompts: Sequence[str]
    examples: Sequence[Example]
    passed: Floats
    names: Sequence[str]
    values: Floats

    @classmethod
    def of(cls, tasks: Sequence[Task]) -> "OutcomeSet":
        models = sorted({model for task in tasks for model in task.outcomes})
        tasks = [task for task in tasks if len(task.outcomes) == len(models)]
        if not tasks:
            raise SpecrouteError("the comparison needs tasks that every model ran")
        examples = examples_of(tasks, routing_tasks(tasks, LintSettings(), jobs=1))
        passed = np.array([[task.outcomes[model].passed for model in models] for task in tasks])
        names, table = value_table([example.features for example in examples])
        return cls(models, [task.prompt for task in tasks], examples, passed, names, np.log1p(table))


Candidate = Callable[[OutcomeSet, Indices, Indices], Floats]
"""Fit on the first rows, and return each model's chance on the second."""


def _logistic_per_model(known: Any, passed: Floats, asked: Any, inverse_penalty: float) -> Floats:
    """A share of passes enters as a pass and a failure, weighted."""
    twice = sparse.vstack([known, known]) if sparse.issparse(known) else np.vstack([known, known])
    labels = np.repeat([1, 0], len(passed))
    # Scaling the weights sets the penalty in every scikit-learn: 1.10 deprecates C, and 1.9 has no alpha.
    weights = inverse_penalty * (np.vstack([passed, 1 - passed]) + 1e-6)
    fitted = (LogisticRegression(max_iter=500).fit(twice, labels, column) for column in weights.T)
    return np.column_stack([model.predict_proba(asked)[:, 1] for model in fitted])


def _pass_rates(data: OutcomeSet, known: Indices, asked: Indices) -> Floats:
    return np.tile(data.passed[known].mean(axis=0), (len(asked), 1))


def _words(data: OutcomeSet, known: Indices, asked: Indices) -> Floats:
    words = TfidfVectorizer(sublinear_tf=True)
    matrix = words.fit_transform([data.prompts[row] for row in known])
    return _logistic_per_model(
        matrix, data.passed[known], words.transform([data.prompts[row] for row in asked]), 1
    )


def _counts(data: OutcomeSet, known: Indices, asked: Indices, plain: bool) -> Floats:
    chosen = [not plain or name in _PLAIN_COUNTS or name.startswith(_PLAIN_FAMILIES) for name in data.names]
    values = data.values[:, chosen]
    values = StandardScaler().fit(values[known]).transform(values)
    return _logistic_per_model(values[known], data.passed[known], values[asked], 0.1)


def _shared_ease(data: OutcomeSet, known: Indices, asked: Indices) -> Floats:
    classifier = train([data.examples[row] for row in known])
    models = [ModelRef(model) for model in data.models]
    predictions = (classifier.predict(data.examples[row].features, models) for row in asked)
    return np.array([[chances[model].p_pass for model in data.models] for chances in predictions])


def _forest(data: OutcomeSet, known: Indices, asked: Indices) -> Floats:
    forest = ExtraTreesRegressor(100, min_samples_leaf=5, max_features=0.3, random_state=0)
    chances = forest.fit(data.values[known], np.squeeze(data.passed[known])).predict(data.values[asked])
    return np.reshape(chances, (len(asked), -1))


def _boosting(data: OutcomeSet, known: Indices, asked: Indices) -> Floats:
    trees = HistGradientBoostingRegressor(max_iter=60, learning_rate=0.08, max_depth=3, early_stopping=False)
    chances = [
        trees.fit(data.values[known], shares).predict(data.values[asked]) for shares in data.passed[known].T
    ]
    return np.asarray(np.column_stack(chances).clip(0, 1))


CANDIDATES: dict[str, Candidate] = {
    "each model's pass rate": _pass_rates,
    "logistic per model, plain counts and findings": partial(_counts, plain=True),
    "logistic per model, TF-IDF": _words,
    "logistic per model, all counts": partial(_counts, plain=False),
    "shared ease (shipped)": _shared_ease,
    "extra trees, all counts": _forest,
    "boosted trees per model, all counts": _boosting,
}


def _held_out_chances(data: OutcomeSet, candidate: Candidate) -> Floats:
    chances = np.empty_like(data.passed)
    for rows in split_by_group([example.group for example in data.examples]):
        asked = np.array(rows)
        chances[asked] = candidate(data, np.setdiff1d(np.arange(len(chances)), asked), asked)
    return chances


def _apgr(data: OutcomeSet, chances: Floats) -> float | None:
    if len(data.models) != 2:
        return None
    weak, strong = np.argsort(data.passed.mean(axis=0))
    scores = pair_scores(chances[:, strong] - chances[:, weak], data.passed[:, strong] - data.passed[:, weak])
    return scores.apgr.value if scores else None


def compare_candidates(data: OutcomeSet) -> list[dict[str, Cell]]:
    """Whole groups are resampled for the intervals, since a group's tasks are not independent."""
    chances = {}
    with progress("Comparing", len(CANDIDATES), "candidate") as bar:
        for name, candidate in CANDIDATES.items():
            chances[name] = _held_out_chances(data, candidate)
            bar.update()
    groups = np.unique([example.group for example in data.examples], return_inverse=True)[1]
    errors = {
        name: np.bincount(groups, (data.passed * (1 - p) ** 2 + (1 - data.passed) * p**2).mean(axis=1))
        for name, p in chances.items()
    }
    best = min(errors.values(), key=np.sum)
    rows: list[dict[str, Cell]] = []
    for name, p in chances.items():
        areas = [area.value for area in map(auc, p.T, data.passed.T) if area]
        behind = bootstrap(lambda excess, size: excess / size, errors[name] - best, np.bincount(groups))
        rows.append(
            {
                "candidate": name,
                "auc": float(np.mean(areas)) if areas else None,
                "apgr": _apgr(data, p),
                "brier": float(errors[name].sum() / len(groups)),
                "behind_best": behind,
                "within_noise": "yes" if behind and behind.low <= 0 else "no",
            }
        )
    return rows


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Compare model families by grouped cross-validation.")
    parser.add_argument("outcomes", nargs="+", type=Path, help="each file is compared on its own")
    add_output_arguments(parser)
    args = parser.parse_args(argv)
    try:
        tables = [
            Table(path.name, path.name, _COLUMNS, compare_candidates(OutcomeSet.of(read_outcomes([path]))))
            for path in args.outcomes
        ]
    except SpecrouteError as error:
        print(printable(str(error)), file=sys.stderr)
        return 2
    show(Study("Model comparison", "Five folds by group. A lower Brier score is better.", tables), args)
    return 0


if __name__ == "__main__":
    sys.exit(main())
