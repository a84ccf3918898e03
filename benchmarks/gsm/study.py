"""The probe's figures: the reasoning gap, distraction and second-hop loss."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from benchmarks.gsm.prompts import COMBINED, MODIFIED, ORIGINAL, SPLITS
from benchmarks.report.cells import Cell
from benchmarks.report.study import Column, Study, Table
from benchmarks.statistics import bootstrap, bootstrap_mean, wilson
from classifier.run_log import Sample

_COLUMNS = (
    Column("entry", "entry"),
    Column("form", "form"),
    Column("pairs", "pairs", "count"),
    Column(ORIGINAL, "original", "rate"),
    Column(MODIFIED, "modified", "rate"),
    Column(COMBINED, "combined", "rate"),
    Column("gap", "Δ", "points", plot=True),
    Column("distraction", "distraction", "points"),
    Column("second_hop_loss", "second-hop loss", "points"),
)
_DEFINITIONS = (
    "Δ = combined − original × modified. Distraction: how much less often Q1 is right when Q2 follows it. "
    "Second-hop loss: where Q1 was right, how much less often Q2 is right than when it stands alone."
)


def gsm_study(samples: Sequence[Sample], notes: Sequence[str] = ()) -> Study:
    graded: dict[tuple[str, str], dict[str, dict[str, Sample]]] = defaultdict(lambda: defaultdict(dict))
    for sample in samples:
        by_pair = graded[sample.entry, sample.variant]
        if sample.is_label:
            by_pair[sample.group][sample.task_id.partition("/")[0]] = sample
    rows = [
        {"entry": entry, "form": form} | _figures(pairs.values()) for (entry, form), pairs in graded.items()
    ]
    if missing := sum(not sample.is_label for sample in samples):
        notes = [
            *notes,
            f"{missing} questions have no answer; their pairs are left out, not counted as wrong.",
        ]
    return Study(
        "Compositional GSM",
        "Two GSM8K problems, the first answer feeding the second; 8-shot, with 95% intervals.",
        [Table("entries", "Pass rates and losses", _COLUMNS, rows, _DEFINITIONS)],
        notes,
    )


def _figures(pairs: Iterable[Mapping[str, Sample]]) -> dict[str, Cell]:
    whole = [pair for pair in pairs if len(pair) == len(SPLITS)]
    right = {split: [pair[split].verdict == "passed" for pair in whole] for split in SPLITS}
    first_hop = [pair[COMBINED].tests[0].passed for pair in whole]
    second_hop = zip(first_hop, right[MODIFIED], right[COMBINED], strict=True)
    return {
        "pairs": len(whole),
        **{split: wilson(sum(right[split]), len(whole)) for split in SPLITS},
        "gap": bootstrap(lambda first, second, both: both - first * second, *right.values()),
        "distraction": bootstrap(lambda alone, followed: alone - followed, right[ORIGINAL], first_hop),
        "second_hop_loss": bootstrap_mean([alone - after for reached, alone, after in second_hop if reached]),
    }
