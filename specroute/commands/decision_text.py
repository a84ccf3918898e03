"""The parts of a decision as text, for `route` and `explain`."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tabulate import tabulate

from plumbing.terminal import printable
from router.planning.decision import percent


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    return tabulate(cells, headers, disable_numparse=True)


def findings_text(findings: Sequence[Mapping[str, Any]]) -> str:
    lines = [
        printable(
            f"  {found['line']}:{found['column']} {found['severity']} {found['rule']}"
            f"{' (unpassable)' if found['unpassable'] else ''}  {found.get('message', '')}".rstrip()
        )
        for found in findings
    ]
    return "\n".join(["Findings:", *lines]) if lines else "Findings: none"


def features_text(values: Mapping[str, float] | None) -> str:
    if values is None:
        return "Features: none, since there is no test file"
    pairs = [f"{name}={value:.6g}" for name, value in values.items() if value]
    return textwrap.fill(
        f"Features: {', '.join(pairs)}", width=100, subsequent_indent="  ", break_on_hyphens=False
    )


def predictions_text(predictions: Mapping[str, Mapping[str, Any]], plan: Sequence[str]) -> str:
    """Decisions that older releases recorded have no model, range, availability or source."""
    rows = [
        (
            " ".join(f"{place}." for place, called in enumerate(plan, 1) if called == name),
            name,
            each.get("model", ""),
            {True: "yes", False: "no key", None: ""}[each.get("available")],
            percent(each["p_pass"]),
            " to ".join(map(percent, each.get("p_pass_interval", ()))),
            f"${each['cost_usd']:.4f}",
        )
        for name, each in predictions.items()
    ]
    sources = [printable(f"  {name}: {_source(each)}") for name, each in predictions.items()]
    headers = ("call", "entry", "model", "available", "chance", "90% range", "estimated cost")
    return "\n".join([table(headers, rows), "", "Records:", *sources]) if rows else ""


def _source(prediction: Mapping[str, Any]) -> str:
    lender = prediction["borrowed_from"]
    return prediction.get("source") or (f"borrowed from {lender}" if lender else "its own")


def decision_text(policy: str, plan: Sequence[str], reason: str) -> str:
    heading = f"Decision ({policy}): {', then '.join(plan) or 'no call'}"
    return f"{printable(heading)}\n{textwrap.fill(printable(reason), width=100, break_on_hyphens=False)}"


def print_sections(*sections: str) -> None:
    print("\n\n".join(filter(None, sections)))
