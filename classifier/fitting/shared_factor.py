"""The difficulty that the features miss and the models share.

A model passes when  margin + loading × z + √(1 − loading²) × noise > 0,  where z is the task's hidden
ease, standard normal and the same for every model. Averaged over z, the chance is Φ(margin).
"""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr, logsumexp

from classifier.fitting.calibration import ProbitData, hazard
from classifier.fitting.design import Floats
from classifier.fitting.observations import Observations

_NODES = 21
_MOST_TASKS = 2000
_GREATEST_LOADING = 0.97
_LOADING_SPREAD = 0.08


def hidden_ease(
    observed: Mapping[str, Observations],
    margins: Mapping[str, Floats],
    loadings: Mapping[str, float],
    tasks: int,
) -> dict[str, tuple[Floats, Floats]]:
    """For each outcome, the mean and variance of z given the attempts before it in its escalation."""
    mean, variance = np.zeros(tasks), np.ones(tasks)
    before = {key: (np.zeros(len(seen.tasks)), np.ones(len(seen.tasks))) for key, seen in observed.items()}
    for turn in range(max(int(seen.turns.max()) for seen in observed.values())):
        for key, seen in observed.items():
            now = seen.turns == turn
            rows, loading, sign = seen.tasks[now], loadings[key], np.where(seen.passed[now] > 0.5, 1, -1)
            scale = np.sqrt(1 - loading**2 * (1 - variance[rows]))
            standing = sign * (margins[key][now] + loading * mean[rows]) / scale
            gain, surprise = loading * variance[rows] / scale, hazard(standing)
            mean[rows] += sign * gain * surprise
            variance[rows] -= gain**2 * surprise * (surprise + standing)
        for key, seen in observed.items():
            following = seen.turns == turn + 1
            before[key][0][following] = mean[seen.tasks[following]]
            before[key][1][following] = variance[seen.tasks[following]]
    return before


def given_hidden_ease(evidence: ProbitData, loading: float, mean: Floats, variance: Floats) -> ProbitData:
    """Judge a model against the hard tasks that it was left, so that its record is that of all tasks."""
    scale = np.sqrt(1 - loading**2 * (1 - variance))
    offsets = (evidence.offsets + loading * mean) / scale
    return ProbitData(evidence.columns / scale[:, None], offsets, evidence.passed, evidence.weights)


def fit_loadings(
    observed: Mapping[str, Observations],
    margins: Mapping[str, Floats],
    priors: Mapping[str, float],
    tasks: int,
) -> dict[str, float]:
    """Maximize the joint likelihood of each task's outcomes, integrating z out by quadrature."""
    random = np.random.default_rng(0)
    models_run = sum(np.bincount(seen.tasks, minlength=tasks) for seen in observed.values())
    chosen = random.permutation(np.flatnonzero(np.asarray(models_run) > 1))[:_MOST_TASKS]
    row_of = np.full(tasks, -1)
    row_of[chosen] = np.arange(len(chosen))
    cells = []
    for key, seen in observed.items():
        kept = row_of[seen.tasks] >= 0
        # Of several runs, take one at random: an escalation makes one call.
        signs = np.where(random.random(kept.sum()) < seen.passed[kept], 1.0, -1.0)
        cells.append((row_of[seen.tasks[kept]], signs[:, None], margins[key][kept, None]))
    nodes, masses = np.polynomial.hermite_e.hermegauss(_NODES)
    prior = np.array([priors[key] for key in observed])

    def loss(loadings: Floats) -> tuple[float, Floats]:
        joint = np.tile(np.log(masses / masses.sum()), (len(chosen), 1))
        slopes = []
        for (rows, signs, margin), loading in zip(cells, loadings, strict=True):
            rest = np.sqrt(1 - loading**2)
            standing = signs * (margin + loading * nodes) / rest
            np.add.at(joint, rows, log_ndtr(standing))
            slopes.append(hazard(standing) * signs * (nodes + loading * margin) / rest**3)
        totals = logsumexp(joint, axis=1, keepdims=True)
        posterior = np.exp(joint - totals)
        gradient = [
            (posterior[rows] * slope).sum() for (rows, _, _), slope in zip(cells, slopes, strict=True)
        ]
        distance = (loadings - prior) / _LOADING_SPREAD
        return 0.5 * distance @ distance - totals.sum(), distance / _LOADING_SPREAD - gradient

    if not len(chosen):
        return dict(priors)
    bounds = [(0, _GREATEST_LOADING)] * len(prior)
    best = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-5})
    return dict(zip(observed, best.x.tolist(), strict=True))
