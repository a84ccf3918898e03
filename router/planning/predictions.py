"""What each entry is expected to do on a task: the classifier's chance, held to what is really known."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import median
from typing import Any, NamedTuple

from classifier.features import Features
from classifier.model import Chance, Classifier
from linter.diagnostics import Diagnostic
from router.planning.planner import from_probit, probit
from router.settings.config import Config
from router.settings.defaults import ROLES

# Standard deviations, in probits: between the models of one pool, and between WebApp1K's categories.
_POOL_SPREAD = 0.3
CATEGORY_SPREAD = 0.35
# Up to this much of how a test file suits one model better than another does not recur in new categories.
NOISE = 0.3
_MOST_PULL = 1.5
_NINETY_PERCENT = 1.645


@dataclass(frozen=True)
class RoutingTask:
    """All that a decision may depend on."""

    features: Features | None
    input_tokens: float
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def unpassable(self) -> bool:
        return any(diagnostic.unpassable for diagnostic in self.diagnostics)


class Prediction(NamedTuple):
    p_pass: float
    cost_usd: float
    borrowed_from: str | None = None
    loading: float = 0.0
    repair: float = 0.0
    spread: float = 0.0
    """The standard deviation of the chance, in probits."""
    source: str = ""
    model: str = ""
    hope: float = 0.0
    """How much better, in probits, the ledger leaves it room to be."""

    @property
    def interval(self) -> tuple[float, float]:
        """Where the pass rate on tasks like this one should lie, nine times in ten."""
        return _interval(self.p_pass, self.spread)

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "p_pass": self.p_pass,
            "p_pass_interval": list(self.interval),
            "cost_usd": self.cost_usd,
            "borrowed_from": self.borrowed_from,
            "source": self.source,
        }


@lru_cache(maxsize=1024)
def _interval(p_pass: float, spread: float) -> tuple[float, float]:
    middle, reach = probit(p_pass) * math.hypot(1, spread), _NINETY_PERCENT * spread
    return min(from_probit(middle - reach), p_pass), max(from_probit(middle + reach), p_pass)


def for_single_answers(config: Config, names: Sequence[str]) -> Sequence[str]:
    """The default pool's further efforts are for agents: nothing shows what they add to one answer."""
    return (
        names if "models" in config.model_fields_set else [name for name in names if name in ROLES] or names
    )


def _can_predict(classifier: Classifier, features: Features) -> bool:
    return features.has_test_file or classifier.handles_text


def predict(config: Config, classifier: Classifier, task: RoutingTask) -> dict[str, Prediction]:
    """Each entry's chance and cost; empty when the classifier knows nothing of prompts like this one."""
    if task.features is None or not _can_predict(classifier, task.features):
        return {}
    chances = classifier.predict(task.features, [entry.ref for entry in config.models])
    shrunk = _shrunk(chances, NOISE if task.features.has_test_file else 0.0)
    return {
        entry.name: Prediction(
            shrunk[entry.name],
            entry.cost(task.input_tokens),
            (chance := chances[entry.name]).borrowed_from,
            classifier.shared_loading(entry.ref),
            chance.repair,
            math.hypot(chance.spread, CATEGORY_SPREAD),
            chance.source,
            entry.model,
        )
        for entry in config.models
    }


def _shrunk(chances: Mapping[str, Chance], noise: float) -> dict[str, float]:
    """Pull each level toward the pool's middle, and each chance toward a half, as far as it is in doubt."""
    levels = [chance.level for chance in chances.values() if chance.level is not None]
    shrunk = {}
    for name, chance in chances.items():
        if chance.level is None:
            shrunk[name] = chance.p_pass
            continue
        doubt = chance.spread
        pull = (median(levels) - chance.level) * doubt**2 / (doubt**2 + _POOL_SPREAD**2)
        # An entry far from the others, such as a small local model, really is unlike them.
        margin = probit(chance.p_pass) + _within(pull, _MOST_PULL * doubt) - _within(chance.particular, noise)
        shrunk[name] = from_probit(margin / math.hypot(1, doubt))
    return shrunk


def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


def extrapolation(classifier: Classifier, task: RoutingTask) -> str | None:
    if task.features is None or not _can_predict(classifier, task.features):
        return None
    return classifier.extrapolation(task.features)
