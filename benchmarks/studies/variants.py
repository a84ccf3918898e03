"""Prompt variants, paired on the same tasks: does rewriting, the note or a hint help?"""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from benchmarks.report.cells import Cell
from benchmarks.report.study import Column, Table
from benchmarks.statistics import paired_test, pass_rate
from classifier.run_log import Sample

_COMPARISONS = (("rewritten", "raw"), ("note", "raw"), ("note", "rewritten"), ("hints", "rewritten"))
_ALL_ENTRIES = "all entries"

_Shares = Mapping[str, Mapping[str, list[float]]]  # by variant and task, the result of each sample


def variant_table(samples: Sequence[Sample]) -> Table:
    results: dict[str, dict[str, dict[str, list[float]]]] = defaultdict(
        lambda: defaultdict(lambda: defaultdict(list))
    )
    for sample in samples:
        if sample.is_label:
            results[sample.entry][sample.variant][sample.task_id].append(float(sample.verdict == "passed"))
    rows = []
    for variant, baseline in _comparisons({sample.variant for sample in samples}):
        pairs = {
            entry: paired for entry, shares in results.items() if (paired := _pair(shares, variant, baseline))
        }
        rows += [_row(entry, variant, baseline, list(paired.values())) for entry, paired in pairs.items()]
        if len(pairs) > 1:
            rows.append(_row(_ALL_ENTRIES, variant, baseline, _over_entries(list(pairs.values()))))
    columns = [
        Column("entry", "entry"),
        Column("variant", "variant"),
        Column("baseline", "against"),
        Column("tasks", "tasks", "count"),
        Column("pass_rate", "variant passes", "rate"),
        Column("baseline_pass_rate", "baseline passes", "rate"),
        Column("difference", "points", "points", plot=True),
        Column("p_value", "p", "p"),
    ]
    note = "Each comparison uses the tasks that ran in both forms, which are those that the variant changes."
    return Table("variants", "Prompt variants", columns, rows, note)


def _comparisons(variants: set[str]) -> Iterator[tuple[str, str]]:
    yield from (pair for pair in _COMPARISONS if variants.issuperset(pair))
    if "rewritten" not in variants:
        yield from (("hints", baseline) for baseline in ("raw", "note") if variants >= {"hints", baseline})


def _pair(shares: _Shares, variant: str, baseline: str) -> dict[str, tuple[float, float]]:
    changed, unchanged = shares.get(variant, {}), shares.get(baseline, {})
    return {
        task: (statistics.fmean(changed[task]), statistics.fmean(unchanged[task]))
        for task in changed
        if task in unchanged
    }


def _over_entries(entries: Sequence[Mapping[str, tuple[float, float]]]) -> list[tuple[float, float]]:
    """Entries fail on the same tasks, so a task stays one observation."""
    by_task = defaultdict(list)
    for paired in entries:
        for task, pair in paired.items():
            by_task[task].append(pair)
    return [
        (statistics.fmean(first for first, _ in pairs), statistics.fmean(second for _, second in pairs))
        for pairs in by_task.values()
    ]


def _row(entry: str, variant: str, baseline: str, pairs: Sequence[tuple[float, float]]) -> dict[str, Cell]:
    changed, unchanged = zip(*pairs, strict=True)
    test = paired_test(changed, unchanged)
    assert test is not None
    return {
        "entry": entry,
        "variant": variant,
        "baseline": baseline,
        "tasks": len(pairs),
        "pass_rate": pass_rate(changed),
        "baseline_pass_rate": pass_rate(unchanged),
        "difference": test.difference,
        "p_value": test.p_value,
        "wins": test.wins,
        "losses": test.losses,
    }
