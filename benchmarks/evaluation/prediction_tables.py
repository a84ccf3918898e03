"""How good the classifier's chances were, and what they rest on."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.evaluation.evaluate import Evaluation
from benchmarks.evaluation.prediction_scores import (
    CalibrationBin,
    auc,
    brier,
    calibration,
    calibration_error,
    pair_scores,
)
from benchmarks.report.cells import Cell
from benchmarks.report.charts import Axis, Chart, Point, Series
from benchmarks.report.study import Column, Figure, Table
from benchmarks.statistics import Floats

_FEATURES_SHOWN = 12


def _predicted(evaluation: Evaluation) -> Iterator[tuple[str, Floats, Floats]]:
    """Each entry's chances and outcomes, on the tasks that have both."""
    for column, name in enumerate(evaluation.recorded.names):
        chances, passed = evaluation.replay.p_pass[:, column], evaluation.recorded.passed[:, column]
        known = ~np.isnan(chances + passed)
        if known.any():
            yield name, chances[known], passed[known]


def calibrations(evaluation: Evaluation) -> dict[str, list[CalibrationBin]]:
    return {name: calibration(chances, passed) for name, chances, passed in _predicted(evaluation)}


def prediction_table(evaluation: Evaluation) -> Table:
    rows: list[dict[str, Cell]] = [
        {
            "entry": name,
            "auc": auc(chances, passed),
            "brier": brier(chances, passed),
            "brier_of_mean": brier(float(passed.mean()), passed),
            "calibration_error": calibration_error(calibration(chances, passed)),
            "borrowed_from": evaluation.replay.borrowed.get(name),
        }
        for name, chances, passed in _predicted(evaluation)
    ]
    columns = [
        Column("entry", "entry"),
        Column("auc", "AUC", "number"),
        Column("brier", "Brier", "number"),
        Column("brier_of_mean", "Brier of the mean", "number"),
        Column("calibration_error", "calibration error", "rate"),
        Column("borrowed_from", "borrowed from"),
    ]
    note = (
        "An AUC of 0.5 is a guess. A useful Brier score is below that of always predicting the entry's mean."
    )
    return Table("predictions", "Predictions", columns, rows, note)


def calibration_figure(evaluation: Evaluation) -> Figure:
    diagonal = Series("", [Point(0, 0), Point(1, 1)], "reference")
    charts = [
        Chart(
            name,
            Axis("predicted", "rate"),
            Axis("passed", "rate"),
            [diagonal, Series("", [_calibration_point(part) for part in bins])],
        )
        for name, bins in calibrations(evaluation).items()
    ]
    note = "Tasks in bins of equal size by predicted chance. On the dashed line, a chance means what it says."
    return Figure("Calibration", charts, note)


def _calibration_point(part: CalibrationBin) -> Point:
    seen = part.observed
    return Point(part.predicted, seen.value, interval=(seen.low, seen.high), detail=f"{part.tasks:,} tasks")


def pair_table(evaluation: Evaluation) -> Table:
    """APGR and CPT. The table is empty unless the pool has two entries that differ in pass rate."""
    names, passed, chances = evaluation.recorded.names, evaluation.recorded.passed, evaluation.replay.p_pass
    known = ~np.isnan((passed + chances).sum(axis=1))
    rows: list[dict[str, Cell]] = []
    if len(names) == 2 and known.any():
        passed, chances = passed[known], chances[known]
        weak, strong = np.argsort(passed.mean(axis=0))
        if scores := pair_scores(chances[:, strong] - chances[:, weak], passed[:, strong] - passed[:, weak]):
            roles = {"strong": names[strong], "weak": names[weak]}
            rows.append({**roles, "apgr": scores.apgr, "cpt_50": scores.cpt_50, "cpt_80": scores.cpt_80})
    columns = [
        Column("strong", "strong"),
        Column("weak", "weak"),
        Column("apgr", "APGR", "number"),
        Column("cpt_50", "CPT(50%)", "rate"),
        Column("cpt_80", "CPT(80%)", "rate"),
    ]
    note = (
        "APGR is the mean share of the gap between the two models that routing recovers (0.5 at random). "
        "CPT is the share of calls that the strong model needs to recover 50% or 80% of it."
    )
    return Table("pair", "RouteLLM's measures", columns, rows, note)


def importance_table(evaluation: Evaluation) -> Table:
    effects: dict[str, float] = defaultdict(float)
    mostly_text = 2 * evaluation.hidden_tests > len(evaluation.tasks)
    for classifier in (fold.classifier for fold in evaluation.folds):
        if mostly_text and classifier.handles_text:
            classifier = replace(classifier, files=None)
        for name, effect in classifier.importances().items():
            effects[name] += effect / len(evaluation.folds)
    largest = sorted(effects, key=lambda name: -abs(effects[name]))[:_FEATURES_SHOWN]
    predicted = not np.isnan(evaluation.replay.p_pass).all()
    rows: list[dict[str, Cell]] = [
        {"feature": name, "effect": effects[name]} for name in largest if predicted
    ]
    columns = [Column("feature", "feature"), Column("effect", "effect", "number", plot=True)]
    note = "How far one standard deviation moves the average model, in probits. Negative means harder."
    return Table("features", "Which features matter", columns, rows, note, detail=True)
