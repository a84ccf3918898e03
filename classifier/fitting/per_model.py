"""Fit every model's record, each starting from its prior or from the average model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from classifier.fitting.calibration import ProbitData, calibrate
from classifier.fitting.design import Floats
from classifier.fitting.observations import Observations
from classifier.fitting.scores import FittedScore
from classifier.fitting.shared_factor import fit_loadings, given_hidden_ease, hidden_ease
from classifier.head import FORMAT_FLAGS, LinearScore, ModelWeights

BLANK_RECORD = ModelWeights(
    "the average model", 0, level=0.0, slope=1.0, combined=0.0, raw_imports=0.0, unpassable=-3.5, loading=0.8
)

# The coefficients are these, then the trust in the model's own score, then the help that it got from
# an earlier answer's failures. That help is fitted only to keep it out of the level.
_COEFFICIENTS = ("level", "slope", *FORMAT_FLAGS)
_SPREADS_FROM_AVERAGE = np.array([1.0, 0.2, 0.3, 0.7, 1.5, 0.7, 0.35])
# A level's spread of 0.35 makes a prior worth about a dozen tasks.
_SPREADS_FROM_PRIOR = np.array([0.35, 0.15, 0.2, 0.5, 1.0, 0.7, 0.35])
_TRUST_AND_HELP = (0.5, 0.0)
_ROUNDS = 3


@dataclass(frozen=True)
class TrainingData:
    """What the records are fitted to. Arrays have a row for each task."""

    observed: Mapping[str, Observations]
    ease: Floats
    flags: Floats
    own_scores: Mapping[str, FittedScore]
    inherited: Mapping[str, tuple[ModelWeights, Floats]]
    """Earlier records that models start from, each with its own score on every task."""
    parents: Mapping[str, str]
    """Models that start from another model of this training."""


@dataclass(frozen=True)
class FittedModelWeights:
    """`own` and `margins` are held-out values for every task, whether or not the model ran it."""

    record: ModelWeights
    own: Floats
    margins: Floats
    help_received: float
    certainty: Floats


def _vector(record: ModelWeights) -> Floats:
    return np.array([getattr(record, name) for name in _COEFFICIENTS])


def _with_vector(record: ModelWeights, vector: Floats) -> ModelWeights:
    level, slope, combined, raw_imports, unpassable = vector.tolist()
    return replace(
        record, level=level, slope=slope, combined=combined, raw_imports=raw_imports, unpassable=unpassable
    )


def parents_first(keys: Sequence[str], parents: Mapping[str, str]) -> list[str]:
    """Order models so that each follows its prior. Of priors that form a ring, one comes first."""
    ordered: dict[str, None] = {}
    for start in keys:
        line = [start]
        while line[-1] in parents and parents[line[-1]] not in line:
            line.append(parents[line[-1]])
        ordered |= dict.fromkeys(reversed(line))
    return list(ordered)


def _starting_point(
    training: TrainingData, key: str, fitted: Mapping[str, FittedModelWeights], average: ModelWeights
) -> tuple[ModelWeights, Floats, Floats]:
    """Return the record to start from, its own score on every task, and how far the model may stray."""
    if key in training.inherited:
        return *training.inherited[key], _SPREADS_FROM_PRIOR
    if parent := fitted.get(training.parents.get(key, "")):
        return parent.record, parent.own, _SPREADS_FROM_PRIOR
    return average, np.zeros(len(training.ease)), _SPREADS_FROM_AVERAGE


def _fit_each(
    training: TrainingData,
    average: ModelWeights,
    loadings: Mapping[str, float],
    hidden: Mapping[str, tuple[Floats, Floats]],
) -> dict[str, FittedModelWeights]:
    fitted: dict[str, FittedModelWeights] = {}
    for key in parents_first(list(training.observed), training.parents):
        seen, own = training.observed[key], training.own_scores[key]
        start, offsets, spreads = _starting_point(training, key, fitted, average)
        columns = np.column_stack([np.ones(len(offsets)), training.ease, training.flags, own.held_out])
        own_columns = np.column_stack([columns[seen.tasks], seen.helped])
        evidence = ProbitData(own_columns, offsets[seen.tasks], seen.passed, seen.weights)
        if key in hidden:
            evidence = given_hidden_ease(evidence, loadings.get(key, start.loading), *hidden[key])
        result = calibrate(evidence, np.append(_vector(start), _TRUST_AND_HELP), spreads)
        level, slope, *formats, trust, help_received = result.coefficients.tolist()
        # Held-out noise can correlate negatively with the outcomes; that is no reason to invert a score.
        vector, trust = np.array([level, max(slope, 0.0), *formats]), max(trust, 0.0)
        record = replace(
            _with_vector(start, vector),
            name=seen.name,
            tasks=len(seen.tasks),
            own=start.own.plus(own.score, trust) if trust else start.own,
        )
        margins = columns @ np.append(vector, trust) + offsets
        certainty = result.certainty[: len(vector)]
        fitted[key] = FittedModelWeights(
            record, offsets + trust * own.held_out, margins, help_received, certainty
        )
    return fitted


def _average(fitted: Mapping[str, FittedModelWeights], earlier: ModelWeights) -> ModelWeights:
    """Weigh each model by its evidence. Where there is none, the earlier average stands."""
    weights = np.array([*(item.certainty for item in fitted.values()), np.full(len(_COEFFICIENTS), 0.5)])
    vectors = np.array([*(_vector(item.record) for item in fitted.values()), _vector(earlier)])
    return replace(_with_vector(earlier, np.average(vectors, axis=0, weights=weights)), own=LinearScore())


def fit_records(
    training: TrainingData, average: ModelWeights
) -> tuple[dict[str, FittedModelWeights], ModelWeights]:
    """Alternate between the records, their average, and what escalations say of each task's hidden ease."""
    observed, tasks = training.observed, len(training.ease)
    escalated = any(seen.turns.any() for seen in observed.values())
    loadings: dict[str, float] = {}
    hidden: dict[str, tuple[Floats, Floats]] = {}
    earlier = average
    for round_number in range(1, _ROUNDS + 1):
        fitted = _fit_each(training, average, loadings, hidden)
        average = _average(fitted, earlier)
        margins = {
            key: fitted[key].margins[seen.tasks] + fitted[key].help_received * seen.helped
            for key, seen in observed.items()
        }
        priors = {key: item.record.loading for key, item in fitted.items()}
        # Until the first correction, a later entry's margins are too low to fit loadings to.
        if round_number == _ROUNDS or (escalated and round_number > 1):
            loadings = fit_loadings(observed, margins, priors, tasks)
        if escalated:
            hidden = hidden_ease(observed, margins, loadings or priors, tasks)
    fitted = {
        key: replace(item, record=replace(item.record, loading=loadings[key])) for key, item in fitted.items()
    }
    return fitted, replace(average, loading=float(np.mean(list(loadings.values()))))
