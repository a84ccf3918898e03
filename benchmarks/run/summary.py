"""What a run holds so far, for each suite, entry and variant."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from benchmarks.journal import total_cost
from benchmarks.report.cells import Cell
from benchmarks.report.study import Column, Study, Table
from benchmarks.statistics import pass_rate
from classifier.run_log import Sample

_COLUMNS = (
    Column("suite", "suite"),
    Column("entry", "entry"),
    Column("variant", "variant"),
    Column("passed", "passed", "count"),
    Column("failed", "failed", "count"),
    Column("errors", "errors", "count"),
    Column("not_asked", "not asked", "count"),
    Column("pass_rate", "pass@1", "rate", plot=True),
    Column("corrected", "corrected", "count"),
    Column("cost_usd", "spent", "usd"),
)


def summarize(samples: Sequence[Sample], notes: Sequence[str]) -> Study:
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.suite, sample.entry, sample.variant].append(sample)
    rows = [
        {"suite": suite, "entry": entry, "variant": variant, **_figures(own)}
        for (suite, entry, variant), own in sorted(groups.items())
    ]
    judged = sum(sample.is_label for sample in samples)
    spent = sum(map(total_cost, samples))
    summary = f"{judged:,} of {len(samples):,} samples have a verdict, for ${spent:.4f}."
    table = Table("results", "Measured results", _COLUMNS, rows, "An error is neither a pass nor a fail.")
    return Study("Benchmark run", summary, [table], [*notes, *_caveats(samples)])


def _figures(samples: Sequence[Sample]) -> dict[str, Cell]:
    verdicts = [sample.verdict for sample in samples]
    passes = defaultdict(list)
    for sample in samples:
        if sample.is_label:
            passes[sample.task_id].append(sample.verdict == "passed")
    corrected = [sample.corrections[-1].verdict == "passed" for sample in samples if sample.corrections]
    is_priced = any(sample.cost_usd is not None for sample in samples)
    return {
        "passed": verdicts.count("passed"),
        "failed": verdicts.count("failed"),
        "errors": verdicts.count("error"),
        "not_asked": verdicts.count(None),
        "pass_rate": pass_rate([fmean(own) for own in passes.values()]),
        "corrected": sum(corrected) if corrected else None,
        "cost_usd": sum(map(total_cost, samples)) if is_priced else None,
    }


def _caveats(samples: Sequence[Sample]) -> list[str]:
    caveats = []
    if len({sample.variant for sample in samples}) > 1:
        caveats.append(
            "A variant runs only on the tasks whose prompt it changes, so these rates cover different tasks. "
            "`specroute bench report` compares variants in pairs."
        )
    if cut := sum(sample.cut_short for sample in samples):
        caveats.append(
            f"Answers cut short by --max-tokens or a content filter, and judged as they came: {cut}."
        )
    return caveats
