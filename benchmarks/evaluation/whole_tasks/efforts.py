"""Smooth one model's pass rates across its efforts, since each rate alone is off by several points."""

from collections.abc import Mapping
from itertools import accumulate

import numpy as np

from benchmarks.evaluation.pricing import split_effort
from router.planning.planner import from_probit, probit
from router.settings.efforts import LEVELS

_CURVE_DEGREE = 2
_EXTREME = 0.01


def smoothed(rates: Mapping[str, float]) -> dict[str, float]:
    """Move each rate halfway to a curve through its model's efforts. More effort never passes less."""
    chances = dict(rates)
    by_model: dict[str, list[tuple[int, str]]] = {}
    for column in rates:
        model, effort = split_effort(column)
        if effort:
            by_model.setdefault(model, []).append((LEVELS.index(effort), column))
    for efforts in by_model.values():
        ranks, columns = zip(*sorted(efforts), strict=True)
        margins = np.array([probit(min(max(rates[column], _EXTREME), 1 - _EXTREME)) for column in columns])
        if len(ranks) > _CURVE_DEGREE + 1:
            margins = (margins + np.polyval(np.polyfit(ranks, margins, _CURVE_DEGREE), ranks)) / 2
        chances.update(zip(columns, map(from_probit, accumulate(margins.tolist(), max)), strict=True))
    return chances
