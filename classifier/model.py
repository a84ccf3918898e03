"""Predict each pool entry's chance of passing a task."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from classifier.features import Features
from classifier.head import Head, Inputs, Record
from classifier.tasks import Task, prompt_fingerprint

# A count is far outside the training range when it is this many times the greatest seen.
_FAR = 2
_SIZES = ("tests", "endpoints", "tokens")
_SEPARATORS = str.maketrans("._ ", "---")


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


@functools.lru_cache(maxsize=1024)
def model_key(name: str) -> str:
    """Make "Claude-3.5-Sonnet" and "claude-3-5-sonnet" one model."""
    return name.strip().casefold().translate(_SEPARATORS)


def prior_keys(model: ModelRef, models: Sequence[ModelRef]) -> list[str]:
    """List where to look for a record to borrow. A prior may be an entry that has aliases or a prior."""
    keys: list[str] = []
    prior = model.prior
    while prior is not None and (key := model_key(prior)) not in keys:
        entry = next((other for other in models if key in other.keys), ModelRef(prior))
        keys += [key, *entry.keys]
        prior = entry.prior
    return keys


def _find_record(head: Head, model: ModelRef, models: Sequence[ModelRef]) -> tuple[Record, str | None]:
    """Return the record to use, and its name if it is borrowed."""
    for key in model.keys:
        if key in head.records:
            return head.records[key], None
    priors = (head.records[key] for key in prior_keys(model, models) if key in head.records)
    record = next(priors, head.average)
    return record, record.name


@dataclass(frozen=True)
class Classifier:
    """One head for prompts with a test file and one for other text. At least one is present."""

    files: Head | None
    text: Head | None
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
        inputs = Inputs.of(features, head.ranges)
        ease = head.ease.of(inputs) if self._knows_kind(features) else 0.0
        familiar = self.extrapolation(features) is None
        if not familiar:
            ease = min(ease, head.typical_ease(bool(values.get("combined"))))
        chances = {}
        for model in models:
            record, borrowed_from = _find_record(head, model, models)
            own = record.own.of(inputs) if familiar else 0.0
            chances[model.name] = Chance(record.chance(ease, own, values), borrowed_from)
        return chances

    def extrapolation(self, features: Features) -> str | None:
        """Say how the prompt lies far outside the training range, if it does."""
        if not self._knows_kind(features):
            return f"training had no prompt {'with' if features.has_test_file else 'without'} a test file"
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
        return "; ".join(reasons) or None

    def shared_loading(self, model: ModelRef) -> float:
        """The model's loading on the one Gaussian factor that the features leave unexplained.

        The product of two loadings is the copula correlation of the two models' outcomes.
        """
        return _find_record(self._head(True), model, ())[0].loading

    def was_trained_on(self, task: Task) -> bool:
        return prompt_fingerprint(task.prompt) in self.fingerprints

    def importances(self) -> Mapping[str, float]:
        """How far one standard deviation of each feature moves the average model, in probits, largest first.

        A negative value makes tasks harder. These are the test-file weights, if there are any.
        """
        return dict(sorted(self._head(True).importances.items(), key=lambda item: -abs(item[1])))

    def _knows_kind(self, features: Features) -> bool:
        return (self.files if features.has_test_file else self.text) is not None

    def _head(self, has_test_file: bool) -> Head:
        head = (self.files or self.text) if has_test_file else (self.text or self.files)
        assert head is not None
        return head
