"""Learn from the features what makes a task easy: for all models together, then for each on its own."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold

from classifier.fitting.design import FeatureMatrix, Floats, Indices
from classifier.fitting.observations import Observations
from classifier.head import LinearScore

_FOLDS = 5
# From this many tasks, half of them fit a score about as well as all, in far less time.
_TASKS_FOR_TWO_FOLDS = 20_000
# The solver would take more steps as the tasks grow, for digits that change no decision.
_MOST_SOLVER_STEPS = 40
_LOGITS_PER_PROBIT = 1.7
_EASE_VARIANCE = 4.0
_LEVEL_VARIANCE = 9.0
_ROUNDS = 25
# Ridge penalties, in tasks: a weight reaches half its size after about this many.
_SHARED_PENALTY = 50.0
_OWN_PENALTY = 400.0
# Turns a difference in chance near one half into a difference in probits.
_PROBITS_PER_CHANCE = 2.5


@dataclass(frozen=True)
class FittedScore:
    """`held_out` scores each task without its own group, so that calibrating on it is honest."""

    score: LinearScore
    held_out: Floats


def assign_folds(groups: Sequence[str]) -> Indices:
    """Keep each group in one fold. With too few groups for that, deal the tasks out in turn."""
    _, codes = np.unique(np.array(groups, dtype=object), return_inverse=True)
    count = _FOLDS if len(groups) < _TASKS_FOR_TWO_FOLDS else 2
    folds = np.arange(len(groups)) % count
    if codes.max() + 1 >= _FOLDS:
        for fold, (_, held_out) in enumerate(GroupKFold(count).split(codes, groups=codes)):
            folds[held_out] = fold
    return folds


def separate_ease(observed: Mapping[str, Observations], start: Floats) -> tuple[Floats, dict[str, Floats]]:
    """Split the outcomes into a level for each model and an ease for each task (a Rasch model).

    A plain mean would call a task easy because only strong models ran it. Returns how far each task is
    from `start`, in probits, and the part of each outcome that level and ease leave unexplained.
    """
    logits, ease = start * _LOGITS_PER_PROBIT, np.zeros(len(start))
    levels = dict.fromkeys(observed, 0.0)
    left_over = {}
    for _ in range(_ROUNDS):
        gradient, curvature = -ease / _EASE_VARIANCE, np.full(len(ease), 1 / _EASE_VARIANCE)
        for key, seen in observed.items():
            chances = expit(levels[key] + (logits + ease)[seen.tasks])
            left_over[key] = seen.passed - chances
            errors, spreads = seen.weights * left_over[key], seen.weights * chances * (1 - chances)
            step = (errors.sum() - levels[key] / _LEVEL_VARIANCE) / (spreads.sum() + 1 / _LEVEL_VARIANCE)
            step = np.clip(step, -1, 1)
            levels[key] += step
            gradient += np.bincount(seen.tasks, errors - step * spreads, len(ease))
            curvature += np.bincount(seen.tasks, spreads, len(ease))
        ease += np.clip(gradient / curvature, -1, 1)
    return ease / _LOGITS_PER_PROBIT, left_over


def _ridge(design: FeatureMatrix, rows: Indices, targets: Floats, penalty: float) -> tuple[Floats, Floats]:
    """Return coefficients and intercepts, a row for each column of `targets`, for scores of mean zero."""
    matrix = design.matrix[rows]
    if len(rows) < 2:
        return np.zeros((targets.shape[1], matrix.shape[1])), np.zeros(targets.shape[1])
    solver = "lsqr" if sparse.issparse(matrix) else "cholesky"
    fitted = Ridge(penalty, solver=solver, tol=1e-3, max_iter=_MOST_SOLVER_STEPS, copy_X=False).fit(
        matrix, targets
    )
    return fitted.coef_.reshape(targets.shape[1], -1).astype(float), fitted.intercept_ - targets.mean(axis=0)


def _fit(
    design: FeatureMatrix, folds: Indices, rows: Indices, targets: Floats, penalty: float
) -> list[FittedScore]:
    held_out = np.zeros((len(folds), targets.shape[1]))
    for fold in np.unique(folds):
        kept = folds[rows] != fold
        coefficients, intercepts = _ridge(design, rows[kept], targets[kept], penalty)
        held_out[folds == fold] = design.matrix[folds == fold] @ coefficients.T + intercepts
    return [
        FittedScore(design.score(coefficients, intercept), column)
        for coefficients, intercept, column in zip(
            *_ridge(design, rows, targets, penalty), held_out.T, strict=True
        )
    ]


def fit_shared_score(design: FeatureMatrix, folds: Indices, rows: Indices, ease: Floats) -> FittedScore:
    return _fit(design, folds, rows, ease[rows, None], _SHARED_PENALTY)[0]


def fit_own_scores(
    design: FeatureMatrix,
    folds: Indices,
    observed: Mapping[str, Observations],
    left_over: Mapping[str, Floats],
) -> dict[str, FittedScore]:
    """Models that ran the same tasks are solved together, for about the cost of one."""
    by_tasks = defaultdict(list)
    for key, seen in observed.items():
        by_tasks[seen.tasks.tobytes()].append(key)
    scores: dict[str, FittedScore] = {}
    for keys in by_tasks.values():
        targets = _PROBITS_PER_CHANCE * np.column_stack([left_over[key] for key in keys])
        fitted = _fit(design, folds, observed[keys[0]].tasks, targets, _OWN_PENALTY)
        scores |= dict(zip(keys, fitted, strict=True))
    return scores
