"""The fitted weights for one kind of prompt, and the arithmetic that turns them into a chance.

    chance = Φ(level + slope × shared ease + the model's own score + its terms for the file's format)

Difficulty is mostly common to all models, so one score learns it from every outcome, and a model
needs only a few numbers of its own. This is plain Python: serving loads no numerical library.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from classifier.features import Features
from classifier.tasks import model_key

# Models differ most on these flags, so each model has its own weight for them.
FORMAT_FLAGS = ("combined", "raw_imports", "unpassable")


@dataclass(frozen=True, slots=True)
class ScaledFeatures:
    """Features as the weights see them. Most are zero, and only the others are listed."""

    values: Sequence[tuple[str, float]]
    terms: Sequence[int]

    @classmethod
    def of(cls, features: Features, ranges: Mapping[str, tuple[float, float]]) -> "ScaledFeatures":
        """Hold values within their training range: a line says nothing beyond it."""
        values = [
            (name, math.log1p(min(max(value, limits[0]), limits[1])))
            for name, value in features.values.items()
            if value and (limits := ranges.get(name))
        ]
        return cls(values, features.terms)


@dataclass(frozen=True)
class LinearScore:
    """A linear function of the values' logarithms and of the hashed words that are present."""

    bias: float = 0.0
    weights: Mapping[str, float] = field(default_factory=dict)
    term_weights: Mapping[int, float] = field(default_factory=dict)

    def of(self, inputs: ScaledFeatures) -> float:
        total = self.bias
        if weights := self.weights:
            total += sum([weights[name] * value for name, value in inputs.values if name in weights])
        if (terms := self.term_weights) and inputs.terms:
            total += sum([terms[term] for term in inputs.terms if term in terms]) / math.sqrt(
                len(inputs.terms)
            )
        return total

    def plus(self, other: "LinearScore", factor: float = 1.0) -> "LinearScore":
        weights, terms = dict(self.weights), dict(self.term_weights)
        for name, weight in other.weights.items():
            weights[name] = weights.get(name, 0.0) + factor * weight
        for term, weight in other.term_weights.items():
            terms[term] = terms.get(term, 0.0) + factor * weight
        return LinearScore(self.bias + factor * other.bias, weights, terms)


@dataclass(frozen=True)
class ModelWeights:
    """What is known of one model, from `tasks` measured tasks.

    `gap` is its measured pass rate on passable combined tasks less the square of its rate on single ones.
    """

    name: str
    tasks: int
    level: float
    slope: float
    combined: float
    raw_imports: float
    unpassable: float
    loading: float
    own: LinearScore = LinearScore()
    gap: float | None = None

    def chance(self, ease: float, own: float, values: Mapping[str, float]) -> float:
        margin = self.level + self.slope * ease + own
        margin += self.combined * values.get("combined", 0)
        margin += self.raw_imports * values.get("raw_imports", 0)
        margin += self.unpassable * values.get("unpassable", 0)
        return 0.5 * math.erfc(-margin / math.sqrt(2))


@dataclass(frozen=True)
class PromptKindWeights:
    """`records` is keyed by `model_key`. `ranges` holds each feature's extremes in training."""

    ranges: Mapping[str, tuple[float, float]]
    ease: LinearScore
    records: Mapping[str, ModelWeights]
    average: ModelWeights
    importances: Mapping[str, float]
    typical_combined: Mapping[str, float] = field(default_factory=dict)
    """The mean inputs of combined tasks, for later trainings that have only single ones."""

    def __post_init__(self) -> None:
        # Keys stored by an earlier release may now be equal. The record with the most tasks stands.
        by_tasks = sorted(self.records.items(), key=lambda item: item[1].tasks)
        object.__setattr__(self, "records", {model_key(key): record for key, record in by_tasks})

    def typical_ease(self, combined: bool) -> float:
        """The shared ease is zero on the average training task."""
        if combined and self.typical_combined:
            return self.ease.of(ScaledFeatures(list(self.typical_combined.items()), ()))
        return 0.0
