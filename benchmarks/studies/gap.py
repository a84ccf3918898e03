"""The reasoning gap (arXiv 2410.01748): Δ = S_combined − S1 × S2."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.evaluation.parallel import default_jobs
from benchmarks.evaluation.pool import list_names, match_pool
from benchmarks.evaluation.preparing import routing_tasks
from benchmarks.report.cells import Cell, counted
from benchmarks.report.charts import Axis, Chart, Point, Series
from benchmarks.report.study import Column, Figure, Study, Table
from benchmarks.statistics import Estimate, Floats, bootstrap, pass_rate
from benchmarks.studies.gap_matching import CombinedAndParts, match_tasks
from benchmarks.studies.measurements import Measurements
from classifier.run_log import Sample
from plumbing.errors import SpecrouteError
from router.settings.config import LintSettings

Row = dict[str, Cell]

_ENTRY = Column("entry", "entry")
_GAP_COLUMNS = (
    _ENTRY,
    Column("pairs", "pairs", "count"),
    Column("first", "S1", "rate"),
    Column("second", "S2", "rate"),
    Column("combined", "combined", "rate"),
    Column("gap", "gap", "points", plot=True),
    Column("gap_passable", "gap, passable files", "points", plot=True),
)
_LOSS_COLUMNS = (
    _ENTRY,
    Column("first_feature_loss", "first feature", "points", plot=True),
    Column("second_feature_loss", "second feature", "points", plot=True),
)


class GapError(SpecrouteError):
    """The single and the combined outcomes have nothing in common."""


def gap_study(single: Measurements, duo: Measurements, config_path: Path | None) -> Study:
    pool = match_pool([*single.tasks, *duo.tasks], config_path)
    single, duo = single.for_pool(pool), duo.for_pool(pool)
    matches, unmatched = match_tasks(single.tasks, duo.tasks)
    if not matches:
        raise GapError(
            "no combined task matches two single ones. Ids must look like SUITE/CATEGORY/first_second, "
            "SUITE/CATEGORY/first and SUITE/CATEGORY/second; are --single and --duo the right way round?"
        )
    passable = _passable(matches, pool.config.lint)
    first_feature = _first_feature_results(matches, single.samples, duo.samples)
    rows = [row for name in pool.names if (row := _entry_row(name, matches, passable, first_feature))]
    if not rows:
        raise GapError("no entry ran both a combined task and its single ones; join spellings with `aliases`")
    notes = [*dict.fromkeys([*single.notes(), *duo.notes()]), *pool.notes]
    if one_sided := [name for name in pool.names if all(row["entry"] != name for row in rows)]:
        notes.append(f"Left out, without results on both kinds of task: {list_names(one_sided)}.")
    if unmatched:
        notes.append(f"Left out: {counted(unmatched, 'combined task')} without exactly two single ones.")
    summary = (
        f"{len(matches):,} combined tasks, each matched with its two single tasks; {(~passable).sum():,} "
        "have an unpassable file. The gap is the combined pass rate minus S1 × S2, in points."
    )
    gaps = Table("gaps", "Gap by entry", _GAP_COLUMNS, rows)
    parts = (gaps, _loss_table(rows), _figure(rows))
    return Study("Reasoning gap", summary, parts, notes, data=gaps.by_name())


def _passable(matches: Sequence[CombinedAndParts], lint: LintSettings) -> NDArray[np.bool_]:
    tasks = {task.prompt: task for match in matches for task in match}
    routed = routing_tasks(list(tasks.values()), lint, default_jobs())
    unpassable = {prompt for prompt, task in zip(tasks, routed, strict=True) if task.unpassable}
    return np.array([unpassable.isdisjoint(task.prompt for task in match) for match in matches])


def _first_feature_results(
    matches: Sequence[CombinedAndParts], single: Sequence[Sample], combined: Sequence[Sample]
) -> dict[tuple[str, str], list[bool]]:
    """By entry and combined task, whether each answer passed the tests that came from the first task."""
    test_counts: dict[str, int] = defaultdict(int)
    for sample in single:
        test_counts[sample.task_id] = max(test_counts[sample.task_id], len(sample.tests))
    leading = {match.combined.task_id: test_counts[match.first.task_id] for match in matches}
    results = defaultdict(list)
    for sample in combined:
        # An answer that breaks before any test runs has no results, and has failed both features.
        if (count := leading.get(sample.task_id)) and (sample.tests or sample.verdict == "failed"):
            passes = sum(test.passed for test in sample.tests[:count])
            results[sample.entry, sample.task_id].append(passes == count)
    return results


def _entry_row(
    name: str,
    matches: Sequence[CombinedAndParts],
    passable: NDArray[np.bool_],
    first_feature: Mapping[tuple[str, str], list[bool]],
) -> Row | None:
    ran = [number for number, match in enumerate(matches) if all(name in task.outcomes for task in match)]
    if not ran:
        return None
    results = np.array([[task.outcomes[name].passed for task in matches[number]] for number in ran])
    combined, first, second = results.T
    led = [np.mean(first_feature.get((name, matches[number].combined.task_id), np.nan)) for number in ran]
    split = np.column_stack([results, led])[~np.isnan(led)].T
    return {
        "entry": name,
        "gap": _gap(results),
        "gap_passable": _gap(results[passable[ran]]),
        "pairs": len(ran),
        "passable_pairs": int(passable[ran].sum()),
        "first": float(first.mean()),
        "second": float(second.mean()),
        "combined": pass_rate(combined),
        "expected": float(first.mean() * second.mean()),
        "first_feature_loss": bootstrap(lambda both, s1, s2, led: (s1 - led) * s2, *split),
        "second_feature_loss": bootstrap(lambda both, s1, s2, led: led * s2 - both, *split),
    }


def _gap(results: Floats) -> Estimate | None:
    return bootstrap(lambda both, first, second: both - first * second, *results.T)


def _loss_table(rows: Sequence[Row]) -> Table:
    note = (
        "The two losses add up to minus the gap. The first is what the first feature's tests lose by sharing "
        "a file with another feature; the second is what is lost after they have passed."
    )
    split = [row for row in rows if row["first_feature_loss"] is not None]
    return Table("losses", "Where the points are lost", _LOSS_COLUMNS, split, note)


def _figure(rows: Sequence[Row]) -> Figure:
    points = [
        Point(expected, seen.value, str(row["entry"]), (seen.low, seen.high))
        for row in rows
        if isinstance(expected := row["expected"], float) and isinstance(seen := row["combined"], Estimate)
    ]
    ends = [end for point in points for end in (point.x, point.y)]
    no_gap = Series("no gap", [Point(end, end) for end in (min(ends), max(ends))], "reference")
    axes = Axis("expected from the single tasks, S1 × S2", "rate"), Axis("combined tasks passed", "rate")
    chart = Chart("Combined against expected", *axes, [Series("entries", points, "points"), no_gap])
    return Figure(chart.title, [chart], "The further below the line, the wider the gap.")
