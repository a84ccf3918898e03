"""An evaluation as a study: its tables, its charts and its JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from benchmarks.evaluation import policy_tables, prediction_tables
from benchmarks.evaluation.caveats import caveats
from benchmarks.evaluation.decisions import decision_table
from benchmarks.evaluation.evaluate import ORACLE, Evaluation
from benchmarks.evaluation.frontier import frontier_chart
from benchmarks.evaluation.policy_tables import Row
from benchmarks.evaluation.replay import SWEPT_POLICIES
from benchmarks.evaluation.verdict import verdict
from benchmarks.report.cells import counted, format_value
from benchmarks.report.study import Figure, Highlight, Study, Table, to_record
from router.settings.pool import AUTO_VERIFIED


def summarize(evaluation: Evaluation) -> Study:
    rows = policy_tables.policy_rows(evaluation)
    sweeps = {policy: policy_tables.sweep_rows(evaluation, policy) for policy in SWEPT_POLICIES}
    frontier_note = "Up and to the left is better. Each curve is one policy as the value of a pass rises."
    parts: list[Table | Figure] = [
        Figure("Frontier", [frontier_chart(evaluation, rows, sweeps)], frontier_note),
        policy_tables.policy_table(evaluation, rows),
        policy_tables.comparison_table(evaluation, rows),
        policy_tables.expectation_table(rows),
        policy_tables.fold_table(evaluation),
        policy_tables.budget_table(evaluation),
        *(policy_tables.sweep_table(evaluation, policy, swept) for policy, swept in sweeps.items()),
        prediction_tables.pair_table(evaluation),
        prediction_tables.prediction_table(evaluation),
        prediction_tables.calibration_figure(evaluation),
        prediction_tables.importance_table(evaluation),
        decision_table(evaluation),
    ]
    by_name = {str(row["policy"]): row for row in rows}
    tables = {part.key: part for part in parts if isinstance(part, Table)}
    notes = caveats(evaluation)
    return Study(
        "Router evaluation",
        _method(evaluation),
        parts,
        notes,
        _highlights(evaluation, by_name),
        _to_json(evaluation, rows, tables, sweeps) | {"notes": notes},
        verdict(evaluation, by_name),
    )


def _method(evaluation: Evaluation) -> str:
    method = "the given classifier"
    if evaluation.cross_validated:
        method = f"{len(evaluation.folds)}-fold cross-validation by group"
    return f"{counted(len(evaluation.tasks), 'recorded task')}, replayed with {method}."


def _highlights(evaluation: Evaluation, rows: Mapping[str, Row]) -> list[Highlight]:
    names = dict.fromkeys((f"always:{evaluation.best_single}", evaluation.policy, AUTO_VERIFIED, ORACLE))
    return [
        Highlight(
            name,
            format_value(rows[name]["pass_rate"], "rate"),
            " · ".join(
                filter(
                    None, (f"{format_value(rows[name]['cost_usd'], 'usd')} a task", str(rows[name]["remark"]))
                )
            ),
        )
        for name in names
    ]


def _to_json(
    evaluation: Evaluation,
    rows: Sequence[Row],
    tables: Mapping[str, Table],
    sweeps: Mapping[str, Sequence[Row]],
) -> dict[str, Any]:
    predictions = tables["predictions"].by_name()
    for name, bins in prediction_tables.calibrations(evaluation).items():
        predictions[name]["calibration"] = [
            to_record({"predicted": part.predicted, "observed": part.observed, "tasks": part.tasks})
            for part in bins
        ]
    return {
        "tasks": len(evaluation.tasks),
        "auc": {name: predictions.get(name, {}).get("auc") for name in evaluation.pool.names},
        "policies": {record.pop("policy"): record for record in map(to_record, rows)},
        "best_single": evaluation.best_single,
        "cross_validated": evaluation.cross_validated,
        "trained_on": evaluation.trained_on,
        "costs_assumed": evaluation.pool.costs_assumed,
        "cost_basis": dict(evaluation.pool.cost_basis),
        "sweeps": {policy: list(map(to_record, rows)) for policy, rows in sweeps.items()},
        "folds": tables["folds"].records(),
        "budgets": tables["budgets"].records(),
        "pair": next(iter(tables["pair"].records()), None),
        "predictions": predictions,
        "features": {row["feature"]: row["effect"] for row in tables["features"].rows},
    }
