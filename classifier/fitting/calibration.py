"""Calibrate one model: a probit regression that starts from a prior and moves off it with the evidence."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from classifier.fitting.design import Floats

_MOST_STEPS = 50
_LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True)
class ProbitData:
    """A row for each outcome, whose chance is Φ(columns · coefficients + offset)."""

    columns: Floats
    offsets: Floats
    passed: Floats
    weights: Floats


@dataclass(frozen=True)
class Calibration:
    """`certainty` is, for each coefficient, the share of what is known that came from the evidence."""

    coefficients: Floats
    certainty: Floats


def hazard(margins: Floats) -> Floats:
    """φ/Φ, computed so that it holds far out in the tail."""
    return np.asarray(np.exp(-0.5 * margins**2 - _LOG_ROOT_TWO_PI - log_ndtr(margins)))


def calibrate(evidence: ProbitData, prior: Floats, spreads: Floats) -> Calibration:
    """Find the most probable coefficients by Newton's method. The prior is normal, with these spreads."""
    precision = np.diag(1 / spreads**2)
    coefficients = prior.copy()
    passes, failures = evidence.weights * evidence.passed, evidence.weights * (1 - evidence.passed)
    for _ in range(_MOST_STEPS):
        margins = evidence.columns @ coefficients + evidence.offsets
        up, down = hazard(margins), hazard(-margins)
        gradient = evidence.columns.T @ (passes * up - failures * down) - precision @ (coefficients - prior)
        curvatures = passes * up * (up + margins) + failures * down * (down - margins)
        hessian = (evidence.columns.T * curvatures) @ evidence.columns + precision
        step = np.linalg.solve(hessian, gradient)
        largest = np.abs(step).max()
        coefficients += step / max(1.0, largest)
        if largest < 1e-4:
            break
    return Calibration(coefficients, 1 - np.diag(np.linalg.inv(hessian)) / spreads**2)
