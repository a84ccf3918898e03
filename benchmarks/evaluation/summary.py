"""An evaluation as a study: its tables, its charts, its JSON, and the verdict in a sentence."""

from collections.abc import Mapping, Sequence
from typing import Any

from benchmarks.evaluation import policy_tables, prediction_tables
from benchmarks.evaluation.caveats import caveats
from benchmarks.evaluation.decisions import decision_table
from benchmarks.evaluation.evaluate import ORACLE, Evaluation
from benchmarks.evaluation.frontier import frontier_chart
from benchmarks.evaluation.policy_tables import Row
from benchmarks.evaluation.replay import SWEPT_POLICIES
from benchmarks.report.cells import format_cell, format_value
from benchmarks.report.study import Figure, Highlight, Study, Table, to_record
from benchmarks.statistics import Estimate
from router.pool import AUTO_VERIFIED


def summarize(evaluation: Evaluation) -> Study:
    rows = policy_tables.policy_rows(evaluation)
    sweeps = {policy: policy_tables.sweep_rows(evaluation, policy) for policy in SWEPT_POLICIES}
    frontier_note = "Up and to the left is better. Each curve is one policy as the value of a pass rises."
    parts: list[Table | Figure] = [
        Figure("Frontier", [frontier_chart(evaluation, rows, sweeps)], frontier_note),
        policy_tables.policy_table(evaluation, rows),
        policy_tables.comparison_table(evaluation, rows),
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
        f"{_method(evaluation)} {_verdict(evaluation, by_name)}",
        parts,
        notes,
        _highlights(evaluation, by_name),
        _to_json(evaluation, tables, sweeps) | {"notes": notes},
    )


def _method(evaluation: Evaluation) -> str:
    method = "the given classifier"
    if evaluation.cross_validated:
        method = f"{len(evaluation.folds)}-fold cross-validation by group"
    return f"{len(evaluation.tasks):,} recorded tasks, replayed with {method}."


def _verdict(evaluation: Evaluation, rows: Mapping[str, Row]) -> str:
    row, best = rows[evaluation.policy], rows[f"always:{evaluation.best_single}"]
    gain = row["over_random_mix"]
    judgement = "no gain from routing is shown"
    if isinstance(gain, Estimate) and gain.low > 0:
        judgement = "it could pay, given tests to run" if row["upper_bound"] else "routing pays"
    elif isinstance(gain, Estimate) and gain.high < 0:
        judgement = "routing does not pay"
    if "placeholder" in evaluation.pool.cost_basis.values():
        judgement += ", but some prices are only placeholders"
    return (
        f"{evaluation.policy} passes {_offer(row)}, and always calling {evaluation.best_single} "
        f"{_offer(best)}. Its gain over the best random mix on the same budget is "
        f"{format_cell(gain, 'points')} points: {judgement}."
    )


def _offer(row: Row) -> str:
    return f"{format_value(row['pass_rate'], 'rate')} for {format_value(row['cost_usd'], 'usd')} a task"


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
    evaluation: Evaluation, tables: Mapping[str, Table], sweeps: Mapping[str, Sequence[Row]]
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
        "policies": tables["policies"].by_name(),
        "best_single": evaluation.best_single,
        "cross_validated": evaluation.cross_validated,
        "trained_on": evaluation.trained_on,
        "costs_assumed": evaluation.pool.costs_assumed,
        "cost_basis": dict(evaluation.pool.cost_basis),
        "sweeps": {policy: list(map(to_record, rows)) for policy, rows in sweeps.items()},
        "budgets": tables["budgets"].records(),
        "pair": next(iter(tables["pair"].records()), None),
        "predictions": predictions,
        "features": {row["feature"]: row["effect"] for row in tables["features"].rows},
    }
