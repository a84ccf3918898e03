"""How well predicted chances match outcomes. A share of passes counts as that mix of passes and failures."""

import math
from dataclasses import dataclass

import numpy as np

from benchmarks.statistics import Z_95, Estimate, Floats, bootstrap, wilson

_TASKS_IN_A_BIN = 20
_MOST_BINS = 10
_STRONG_SHARES = np.linspace(0, 1, 11)


@dataclass(frozen=True)
class CalibrationBin:
    predicted: float
    observed: Estimate
    tasks: int


@dataclass(frozen=True)
class PairScores:
    """RouteLLM's measures of a router between a weak and a strong model (arXiv 2406.18665)."""

    apgr: Estimate
    cpt_50: float
    cpt_80: float


def auc(chances: Floats, passed: Floats) -> Estimate | None:
    """The chance that a passing sample is ranked above a failing one, with DeLong's interval."""
    failed = 1 - passed
    if not passed.any() or not failed.any():
        return None
    ranks = np.unique(chances, return_inverse=True)[1]
    passes, failures = np.bincount(ranks, passed) / passed.sum(), np.bincount(ranks, failed) / failed.sum()
    failures_below = (np.cumsum(failures) - failures / 2)[ranks]
    passes_above = (1 - np.cumsum(passes) + passes / 2)[ranks]
    value = float(passed @ failures_below / passed.sum())
    influence = (
        passed * (failures_below - value) / passed.sum() + failed * (passes_above - value) / failed.sum()
    )
    half = Z_95 * math.sqrt(influence @ influence)
    return Estimate(value, max(0.0, value - half), min(1.0, value + half))


def brier(chances: Floats | float, passed: Floats) -> float:
    return float(np.mean(passed * (1 - chances) ** 2 + (1 - passed) * chances**2))


def calibration(chances: Floats, passed: Floats) -> list[CalibrationBin]:
    """Bins of about equal size, from the lowest chances to the highest. Equal chances share a bin."""
    count = min(_MOST_BINS, max(1, len(chances) // _TASKS_IN_A_BIN))
    places = np.searchsorted(np.quantile(chances, np.linspace(0, 1, count + 1)[1:-1]), chances)
    members = (places == place for place in np.unique(places))
    return [
        CalibrationBin(float(chances[inside].mean()), observed, int(inside.sum()))
        for inside in members
        if (observed := wilson(float(passed[inside].sum()), int(inside.sum())))
    ]


def calibration_error(bins: list[CalibrationBin]) -> float:
    misses = [abs(part.predicted - part.observed.value) for part in bins]
    return float(np.average(misses, weights=[part.tasks for part in bins]))


def pair_scores(advantage: Floats, gain: Floats) -> PairScores | None:
    """Send tasks to the strong model in the order of its predicted `advantage`; `gain` is the real one.

    None when the strong model gains nothing overall, which leaves no gap to recover.
    """
    if gain.sum() < 1e-9:
        return None
    _, ranks, sizes = np.unique(-advantage, return_inverse=True, return_counts=True)
    ahead = np.cumsum(sizes) - sizes
    # Tasks with equal scores are sent with equal chance, so their order in the file cannot matter.
    sent = np.clip((_STRONG_SHARES[:, None] * len(gain) - ahead) / sizes, 0, 1)[:, ranks]
    credit = np.trapezoid(sent, _STRONG_SHARES, axis=0)
    apgr = bootstrap(lambda recovered, gap: recovered / gap, gain * credit, gain)
    recovered = sent @ gain / gain.sum()
    if apgr is None:
        return None
    return PairScores(apgr, _calls_to_reach(recovered, 0.5), _calls_to_reach(recovered, 0.8))


def _calls_to_reach(recovered: Floats, target: float) -> float:
    after = int(np.argmax(recovered >= target))
    step = slice(after - 1, after + 1)
    return float(np.interp(target, recovered[step], _STRONG_SHARES[step]))
