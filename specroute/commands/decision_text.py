"""The parts of a decision as text, for `route` and `explain`."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tabulate import tabulate

from plumbing.terminal import printable
from router.planning.decision import percent

_WIDTH = 100


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    return tabulate(cells, headers, disable_numparse=True)


def findings_text(findings: Sequence[Mapping[str, Any]]) -> str:
    lines = [wrapped(f"  {_finding(found)}", "    ") for found in findings]
    return (
        "\n".join(["Findings in the test file:", *lines]) if lines else "The linter found nothing to report."
    )


def _finding(found: Mapping[str, Any]) -> str:
    """The ledger stores no message, since one may quote the file."""
    heading = f"line {found['line']}, {found['severity']} {found['rule']}"
    heading += " (no answer can pass)" if found["unpassable"] else ""
    return f"{heading}: {found['message']}" if found.get("message") else heading


def features_text(values: Mapping[str, float] | None) -> str:
    pairs = [f"{name}={value:.6g}" for name, value in (values or {}).items() if value]
    return wrapped(f"What the classifier counted: {', '.join(pairs)}", "  ") if pairs else ""


def predictions_text(predictions: Mapping[str, Mapping[str, Any]], plan: Sequence[str]) -> str:
    """Decisions that older releases recorded have no model, range or availability."""
    rows = [
        (
            ", ".join(str(place) for place, called in enumerate(plan, 1) if called == name),
            name,
            each.get("model", ""),
            percent(each["p_pass"]),
            " to ".join(map(percent, each.get("p_pass_interval", ()))),
            f"${each['cost_usd']:.4f}",
            {True: "yes", False: "no key", None: ""}[each.get("available")],
        )
        for name, each in predictions.items()
    ]
    headers = ("call", "entry", "model", "chance to pass", "90% range", "cost", "available")
    return table(headers, rows) if rows else ""


def sources_text(predictions: Mapping[str, Mapping[str, Any]]) -> str:
    lines = [wrapped(f"  {name}: {_source(each)}", "    ") for name, each in predictions.items()]
    return "\n".join(["Where the chances come from:", *lines]) if lines else ""


def _source(prediction: Mapping[str, Any]) -> str:
    lender = prediction["borrowed_from"]
    return prediction.get("source") or (f"borrowed from {lender}" if lender else "its own results")


def wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        printable(text), _WIDTH, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )


def print_sections(*sections: str) -> None:
    print("\n\n".join(filter(None, sections)))
