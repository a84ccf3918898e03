"""Predict each pool entry's chance of passing a task."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from classifier.features import ANY_FILE, Features
from classifier.head import ModelWeights, PromptKindWeights, ScaledFeatures
from classifier.recent import recent_models
from classifier.tasks import Task, model_key, prompt_fingerprint

# A count is far outside the training range when it is this many times the greatest seen.
_FAR = 2
_SIZES = ("tests", "endpoints", "tokens")
# Standard deviations of a level, in probits: of one outcome, of a model from the one whose record it
# borrows, and of a file from those in training when it is far outside their range.
_OUTCOME_SPREAD = 1.6
_BORROWED_SPREAD = 0.5
_FAR_SPREAD = 0.5


@dataclass(frozen=True)
class ModelRef:
    """A model's names in outcome files, and the model whose record it borrows until it has its own."""

    name: str
    aliases: tuple[str, ...] = ()
    prior: str | None = None

    @functools.cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(map(model_key, (self.name, *self.aliases)))


@dataclass(frozen=True, slots=True)
class Chance:
    p_pass: float
    borrowed_from: str | None = None
    level: float | None = None
    """The part of the chance, in probits, that no task changes. None for an unknown model."""
    spread: float = 0.0
    """How far that level is in doubt: a standard deviation."""
    particular: float = 0.0
    """How much better, in probits, this task suits the model than it suits the average one."""
    repair: float = 0.0
    """The published chance that a second try repairs a failure, or 0."""
    source: str = ""


def prior_keys(model: ModelRef, models: Sequence[ModelRef]) -> list[str]:
    """List where to look for a record to borrow. A prior may be an entry that has aliases or a prior."""
    keys: list[str] = []
    prior = model.prior
    while prior is not None and (key := model_key(prior)) not in keys:
        entry = next((other for other in models if key in other.keys), ModelRef(prior))
        keys += [key, *entry.keys]
        prior = entry.prior
    return keys


class WeightsForModel(NamedTuple):
    record: ModelWeights
    borrowed_from: str | None
    source: str


def find_record(head: PromptKindWeights, model: ModelRef, models: Sequence[ModelRef]) -> WeightsForModel:
    """The model's own record, else its prior's, else the average one."""
    for key in model.keys:
        if record := head.records.get(key):
            return WeightsForModel(record, None, f"measured on {record.tasks:,} of its own tasks")
    for key in prior_keys(model, models):
        if record := head.records.get(key):
            return WeightsForModel(record, record.name, f"borrowed from {record.name}")
        if recent := recent_models().get(key):
            old = head.records.get(model_key(recent.ancestor or ""), head.average)
            # Of its ancestor it keeps only the answer to raw files, in which families differ widely.
            record = replace(
                head.average,
                name=recent.name,
                tasks=recent.tasks,
                level=recent.level,
                raw_imports=old.raw_imports,
                loading=old.loading,
            )
            source = (
                f"estimated from {recent.tasks} published tasks of {recent.name}, "
                f"with details borrowed from {old.name}"
            )
            return WeightsForModel(record, recent.name, source)
    return WeightsForModel(head.average, head.average.name, f"borrowed from {head.average.name}")


def _repair(model: ModelRef, models: Sequence[ModelRef]) -> float:
    recent = recent_models()
    return next((recent[key].repair for key in prior_keys(model, models) if key in recent), 0.0)


@dataclass(frozen=True)
class Classifier:
    """One head for prompts with a test file and one for other text. At least one is present."""

    files: PromptKindWeights | None
    text: PromptKindWeights | None
    fingerprints: frozenset[int] = frozenset()

    def __post_init__(self) -> None:
        if self.files is None and self.text is None:
            raise ValueError("a classifier needs weights for test files or for text")

    @property
    def handles_text(self) -> bool:
        return self.text is not None

    def predict(self, features: Features, models: Sequence[ModelRef]) -> dict[str, Chance]:
        """Far outside the training range, a task counts as typical of its format at best."""
        head, values = self._head(features.has_test_file), features.values
        inputs = ScaledFeatures.of(features, head.ranges)
        ease = head.ease.of(inputs) if self._knows_kind(features) else 0.0
        familiar = self.extrapolation(features) is None
        if not familiar:
            ease = min(ease, head.typical_ease(bool(values.get("combined"))))
        if self._levels_alone(features):
            ease, values = 0.0, {"unpassable": values.get("unpassable", 0)}
        chances = {}
        for model in models:
            record, lender, source = find_record(head, model, models)
            own = record.own.of(inputs) if familiar else 0.0
            particular = (record.slope - head.average.slope) * ease + own
            p_pass = record.chance(ease, own, values)
            spread = math.hypot(
                _OUTCOME_SPREAD / math.sqrt(record.tasks + 2),
                _BORROWED_SPREAD if lender else 0,
                0 if familiar else _FAR_SPREAD,
            )
            level = record.level + record.combined * values.get("combined", 0) if record.tasks else None
            chances[model.name] = Chance(
                p_pass, lender, level, spread, particular, _repair(model, models), source
            )
        return chances

    def extrapolation(self, features: Features) -> str | None:
        """Say how the prompt lies far outside the training range, if it does."""
        if not self._knows_kind(features):
            return f"training had no prompt {'with' if features.has_test_file else 'without'} a test file"
        if self._levels_alone(features):
            kind = "no test file has been shown" if features == ANY_FILE else "training had no Python file"
            return f"{kind}, so each entry's level alone counts"
        ranges, values = self._head(features.has_test_file).ranges, features.values
        reasons = [
            f"{values[name]:,.0f} {name}, where training had at most {ranges[name][1]:,.0f}"
            for name in _SIZES
            if name in ranges and values.get(name, 0) > _FAR * max(ranges[name][1], 1)
        ]
        if features.has_test_file and not values.get("tests") and ranges.get("tests", (0, 0))[0]:
            reasons.append("no tests, where every training file had some")
        if not values.get("uses_react") and ranges.get("uses_react", (0, 0))[0]:
            reasons.append("no React, which every training file used")
        if not reasons and not values.get("endpoints") and ranges.get("endpoints", (0, 0))[0]:
            reasons.append("no mocked request, which nearly every training file had")
        return "; ".join(reasons) or None

    def shared_loading(self, model: ModelRef) -> float:
        """The model's loading on the one Gaussian factor that the features leave unexplained.

        The product of two loadings is the copula correlation of the two models' outcomes.
        """
        return find_record(self._head(True), model, ()).record.loading

    def was_trained_on(self, task: Task) -> bool:
        return prompt_fingerprint(task.prompt) in self.fingerprints

    def importances(self) -> Mapping[str, float]:
        """How far one standard deviation of each feature moves the average model, in probits, largest first.

        A negative value makes tasks harder. These are the test-file weights, if there are any.
        """
        return dict(sorted(self._head(True).importances.items(), key=lambda item: -abs(item[1])))

    def _levels_alone(self, features: Features) -> bool:
        trained_on_python = "python" in self._head(True).ranges
        return features == ANY_FILE or bool(features.values.get("python") and not trained_on_python)

    def _knows_kind(self, features: Features) -> bool:
        return (self.files if features.has_test_file else self.text) is not None

    def _head(self, has_test_file: bool) -> PromptKindWeights:
        head = (self.files or self.text) if has_test_file else (self.text or self.files)
        assert head is not None
        return head
