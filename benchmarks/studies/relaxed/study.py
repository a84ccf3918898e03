"""The figures of the relaxed-tests study."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from benchmarks.report.cells import Cell
from benchmarks.report.study import Column, Study, Table
from benchmarks.statistics import Estimate, pass_rate, wilson
from benchmarks.studies.relaxed.changes import MAX_TRIES
from benchmarks.studies.relaxed.relaxing import RelaxedRun
from classifier.run_log import Sample

_ENTRY_COLUMNS = (
    Column("entry", "entry"),
    Column("variant", "variant"),
    Column("failures", "failures", "count"),
    Column("one_statement", "pass with one change", "rate", plot=True),
    Column("one_in_each_test", "with one in each test", "rate", plot=True),
    Column("pass_rate", "pass@1", "rate"),
    Column("relaxed_pass_rate", "with one change", "rate"),
)
_KIND_COLUMNS = (
    Column("change", "change"),
    Column("statements", "statements", "count"),
    Column("share", "share", "rate", plot=True),
)
_CHANGE_COLUMNS = tuple(Column(key, key) for key in ("task", "entry", "change", "before", "after"))
_METHOD = (
    f"Up to {MAX_TRIES} changes were tried in each failing test, so some near misses go unfound. "
    "A text that is wrong in substance, such as a miscalculated total, counts as a near miss too."
)


def relaxed_study(samples: Sequence[Sample], retrials: Sequence[RelaxedRun], left_out: int) -> Study:
    errors = [retrial for retrial in retrials if retrial.error]
    tried = [retrial for retrial in retrials if not retrial.error]
    near = sum(len(retrial.changes) == 1 for retrial in tried)
    notes = [_METHOD]
    if left_out:
        notes.append(f"Samples left out, with no verdict or no test file that can be passed: {left_out}.")
    if errors:
        notes.append(f"Failures that could not be run again: {len(errors)}. The first: {errors[0].error}")
    return Study(
        "Relaxed tests",
        f"{near:,} of {len(tried):,} failed answers pass once one statement of the test file suits them.",
        [_entry_table(samples, tried), _kind_table(tried), _change_table(tried)],
        notes,
    )


def _entry_table(samples: Sequence[Sample], retrials: Sequence[RelaxedRun]) -> Table:
    changes = {id(retrial.sample): len(retrial.changes) for retrial in retrials}
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.entry, sample.variant].append(sample)
    rows: list[dict[str, Cell]] = []
    for (entry, variant), own in sorted(groups.items()):
        failed = [sample for sample in own if id(sample) in changes]
        rows.append(
            {
                "entry": entry,
                "variant": variant,
                "failures": len(failed),
                "one_statement": _rate(failed, lambda sample: changes[id(sample)] == 1),
                "one_in_each_test": _rate(failed, lambda sample: changes[id(sample)] > 0),
                "pass_rate": _rate(own, lambda sample: sample.verdict == "passed"),
                "relaxed_pass_rate": _rate(
                    own, lambda sample: sample.verdict == "passed" or changes.get(id(sample)) == 1
                ),
            }
        )
    note = "A failure that passes is a missed instruction; the rest are broken code, or miss more than that."
    return Table("entries", "Failures that pass a relaxed test", _ENTRY_COLUMNS, rows, note)


def _rate(samples: Iterable[Sample], holds: Callable[[Sample], bool]) -> Estimate | None:
    """Each task weighs the same, since the samples of one task are not independent."""
    by_task = defaultdict(list)
    for sample in samples:
        by_task[sample.task_id].append(holds(sample))
    return pass_rate([fmean(own) for own in by_task.values()])


def _kind_table(retrials: Sequence[RelaxedRun]) -> Table:
    kinds = Counter(change.kind for retrial in retrials for change in retrial.changes)
    rows: list[dict[str, Cell]] = [
        {"change": kind, "statements": number, "share": wilson(number, kinds.total())}
        for kind, number in kinds.most_common()
    ]
    return Table("kinds", "What was changed", _KIND_COLUMNS, rows)


def _change_table(retrials: Sequence[RelaxedRun]) -> Table:
    rows = [
        {
            "task": retrial.sample.task_id,
            "entry": retrial.sample.entry,
            "change": change.kind,
            "before": change.before,
            "after": change.edit.text,
        }
        for retrial in retrials
        for change in retrial.changes
    ]
    return Table("changes", "Each change", _CHANGE_COLUMNS, rows, listing=True)
