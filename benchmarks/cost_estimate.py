"""What a list of calls is expected to cost, before any is made."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from tabulate import tabulate

from benchmarks.paid_calls import Call


@dataclass(frozen=True)
class CostEstimate:
    """`cost_usd` is None for an entry whose prices are unknown."""

    calls: int
    cost_usd: float | None


def estimate(calls: Iterable[Call[Any]]) -> dict[str, CostEstimate]:
    """Price each entry's calls by their real input and an answer of the entry's expected length."""
    by_entry = defaultdict(list)
    for call in calls:
        by_entry[call.entry.name].append(call)
    return {
        name: CostEstimate(
            len(own),
            sum(call.entry.cost(call.input_tokens()) for call in own) if own[0].entry.prices else None,
        )
        for name, own in by_entry.items()
    }


def estimate_table(estimates: Mapping[str, CostEstimate]) -> str:
    rows = [
        (
            name,
            each.calls,
            "no price: outside the budget" if each.cost_usd is None else f"${each.cost_usd:.4f}",
        )
        for name, each in estimates.items()
    ]
    calls = sum(each.calls for each in estimates.values())
    cost = sum(each.cost_usd or 0 for each in estimates.values())
    rows.append(("total", calls, f"${cost:.4f}"))
    headers = ("entry", "calls", "estimated cost")
    return tabulate(rows, headers, colalign=("left", "right", "right"), disable_numparse=True)
