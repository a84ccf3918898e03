"""Train a classifier from outcomes."""

from collections.abc import Mapping, Sequence

import numpy as np

from classifier.errors import TrainingError
from classifier.examples import Example
from classifier.fitting.design import FeatureMatrix, Floats, Mask, build_design, value_table
from classifier.fitting.formats import fill_in_formats
from classifier.fitting.observations import Observations, observe
from classifier.fitting.per_model import BLANK_RECORD, TrainingData, fit_records
from classifier.fitting.scores import assign_folds, fit_own_scores, fit_shared_score, separate_ease
from classifier.head import FORMAT_FLAGS, LinearScore, ModelWeights, PromptKindWeights, ScaledFeatures
from classifier.model import Classifier, ModelRef, find_record, prior_keys
from classifier.recent import recent_models
from classifier.tasks import model_key

_BLANK_HEAD = PromptKindWeights({}, LinearScore(), {}, BLANK_RECORD, {})


def train(
    examples: Sequence[Example], models: Sequence[ModelRef] = (), base: Classifier | None = None
) -> Classifier:
    """Fit a classifier. The same examples always give the same weights.

    `models` gives aliases and priors. With `base`, the weights start from that classifier's, and its
    records stay available as priors; it must not have been trained on tasks that will judge the result.
    """
    examples = [example for example in examples if example.outcomes]
    if not examples:
        raise TrainingError("there is nothing to train on: no task has a pass or a fail")
    files = [example for example in examples if example.features.has_test_file]
    texts = [example for example in examples if not example.features.has_test_file]
    base_files, base_text = (base.files, base.text) if base else (None, None)
    fingerprints = frozenset(example.fingerprint for example in examples if example.fingerprint is not None)
    return Classifier(
        _fit_head(files, models, base_files or _BLANK_HEAD) if files else base_files,
        _fit_head(texts, models, base_text or _BLANK_HEAD) if texts else base_text,
        fingerprints | base.fingerprints if base else fingerprints,
    )


def starting_point(shipped: Classifier, examples: Sequence[Example]) -> Classifier | None:
    """The shipped classifier, unless it has already learnt some of these outcomes: they would count twice."""
    measured = shipped.files.records if shipped.files else {}
    repeated = any(
        example.fingerprint in shipped.fingerprints
        and any(model_key(name) in measured for name in example.outcomes)
        for example in examples
    )
    return None if repeated else shipped


def _priors(
    observed: Mapping[str, Observations], models: Sequence[ModelRef], base: PromptKindWeights
) -> tuple[dict[str, ModelWeights], dict[str, str]]:
    """A model starts from its earlier record, or else from its prior's newest record."""
    inherited, parents = {}, {}
    for key, seen in observed.items():
        model = next((model for model in models if key in model.keys), ModelRef(seen.name))
        for candidate in (*model.keys, *prior_keys(model, models)):
            if candidate in observed and candidate not in model.keys:
                parents[key] = candidate
                break
            if candidate in base.records or (candidate in recent_models() and candidate not in model.keys):
                inherited[key] = find_record(base, ModelRef("", prior=candidate), ()).record
                break
    return inherited, parents


def _ranges(names: Sequence[str], table: Floats, base: PromptKindWeights) -> dict[str, tuple[float, float]]:
    ranges = {name: (0.0, high) for name, (_, high) in base.ranges.items()}
    for name, column in zip(names, table.T, strict=True):
        # A stray file or two without a mocked request do not make such files familiar.
        low = float(np.quantile(column, 0.02 if name == "endpoints" else 0, method="lower"))
        high = float(column.max())
        base_low, base_high = base.ranges.get(name, (0.0, 0.0)) if base.ranges else (low, high)
        ranges[name] = min(low, base_low), max(high, base_high)
    return ranges


def _scored(score: LinearScore, inputs: Sequence[ScaledFeatures], tasks: int) -> Floats:
    return np.array([score.of(item) for item in inputs]) if inputs else np.zeros(tasks)


def _importances(
    design: FeatureMatrix, table: Floats, ordinary: Mask, ease: LinearScore, average: ModelWeights
) -> dict[str, float]:
    """Each weight times its feature's spread in this training. Format flags act through the average model."""
    deviations = np.log1p(table[ordinary]).std(axis=0) if ordinary.any() else np.zeros(len(design.names))
    effects = {}
    for column, name in enumerate(design.names):
        effects[name] = average.slope * ease.weights.get(name, 0.0) * deviations[column]
        if name in FORMAT_FLAGS:
            effects[name] += getattr(average, name) * table[:, column].std()
    if len(design.terms):
        weights = np.array([ease.term_weights[term] for term in design.terms.tolist()]) / design.term_scales
        words = design.matrix @ np.append(np.zeros(len(design.names)), weights)
        effects["words"] = average.slope * words.std()
    return {name: float(effect) for name, effect in effects.items() if abs(effect) > 1e-6}


def _fit_head(
    examples: Sequence[Example], models: Sequence[ModelRef], base: PromptKindWeights
) -> PromptKindWeights:
    features = [example.features for example in examples]
    names, table = value_table(features)
    ranges = _ranges(names, table, base)
    flags = np.array([[item.values.get(flag, 0) for flag in FORMAT_FLAGS] for item in features], dtype=float)
    design = build_design(features, names, table)
    folds = assign_folds([example.group for example in examples])
    observed = observe(examples, models)
    inherited, parents = _priors(observed, models, base)

    base_inputs = [ScaledFeatures.of(item, ranges) for item in features] if base.ranges else []
    base_ease = _scored(base.ease, base_inputs, len(features))
    # Raw and unpassable files fail for reasons that say nothing of what makes other files hard.
    ordinary = np.asarray(flags[:, 1:].sum(axis=1) == 0)
    ordinary_observed = {key: seen.within(ordinary) for key, seen in observed.items()}
    ease, left_over = separate_ease(ordinary_observed, base_ease)
    shared = fit_shared_score(design, folds, np.flatnonzero(ordinary), ease)

    training = TrainingData(
        observed,
        base_ease + shared.held_out,
        flags,
        fit_own_scores(design, folds, ordinary_observed, left_over),
        {key: (record, _scored(record.own, base_inputs, len(features))) for key, record in inherited.items()},
        parents,
    )
    fitted, average = fit_records(training, base.average)
    score, typical = base.ease.plus(shared.score), base.typical_combined
    if (combined := ordinary & (flags[:, 0] > 0)).any():
        typical = dict(zip(names, np.log1p(table[combined]).mean(axis=0).tolist(), strict=True))
    records, average = fill_in_formats(
        training, fitted, average, score, ScaledFeatures(list(typical.items()), ())
    )
    importances = _importances(design, table, ordinary, score, average) or base.importances
    return PromptKindWeights(ranges, score, {**base.records, **records}, average, importances, typical)
