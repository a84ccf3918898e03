"""The chart of pass rate against cost."""

from collections.abc import Mapping, Sequence

import numpy as np

from benchmarks.evaluation.evaluate import ORACLE, Evaluation
from benchmarks.evaluation.policy_tables import Row
from benchmarks.report.charts import Axis, Chart, Point, Series
from benchmarks.statistics import Estimate


def frontier_chart(
    evaluation: Evaluation, policies: Sequence[Row], sweeps: Mapping[str, Sequence[Row]]
) -> Chart:
    by_name = {str(row["policy"]): row for row in policies}
    series = [
        Series(
            policy + (", upper bound" if evaluation.is_upper_bound(policy) else ""),
            [_point(row, detail=f"pass_value {row['pass_value']}") for row in rows],
        )
        for policy, rows in sweeps.items()
    ]
    entries = [_point(by_name[f"always:{name}"], label=name) for name in evaluation.recorded.names]
    others = [_point(by_name[name], label=name) for name in ("heuristic", ORACLE) if name in by_name]
    series += [
        Series("one entry always", entries, "points"),
        Series("other policies", others, "points"),
        Series("best random mix", _mix_line(evaluation), "reference"),
    ]
    basis = ", assumed" if evaluation.pool.costs_assumed else ", recorded"
    cost = Axis(f"cost per task{basis}", "usd", log=True)
    return Chart("Pass rate against cost", cost, Axis("pass rate", "rate"), [s for s in series if s.points])


def _point(row: Row, label: str = "", detail: str = "") -> Point:
    rate, cost = row["pass_rate"], row["cost_usd"]
    assert isinstance(rate, Estimate) and isinstance(cost, Estimate)
    return Point(cost.value, rate.value, label, (rate.low, rate.high) if label else None, detail)


def _mix_line(evaluation: Evaluation) -> list[Point]:
    """A mix is straight in cost, so on a log scale it takes many points to draw."""
    costs = [entry.mean_cost for entry in evaluation.mixable]
    rates = [entry.pass_rate for entry in evaluation.mixable]
    if len(costs) < 2:
        return []
    steps = np.union1d(np.geomspace(costs[0] or costs[1], costs[-1], 60), costs)
    return [Point(float(cost), float(np.interp(cost, costs, rates))) for cost in steps]
