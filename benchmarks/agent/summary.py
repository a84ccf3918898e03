"""The ways through a task beside each single entry, on the loops that all of them have finished."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

from benchmarks.journal import total_cost
from benchmarks.report.cells import Cell
from benchmarks.report.study import Column, Study, Table
from benchmarks.statistics import bootstrap_mean, paired_test, pass_rate
from classifier.run_log import AgentLoop, Sample
from router.settings.pool import AUTO

ORDINARY = "auto:ordinary"
# `auto` is asked to make the tests pass, so it starts cheap. Asked in ordinary words, it starts strong.
POLICIES = {AUTO: ("differences", "A cheap start"), ORDINARY: ("ordinary_differences", "A strong start")}

ByTask = Mapping[str, Sequence[Sample]]

_RESULTS = (
    Column("entry", "entry"),
    Column("pass_rate", "passed", "rate", plot=True),
    Column("cost_usd", "cost a task", "usd"),
    Column("turns", "turns", "number"),
    Column("test_runs", "test runs", "number"),
    Column("moved", "changed entry", "rate"),
)
_DIFFERENCES = (
    Column("entry", "against"),
    Column("pass_rate", "passes, points", "points", plot=True),
    Column("p_value", "p", "p"),
    Column("cost_usd", "cost a task", "usd"),
)


def summarize_loops(samples: Sequence[Sample], notes: Sequence[str]) -> Study:
    unfinished = {(sample.task_id, sample.sample) for sample in samples if not sample.is_judged}
    groups: defaultdict[str, defaultdict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for sample in sorted(samples, key=lambda sample: sample.entry not in POLICIES):
        if (sample.task_id, sample.sample) not in unfinished:
            groups[sample.entry][sample.task_id].append(sample)
    results = [{"entry": entry, **_figures(own)} for entry, own in groups.items()]
    judged, spent = sum(sample.is_judged for sample in samples), sum(map(total_cost, samples))
    summary = (
        f"{judged:,} of {len(samples):,} loops have a verdict, for ${spent:.4f}. "
        f"Tasks that every entry and policy has finished: {len(groups.get(AUTO, ())):,}."
    )
    note = (
        f"`{AUTO}` is asked to make the tests pass, so it starts cheap. `{ORDINARY}` is asked for the "
        "feature, so it starts strong and may hand down. Turns and test runs are means for a task."
    )
    tables = [Table("results", "Measured results", _RESULTS, results, note)]
    singles = {entry: own for entry, own in groups.items() if entry not in POLICIES}
    for policy, (key, title) in POLICIES.items():
        if policy in groups:
            rows = [{"entry": entry, **_difference(groups[policy], own)} for entry, own in singles.items()]
            tables.append(
                Table(key, f"{title} ({policy}) minus each entry", _DIFFERENCES, rows, "Paired by task.")
            )
    return Study("Agent benchmark run", summary, tables if groups else [], notes)


def _figures(own: ByTask) -> dict[str, Cell]:
    loops = [sample.agent or AgentLoop() for samples in own.values() for sample in samples]
    return {
        "pass_rate": pass_rate(_by_task(own, _passed)),
        "cost_usd": fmean(_by_task(own, _cost)),
        "turns": fmean(len(loop.turns) for loop in loops),
        "test_runs": fmean(loop.test_runs for loop in loops),
        "moved": fmean(len(set(loop.turns)) > 1 for loop in loops),
    }


def _difference(routed: ByTask, single: ByTask) -> dict[str, Cell]:
    passes = paired_test(_by_task(routed, _passed), _by_task(single, _passed))
    costs = [a - b for a, b in zip(_by_task(routed, _cost), _by_task(single, _cost), strict=True)]
    return {
        "pass_rate": passes.difference if passes else None,
        "p_value": passes.p_value if passes else None,
        "cost_usd": bootstrap_mean(costs),
    }


def _by_task(own: ByTask, figure: Callable[[Sample], float]) -> list[float]:
    return [fmean(map(figure, own[task])) for task in sorted(own)]


def _passed(sample: Sample) -> float:
    return sample.verdict == "passed"


def _cost(sample: Sample) -> float:
    return sample.cost_usd or 0.0
