"""Lay features out as a matrix for scikit-learn, and read fitted coefficients back as a `LinearScore`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from classifier.features import Features
from classifier.head import LinearScore
from classifier.text_features import TERM_BUCKETS

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

# Full standardizing would let a feature seen in three files take a large weight from them.
_LEAST_SPREAD = 0.125
_LEAST_TASKS_PER_TERM = 3
# How freely words are fitted, relative to the counted features.
_TERM_SCALE = 2.0


@dataclass(frozen=True)
class FeatureMatrix:
    """Standardized logarithms of the values, then a TF-IDF column for each hashed word in use."""

    names: Sequence[str]
    means: Floats
    spreads: Floats
    terms: Indices
    term_scales: Floats
    matrix: Any  # dense without words, sparse with them

    def score(self, coefficients: Floats, intercept: float) -> LinearScore:
        weights = coefficients[: len(self.names)] / self.spreads
        term_weights = coefficients[len(self.names) :] * self.term_scales
        return LinearScore(
            float(intercept - weights @ self.means),
            {name: weight for name, weight in zip(self.names, weights.tolist(), strict=True) if weight},
            dict(zip(self.terms.tolist(), term_weights.tolist(), strict=True)),
        )


def value_table(features: Sequence[Features]) -> tuple[list[str], Floats]:
    names = sorted(set[str]().union(*(item.values for item in features)))
    zeros = dict.fromkeys(names, 0.0)
    table = np.empty((len(features), len(names)))
    for row, item in zip(table, features, strict=True):
        row[:] = list({**zeros, **item.values}.values())
    return names, table


def _term_columns(features: Sequence[Features]) -> tuple[Indices, Floats, Any]:
    lengths = np.array([len(item.terms) for item in features])
    buckets = np.concatenate([np.asarray(item.terms, dtype=np.uint16) for item in features])
    counts = np.bincount(buckets, minlength=TERM_BUCKETS)
    terms = np.flatnonzero(counts >= _LEAST_TASKS_PER_TERM)
    scales = _TERM_SCALE * np.sqrt(1 + np.log(len(features) / counts[terms]))
    weights = np.repeat(1 / np.sqrt(np.maximum(lengths, 1), dtype=np.float32), lengths)
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    columns = sparse.csr_matrix((weights, buckets, starts), shape=(len(features), TERM_BUCKETS))[:, terms]
    columns.data *= scales.astype(np.float32)[columns.indices]
    return terms, scales, columns


def build_design(features: Sequence[Features], names: Sequence[str], table: Floats) -> FeatureMatrix:
    values = np.log1p(table)
    means, spreads = values.mean(axis=0), np.maximum(values.std(axis=0), _LEAST_SPREAD)
    constant = np.ptp(values, axis=0) == 0
    values -= means
    values /= spreads
    values[:, constant] = 0  # rounding would leave a trace to fit
    terms, scales, columns = _term_columns(features)
    if len(terms):
        values = sparse.hstack([sparse.csr_matrix(values, dtype=np.float32), columns], format="csr")
    return FeatureMatrix(names, means, spreads, terms, scales, values)
