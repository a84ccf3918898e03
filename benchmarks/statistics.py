"""Intervals and tests shared by the evaluation and the studies. Every interval is 95% and seeded."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

Floats = NDArray[np.float64]

RESAMPLES = 1000
Z_95 = 1.959964
_CELLS_AT_ONCE = 4_000_000  # bounds the memory of a bootstrap, whatever the number of rows


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class PairedTest:
    difference: Estimate
    p_value: float
    wins: int
    losses: int


def wilson(successes: float, trials: int) -> Estimate | None:
    """A rate with Wilson's score interval, or None when there are no trials."""
    if trials == 0:
        return None
    rate, spread = successes / trials, Z_95**2 / trials
    centre = (rate + spread / 2) / (1 + spread)
    half = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return Estimate(rate, max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half)))


def bootstrap_means(table: Floats) -> Floats:
    """The column means of each resample of the rows. A NaN cell is a gap and is left out of its mean."""
    rows = len(table)
    present = ~np.isnan(table)
    filled, counted = table, None
    if not present.all():
        filled, counted = np.where(present, table, 0.0), present.astype(np.float64)
    random = np.random.default_rng(0)
    batch = max(1, _CELLS_AT_ONCE // rows)
    means = []
    for done in range(0, RESAMPLES, batch):
        draws = random.integers(rows, size=(min(batch, RESAMPLES - done), rows))
        weights = np.array([np.bincount(draw, minlength=rows) for draw in draws], dtype=np.float64)
        with np.errstate(invalid="ignore"):
            means.append(weights @ filled / (rows if counted is None else weights @ counted))
    return np.vstack(means)


def percentile_interval(value: float, resampled: Floats) -> Estimate:
    finite = resampled[np.isfinite(resampled)]
    low, high = np.quantile(finite, [0.025, 0.975]) if finite.size else (value, value)
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))


def bootstrap(statistic: Callable[..., Floats], *columns: ArrayLike) -> Estimate | None:
    """A function of the means of columns that are resampled together, or None when one is empty.

    `bootstrap(lambda both, a, b: both - a * b, both, a, b)` is the reasoning gap.
    """
    table = np.column_stack([np.asarray(column, dtype=np.float64) for column in columns])
    if np.isnan(table).all(axis=0).any():
        return None
    with np.errstate(invalid="ignore", divide="ignore"):
        value = float(statistic(*np.nanmean(table, axis=0)))
        resampled = statistic(*bootstrap_means(table).T)
    return percentile_interval(value, resampled) if math.isfinite(value) else None


def bootstrap_each(columns: Sequence[Floats]) -> list[Estimate | None]:
    """The mean of each of many columns of one length, from the same resamples."""
    if not columns:
        return []
    resampled = bootstrap_means(np.array(columns).T).T
    return [
        None if np.isnan(column).all() else percentile_interval(float(np.nanmean(column)), means)
        for column, means in zip(columns, resampled, strict=True)
    ]


def bootstrap_mean(values: ArrayLike) -> Estimate | None:
    return bootstrap(lambda mean: mean, values)


def bootstrap_median(values: ArrayLike) -> Estimate | None:
    sample = np.asarray(values, dtype=np.float64)
    if not sample.size:
        return None
    random = np.random.default_rng(0)
    medians = [np.median(random.choice(sample, sample.size)) for _ in range(RESAMPLES)]
    return percentile_interval(float(np.median(sample)), np.array(medians))


def pass_rate(shares: ArrayLike) -> Estimate | None:
    """The mean of each task's share of passes: by Wilson when all are 0 or 1, else by the bootstrap."""
    values = np.asarray(shares, dtype=np.float64)
    if np.isin(values, (0, 1)).all():
        return wilson(float(values.sum()), values.size)
    return bootstrap_mean(values)


def paired_p_value(differences: Floats) -> float:
    """Two-sided: McNemar's exact test for pass-or-fail pairs, its normal form for shares of passes."""
    changed = differences[np.abs(differences) > 1e-12]
    if not changed.size:
        return 1.0
    if np.allclose(np.abs(changed), abs(changed[0])):
        return float(stats.binomtest(int((changed > 0).sum()), changed.size).pvalue)
    return math.erfc(abs(changed.sum()) / math.sqrt(2 * (changed**2).sum()))


def paired_test(first: ArrayLike, second: ArrayLike) -> PairedTest | None:
    """`first` minus `second` on the same tasks, or None when there are none."""
    differences = np.asarray(first, dtype=np.float64) - np.asarray(second, dtype=np.float64)
    difference = bootstrap_mean(differences)
    if difference is None:
        return None
    wins, losses = int((differences > 0).sum()), int((differences < 0).sum())
    return PairedTest(difference, paired_p_value(differences), wins, losses)


def fisher_exact(successes: int, trials: int, other_successes: int, other_trials: int) -> float:
    """The two-sided p-value for two independent rates."""
    table = [[successes, trials - successes], [other_successes, other_trials - other_successes]]
    return float(stats.fisher_exact(table).pvalue)
