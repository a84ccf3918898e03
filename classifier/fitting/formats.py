"""Set a model's weights for the formats that it was not measured on, task by task.

Raw files have only published pass rates, which enter as aggregate rows. Combined tasks are predicted
from single ones by the reasoning gap, Δ = S_combined − S1 × S2 (arXiv 2410.01748).
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import ndtr, xlogy

from classifier.fitting.design import Floats, Mask
from classifier.fitting.per_model import FittedModelWeights, TrainingData, parents_first
from classifier.head import LinearScore, ModelWeights, ScaledFeatures
from classifier.tasks import model_key


@dataclass(frozen=True)
class AggregateRow:
    """A pass rate over `tasks` tasks whose single outcomes are not known."""

    model: str
    pass_rate: float
    tasks: int


# WebApp1K-Duo in the raw format, by Yi Cui (arXiv 2409.13773 and 2505.09027).
PUBLISHED_RAW_RATES = (
    AggregateRow("o1-preview", 0.0, 1000),
    AggregateRow("o1-mini", 0.0, 1000),
    AggregateRow("chatgpt-4o-latest", 0.026, 1000),
    AggregateRow("claude-3.5-sonnet", 0.32, 1000),
    AggregateRow("deepseek-v2.5", 0.02, 1000),
    AggregateRow("mistral-large-2", 0.02, 1000),
)

_RAW_SPREAD = 1.5
_WIDEST_SHIFT = 10.0
# With fewer tasks than this, a pass rate is too rough to take a gap from.
_LEAST_TASKS = 30
# A gap can exceed a weak model's whole rate; it then keeps this share of S1 × S2.
_LEAST_RETAINED = 0.25


def _raw_weight(margins: Floats, row: AggregateRow) -> float:
    """The shift under which the mean chance on these tasks best explains the row: a binomial likelihood."""

    def loss(shift: float) -> float:
        rate = np.clip(ndtr(margins + shift).mean(), 1e-300, 1 - 1e-12)
        likelihood = xlogy(row.pass_rate, rate) + xlogy(1 - row.pass_rate, 1 - rate)
        return float(0.5 * (shift / _RAW_SPREAD) ** 2 - row.tasks * likelihood)

    return float(minimize_scalar(loss, bounds=(-_WIDEST_SHIFT, _WIDEST_SHIFT), method="bounded").x)


def _shift_to_rate(margins: Floats, rate: float) -> float:
    def excess(shift: float) -> float:
        return float(ndtr(margins + shift).mean() - rate)

    if excess(-_WIDEST_SHIFT) * excess(_WIDEST_SHIFT) > 0:
        return 0.0
    return float(brentq(excess, -_WIDEST_SHIFT, _WIDEST_SHIFT))


class _Formats:
    def __init__(
        self, training: TrainingData, fitted: Mapping[str, FittedModelWeights], average: ModelWeights
    ) -> None:
        self.training, self.fitted, self.average = training, fitted, average
        self.records = {key: item.record for key, item in fitted.items()}
        self.combined, self.raw, unpassable = training.flags.T > 0
        self.plain_single = ~(self.combined | self.raw | unpassable)
        self.plain_combined = self.combined & ~(self.raw | unpassable)

    def measured(self, key: str, tasks: Mask) -> int:
        return int(tasks[self.training.observed[key].tasks].sum())

    def prior(self, key: str) -> ModelWeights:
        if key in self.training.inherited:
            return self.training.inherited[key][0]
        return self.records.get(self.training.parents.get(key, ""), self.average)

    def apply_raw_rates(self) -> None:
        """The published rates are those of the combined tasks, written raw."""
        weights = {}
        for row in PUBLISHED_RAW_RATES:
            key = model_key(row.model)
            tasks = self.combined & ~self.raw
            if (
                key in self.records
                and self.measured(key, tasks) >= _LEAST_TASKS
                and not self.measured(key, self.raw)
            ):
                weights[key] = _raw_weight(self.fitted[key].margins[tasks], row)
        if weights:
            self.average = replace(self.average, raw_imports=float(np.mean(list(weights.values()))))
        for key in parents_first(list(self.records), self.training.parents):
            if not self.measured(key, self.raw):
                weight = weights.get(key, self.prior(key).raw_imports)
                self.records[key] = replace(self.records[key], raw_imports=weight)

    def measure_gaps(self) -> dict[str, float]:
        gaps = {}
        for key, item in self.fitted.items():
            if (
                min(self.measured(key, self.plain_single), self.measured(key, self.plain_combined))
                >= _LEAST_TASKS
            ):
                chances = ndtr(item.margins)
                gaps[key] = float(
                    chances[self.plain_combined].mean() - chances[self.plain_single].mean() ** 2
                )
        return gaps

    def apply_gaps(self, ease: LinearScore, typical: ScaledFeatures) -> None:
        gaps = self.measure_gaps()
        if gaps:
            self.average = replace(self.average, gap=float(np.mean(list(gaps.values()))))
        for key in parents_first(list(self.records), self.training.parents):
            prior = self.prior(key)
            record = replace(self.records[key], gap=gaps.get(key, prior.gap))
            if self.measured(key, self.plain_single) and not self.measured(key, self.plain_combined):
                record = replace(record, combined=self.combined_weight(key, record, ease, typical))
            self.records[key] = record

    def combined_weight(
        self, key: str, record: ModelWeights, ease: LinearScore, typical: ScaledFeatures
    ) -> float:
        gap = next((gap for gap in (record.gap, self.average.gap) if gap is not None), 0.0)
        both = float(ndtr(self.fitted[key].margins[self.plain_single]).mean()) ** 2
        rate = max(both + gap, _LEAST_RETAINED * both)
        if self.plain_combined.any():
            margins = self.fitted[key].margins[self.plain_combined] - record.combined
        else:
            margins = self.fitted[key].margins[self.plain_single]
            if typical.values:
                centre = record.level + record.slope * ease.of(typical) + record.own.of(typical)
                margins = margins - margins.mean() + centre
        return _shift_to_rate(margins, rate)


def fill_in_formats(
    training: TrainingData,
    fitted: Mapping[str, FittedModelWeights],
    average: ModelWeights,
    ease: LinearScore,
    typical: ScaledFeatures,
) -> tuple[dict[str, ModelWeights], ModelWeights]:
    """`typical` is an average combined task, for a training that has none."""
    formats = _Formats(training, fitted, average)
    formats.apply_gaps(ease, typical)
    formats.apply_raw_rates()
    return formats.records, formats.average
