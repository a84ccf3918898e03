"""The report on a replay of whole tasks."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from benchmarks.evaluation.baselines import worth_their_price
from benchmarks.evaluation.policy_tables import COST, PASS_RATE, Row, with_estimates
from benchmarks.evaluation.recorded import Played
from benchmarks.evaluation.whole_tasks.replay import CHEAP_FIRST, RECOVERED, Way, WholeTaskReplay
from benchmarks.report.cells import counted, format_number
from benchmarks.report.charts import Axis, Chart, Point, Series
from benchmarks.report.study import Column, Figure, Highlight, Study, Table
from router.planning.lineup import WORKER_SHARE
from router.settings.pool import AUTO

_METHOD = (
    f"{AUTO} is an ordinary task, and {CHEAP_FIRST} is what {AUTO} does when your own tests define the task. "
    "On the left, the agent's tests catch no failure, so nothing moves up; on the right, they catch all. "
    "Real runs lie between, and most failed runs end with the agent's own tests green. No record shows a "
    f"hand-over, so it is modelled. After a hand-down the worker does {WORKER_SHARE:.0%} of the work and "
    "passes as it does alone. A move up costs the stronger entry's whole run and closes "
    f"{RECOVERED:.0%} of the gap between the two."
)


def summarize_whole_tasks(replay: WholeTaskReplay, policy: str) -> Study:
    policies, entries, folds = _policy_table(replay), _entry_table(replay), _fold_table(replay)
    best = replay.recorded.names[column := worth_their_price(replay.recorded)[-1]]
    single, (none, every) = replay.recorded.always(column), replay.played[policy]
    notes = [*replay.pool.notes, *replay.pool.assumption_notes()]
    data = {
        "tasks": len(replay.tasks),
        "whole_tasks": True,
        "policies": entries.by_name() | policies.by_name(),
        "method": _METHOD,
        "best_single": best,
        "cross_validated": True,
        "costs_assumed": replay.pool.costs_assumed,
        "cost_basis": dict(replay.pool.cost_basis),
        "folds": folds.records(),
        "notes": notes,
    }
    highlights = {
        f"always:{best}": single,
        f"{policy}, no failure caught": none,
        f"{policy}, all caught": every,
    }
    return Study(
        "Router evaluation on whole tasks",
        f"{counted(len(replay.tasks), 'recorded task')}, replayed with {len(replay.folds)} folds by group.",
        [Figure("Frontier", [_chart(replay)], "Up and to the left is better."), entries, folds, policies],
        notes,
        [Highlight(name, _rate(played), _cost(played)) for name, played in highlights.items()],
        data,
        f"{policy} passes {_offer(none)} if the agent's tests catch no failure, and {_offer(every)} if they "
        f"catch every one. Always calling {best} passes {_offer(single)}.",
    )


def _rate(played: Played) -> str:
    return format_number(played.pass_rate, "rate")


def _cost(played: Played) -> str:
    return f"{format_number(played.mean_cost, 'usd')} a task"


def _offer(played: Played) -> str:
    return f"{_rate(played)} for {_cost(played)}"


def _tasks_played(played: Played) -> int:
    return int((~np.isnan(played.passed)).sum())


def _policy_table(replay: WholeTaskReplay) -> Table:
    rows: list[Row] = [
        {"policy": name, "tasks": _tasks_played(each.none_caught)} for name, each in replay.played.items()
    ]
    measures = [
        {
            "pass_rate": none.passed,
            "cost_usd": none.cost,
            "pass_rate_all_caught": every.passed,
            "cost_usd_all_caught": every.cost,
        }
        for none, every in replay.played.values()
    ]
    columns = [
        Column("policy", "policy"),
        Column("tasks", "tasks", "count"),
        Column("pass_rate", "none caught", "rate"),
        COST,
        Column("pass_rate_all_caught", "all caught", "rate"),
        Column("cost_usd_all_caught", "cost per task", "usd"),
    ]
    return Table("policies", "Ways through a task", columns, with_estimates(rows, measures), _METHOD)


def _singles(replay: WholeTaskReplay) -> Mapping[str, Played]:
    return {name: replay.recorded.always(column) for column, name in enumerate(replay.recorded.names)}


def _entry_table(replay: WholeTaskReplay) -> Table:
    singles = _singles(replay)
    rows: list[Row] = [
        {"policy": f"always:{name}", "tasks": _tasks_played(each)} for name, each in singles.items()
    ]
    measures = [{"pass_rate": each.passed, "cost_usd": each.cost} for each in singles.values()]
    columns = [Column("policy", "policy"), Column("tasks", "tasks", "count"), PASS_RATE, COST]
    return Table("entries", "Each entry alone", columns, with_estimates(rows, measures))


def _fold_table(replay: WholeTaskReplay) -> Table:
    rows: list[Row] = []
    for number, (tasks, lineup) in enumerate(replay.folds, 1):
        rows.append({"fold": number, "tasks": len(tasks)})
        if lineup:
            rows[-1] |= {
                "strong": lineup.strong.name,
                "worker": lineup.worker.name if lineup.worker else None,
                "cheap_start": lineup.cheap_start.name,
                "best": lineup.best.name,
            }
    columns = [
        Column("fold", "fold", "count"),
        Column("tasks", "tasks", "count"),
        Column("strong", "starts"),
        Column("worker", "carries on"),
        Column("cheap_start", "cheap start"),
        Column("best", "strongest"),
    ]
    note = f"Chosen from the other folds, with a task worth ${replay.pool.config.routing.task_value:g}."
    return Table("folds", "Who plays which part", columns, rows, note)


def _chart(replay: WholeTaskReplay) -> Chart:
    def points(played: Mapping[str, Played]) -> list[Point]:
        return [Point(each.mean_cost, each.pass_rate, name) for name, each in played.items()]

    moving = {
        f"{name}, {caught}": played
        for name in (AUTO, CHEAP_FIRST)
        for caught, played in zip(("none caught", "all caught"), replay.played[name], strict=True)
    }
    series = [
        Series("one entry always", points(_singles(replay)), "points"),
        Series("policies", points(moving), "rings"),
    ]
    cost = Axis("cost per task", "usd", log=True)
    return Chart("Pass rate against cost", cost, Axis("pass rate", "rate"), series)


def whole_task_decisions(replay: WholeTaskReplay, policy: str) -> Iterator[dict[str, Any]]:
    recorded, (none, every) = replay.recorded, replay.played[policy]
    for row, task in enumerate(replay.tasks):
        way = replay.ways[row].get(policy)
        passing = np.where(recorded.passed[row] >= 0.5, recorded.cost[row], np.inf)
        yield {
            "task_id": task.task_id,
            "group": task.group,
            "policy": policy,
            "model": way and way.entries[0],
            "cheapest_passing": recorded.names[int(passing.argmin())] if np.isfinite(passing).any() else None,
            "plan": way.entries if way else [],
            "reason": _reason(way),
            "passed": _number(none.passed[row]),
            "cost_usd": _number(none.cost[row]),
            "passed_all_caught": _number(every.passed[row]),
            "cost_usd_all_caught": _number(every.cost[row]),
        }


def _reason(way: Way | None) -> str:
    if way is None:
        return "No entry that ran this task has figures from the other folds."
    work = f"{way.opener} starts and {way.doer} carries on." if way.opener else f"{way.doer} does the task."
    return f"{work} A stall moves it to {', then '.join(way.above)}." if way.above else work


def _number(value: float) -> float | None:
    return None if math.isnan(value) else round(float(value), 9)
