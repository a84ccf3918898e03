"""Judge a new classifier against the current one, on records that neither was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from classifier.examples import Example
from classifier.fitting.design import Floats
from classifier.fitting.observations import observe
from classifier.fitting.shared_factor import hidden_ease
from classifier.model import Classifier, ModelRef

LEAST_HELD_OUT_TASKS = 10
_HELD_OUT_SHARE = 0.25


@dataclass(frozen=True)
class HoldoutScores:
    """Brier scores, where lower is better, and a 95% interval for the new one less the current one."""

    held_out_tasks: int
    current_brier: float
    new_brier: float
    difference_interval: tuple[float, float]

    @property
    def verdict(self) -> Literal["better", "worse", "unclear"]:
        low, high = self.difference_interval
        return "better" if high < 0 else "worse" if low > 0 else "unclear"


def hold_out_latest(examples: Sequence[Example], current: Classifier) -> tuple[list[Example], list[Example]]:
    """Split examples, given oldest first, into those to train on and the latest quarter of the groups.

    A group that the current classifier was trained on would flatter it, and is never held out.
    """
    groups = list(dict.fromkeys(example.group for example in examples))
    known = {example.group for example in examples if example.fingerprint in current.fingerprints}
    held = set(groups[len(groups) - round(len(groups) * _HELD_OUT_SHARE) :]) - known
    return (
        [example for example in examples if example.group not in held],
        [example for example in examples if example.group in held],
    )


def _brier_by_group(
    classifier: Classifier, examples: Sequence[Example], models: Sequence[ModelRef]
) -> Floats:
    """Score each attempt by its chance given the failures before it."""
    observed = observe(examples, models)
    refs = {
        key: next((model for model in models if key in model.keys), ModelRef(seen.name))
        for key, seen in observed.items()
    }
    pool = list(dict.fromkeys([*models, *refs.values()]))
    predictions = [classifier.predict(example.features, pool) for example in examples]
    margins = {
        key: ndtri(np.clip([predictions[task][refs[key].name].p_pass for task in seen.tasks], 1e-9, 1 - 1e-9))
        for key, seen in observed.items()
    }
    loadings = {key: classifier.shared_loading(ref) for key, ref in refs.items()}
    hidden = hidden_ease(observed, margins, loadings, len(examples))
    names, groups = np.unique([example.group for example in examples], return_inverse=True)
    errors, counts = np.zeros(len(names)), np.zeros(len(names))
    for key, seen in observed.items():
        (mean, variance), loading = hidden[key], loadings[key]
        chances = ndtr((margins[key] + loading * mean) / np.sqrt(1 - loading**2 * (1 - variance)))
        errors += np.bincount(groups[seen.tasks], (chances - seen.passed) ** 2, len(names))
        counts += np.bincount(groups[seen.tasks], minlength=len(names))
    return errors / float(counts.mean())


def compare(
    current: Classifier, new: Classifier, held_out: Sequence[Example], models: Sequence[ModelRef]
) -> HoldoutScores | None:
    """Return None when too few tasks are held out to tell."""
    tasks = len({example.group for example in held_out})
    if tasks < LEAST_HELD_OUT_TASKS:
        return None
    before, after = _brier_by_group(current, held_out, models), _brier_by_group(new, held_out, models)
    differences = after - before
    reach = float(stdtrit(tasks - 1, 0.975) * differences.std(ddof=1) / np.sqrt(tasks))
    middle = float(differences.mean())
    return HoldoutScores(tasks, float(before.mean()), float(after.mean()), (middle - reach, middle + reach))
