"""A chart as plain data, and the scales that place its points."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from benchmarks.report.cells import Kind, format_number


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    label: str = ""  # written beside the point
    interval: tuple[float, float] | None = None  # of y
    detail: str = ""  # shown on hover


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]
    style: Literal["line", "points", "rings", "reference", "bars"] = "line"


@dataclass(frozen=True)
class Axis:
    label: str
    kind: Kind
    log: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]


class Scale:
    """Maps an axis's values onto the pixels from `start` to `end`."""

    def __init__(self, axis: Axis, values: Sequence[float], start: float, end: float) -> None:
        self._axis, self._start, self._end = axis, start, end
        positive = [value for value in values if value > 0]
        self._log = axis.log and bool(positive) and max(positive) > 8 * min(positive)
        if self._log:
            # A free model has no place on a log scale, so it is drawn at the edge.
            self._low, self._high = min(positive) / 1.4, max(positive) * 1.4
            self.ticks = _log_ticks(self._low, self._high)
        else:
            self.ticks = _linear_ticks(min(values, default=0), max(values, default=1), axis.kind)
            self._low, self._high = self.ticks[0], self.ticks[-1]

    @property
    def label(self) -> str:
        return self._axis.label + (" (log scale)" if self._log else "")

    def __call__(self, value: float) -> float:
        if self._log:
            share = math.log(max(value, self._low) / self._low) / math.log(self._high / self._low)
        else:
            share = (value - self._low) / (self._high - self._low)
        return round(self._start + share * (self._end - self._start), 1)

    def tick_label(self, tick: float) -> str:
        if self._axis.kind == "day":
            return format_number(tick, "day")
        percent = self._axis.kind in ("rate", "points")
        digits = f"{tick * 100 if percent else tick:z,.8f}".rstrip("0").rstrip(".")
        return {"usd": f"${digits}", "rate": f"{digits}%"}.get(self._axis.kind, digits)


def _linear_ticks(low: float, high: float, kind: Kind) -> list[float]:
    if high - low < 1e-9:
        low, high = min(low, 0), max(high, 1)
    rough = max((high - low) / 9, 1 if kind in ("count", "day") else 0)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [step * index for index in range(first, max(last, first + 1) + 1)]


def _log_ticks(low: float, high: float) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    factors = (1, 2, 5) if len(powers) <= 4 else (1, 3) if len(powers) <= 6 else (1,)
    ticks = (factor * 10.0**power for power in powers for factor in factors)
    return [tick for tick in ticks if low <= tick <= high]
