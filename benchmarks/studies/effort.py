"""One model at several reasoning efforts (arXiv 2607.02436): first tries, corrective prompts and cost."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from benchmarks.evaluation.pool import Pool, list_names
from benchmarks.evaluation.pricing import split_effort
from benchmarks.evaluation.recorded import Recorded
from benchmarks.report.cells import Cell
from benchmarks.report.study import Column, Study, Table
from benchmarks.statistics import (
    Floats,
    bootstrap_mean,
    bootstrap_median,
    fisher_exact,
    paired_test,
    pass_rate,
)
from benchmarks.studies.measurements import Measurements, call_costs
from classifier.run_log import Correction, Sample
from linter.prompts.find import find_test_files
from plumbing.errors import SpecrouteError
from router.settings.efforts import LEVELS

Row = dict[str, Cell]

_ENTRY = Column("entry", "entry")
_FIRST_TRY_COLUMNS = (
    _ENTRY,
    Column("tasks", "tasks", "count"),
    Column("first_try_rate", "first try", "rate", plot=True),
    Column("needing_correction", "need correcting", "count"),
    Column("median_cost_usd", "median cost", "usd"),
    Column("cost_basis", "cost source"),
)
_CORRECTION_COLUMNS = (
    _ENTRY,
    Column("corrective_prompts", "prompts per task", "number", plot=True),
    Column("corrected_rate", "passed in the end", "rate"),
    Column("median_total_cost_usd", "median cost in all", "usd"),
)
_COMPARISON_COLUMNS = (
    _ENTRY,
    Column("baseline", "against"),
    Column("difference", "first try, points", "points", plot=True),
    Column("fisher_p", "Fisher's p", "p"),
    Column("paired_p", "paired p", "p"),
    Column("cost_ratio", "times the median cost", "number"),
)
_LADDER_COLUMNS = (
    Column("plan", "plan"),
    Column("pass_rate", "pass rate", "rate", plot=True),
    Column("retries", "retries per task", "number"),
    Column("cost_usd", "mean cost", "usd"),
    Column("remark", ""),
)


class EffortError(SpecrouteError):
    """The outcomes hold no model at two efforts."""


def effort_study(measured: Measurements, pool: Pool, chosen: Sequence[str] = ()) -> Study:
    """Compare `chosen`, lowest effort first, or else every model that ran at several efforts."""
    ladders = [_named_ladder(pool, chosen)] if chosen else _find_ladders(measured, pool)
    efforts: list[Row] = []
    comparisons: list[Row] = []
    plans: list[Row] = []
    for ladder in ladders:
        tasks = [task for task in measured.tasks if all(name in task.outcomes for name in ladder)]
        if not tasks:
            continue
        passed = np.array([[task.outcomes[name].passed for name in ladder] for task in tasks])
        recorded = Recorded(ladder, passed, np.array([call_costs(pool, tasks, name) for name in ladder]).T)
        ids = {task.task_id for task in tasks}
        samples = [sample for sample in measured.samples if sample.task_id in ids]
        efforts += [_effort_row(recorded, column, pool, samples) for column in range(len(ladder))]
        comparisons += [
            _comparison_row(recorded, low, high, pool) for high in range(len(ladder)) for low in range(high)
        ]
        tests_hidden = not all(find_test_files(task.prompt) for task in tasks)
        plans += [_ladder_row(recorded, length, tests_hidden) for length in range(2, len(ladder) + 1)]
    if not efforts and chosen:
        raise EffortError(f"no task has an outcome for each of {list_names(chosen)}")
    if not efforts:
        raise EffortError(
            f"found no model that ran the same tasks at two efforts among {list_names(pool.names, 30)}; "
            "name the entries, lowest effort first, with --entries"
        )
    corrected = [row for row in efforts if row["corrective_prompts"] is not None]
    shown = [str(row["entry"]) for row in efforts]
    notes = [*measured.notes(), *pool.assumption_notes(shown)]
    if not pool.recorded_costs.keys() >= set(shown):
        notes.append("Without recorded costs, this cannot show how much more a higher effort costs.")
    if not corrected:
        notes.append(
            "No corrective prompts were recorded (`specroute bench run --corrections N` sends them). Each "
            "task that needs correcting would take at least one."
        )
    tests_note = (
        "Fisher's exact test treats the two as separate samples. The paired test uses the shared tasks."
    )
    plans_note = (
        "A failed answer is retried at the next effort, without feedback. Where a prompt holds no test "
        "file, the router could not tell a failed answer, and the figure is an upper bound."
    )
    parts = (
        Table("efforts", "First tries", _FIRST_TRY_COLUMNS, efforts),
        Table("corrections", "Corrective prompts", _CORRECTION_COLUMNS, corrected),
        Table("comparisons", "More effort against less", _COMPARISON_COLUMNS, comparisons, tests_note),
        Table("escalations", "Raising effort on failure", _LADDER_COLUMNS, plans, plans_note),
    )
    return Study("Reasoning effort", "Each model's efforts, on the tasks that all of them ran.", parts, notes)


def _named_ladder(pool: Pool, chosen: Sequence[str]) -> list[str]:
    known = {**pool.spellings, **{name: name for name in pool.names}}
    if unknown := [name for name in chosen if name not in known]:
        raise EffortError(
            f"no outcomes for {list_names(unknown)}; there are some for {list_names(pool.names, 30)}"
        )
    ladder = list(dict.fromkeys(known[name] for name in chosen))
    if len(ladder) < 2:
        raise EffortError("--entries needs at least two entries to compare")
    return ladder


def _find_ladders(measured: Measurements, pool: Pool) -> list[list[str]]:
    """An entry's model and effort come from its run log, else from the pool, else from its name."""
    logged = {
        s.entry: (s.model, s.reasoning_effort) for s in measured.samples if s.model and s.reasoning_effort
    }
    models: dict[str, dict[str, int]] = defaultdict(dict)
    for entry in pool.config.models:
        model, effort = split_effort(entry.name)
        if entry.name in logged:
            model, effort = logged[entry.name]
        elif entry.reasoning_effort and (pool.configured or not effort):
            model, effort = entry.model, entry.reasoning_effort
        if effort:
            models[model][entry.name] = LEVELS.index(effort) if effort in LEVELS else len(LEVELS)
    return [sorted(ranks, key=ranks.__getitem__) for ranks in models.values() if len(ranks) > 1]


def _effort_row(recorded: Recorded, column: int, pool: Pool, samples: Sequence[Sample]) -> Row:
    name, played = recorded.names[column], recorded.always(column)
    return {
        "entry": name,
        "tasks": len(played.passed),
        "first_try_rate": pass_rate(played.passed),
        "needing_correction": round(float((1 - played.passed).sum())),
        "median_cost_usd": bootstrap_median(played.cost),
        "cost_basis": pool.cost_basis[name],
        **_corrections(name, samples),
    }


def _corrections(name: str, samples: Sequence[Sample]) -> Mapping[str, Cell]:
    by_task: dict[str, list[tuple[float, float, float]]] = defaultdict(list)
    were_sent = any(sample.corrections for sample in samples)
    for sample in samples:
        if were_sent and sample.entry == name:
            tries: list[Sample | Correction] = [sample, *sample.corrections]
            cost = sum(np.nan if attempt.cost_usd is None else attempt.cost_usd for attempt in tries)
            by_task[sample.task_id].append((len(sample.corrections), tries[-1].verdict == "passed", cost))
    prompts, passed, costs = np.array([np.mean(task, axis=0) for task in by_task.values()]).reshape(-1, 3).T
    return {
        "corrective_prompts": bootstrap_mean(prompts),
        "corrected_rate": pass_rate(passed),
        "median_total_cost_usd": bootstrap_median(costs[~np.isnan(costs)]),
    }


def _passes(shares: Floats) -> tuple[int, int]:
    """A task is one trial however many samples it has, since its samples are not independent."""
    return round(float(shares.sum())), len(shares)


def _comparison_row(recorded: Recorded, low: int, high: int, pool: Pool) -> Row:
    less, more = recorded.always(low), recorded.always(high)
    test = paired_test(more.passed, less.passed)
    assert test is not None
    # A ratio of assumed costs would only repeat the assumption.
    measured = all(recorded.names[column] in pool.recorded_costs for column in (low, high))
    baseline_cost = float(np.median(less.cost)) if measured else None
    return {
        "entry": recorded.names[high],
        "baseline": recorded.names[low],
        "difference": test.difference,
        "fisher_p": fisher_exact(*_passes(more.passed), *_passes(less.passed)),
        "paired_p": test.p_value,
        "cost_ratio": float(np.median(more.cost)) / baseline_cost if baseline_cost else None,
    }


def _ladder_row(recorded: Recorded, length: int, tests_hidden: bool) -> Row:
    played = recorded.play(np.tile(np.arange(length, dtype=np.int16), (len(recorded.passed), 1)))
    retries = np.cumprod(1 - recorded.passed[:, : length - 1], axis=1).sum(axis=1)
    return {
        "plan": " > ".join(recorded.names[:length]),
        "pass_rate": pass_rate(played.passed),
        "retries": bootstrap_mean(retries),
        "cost_usd": bootstrap_mean(played.cost),
        "upper_bound": tests_hidden,
        "remark": "upper bound" if tests_hidden else "",
    }
