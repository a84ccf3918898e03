"""How each kind of figure is written."""

import math
from datetime import date
from typing import Literal

from benchmarks.statistics import Estimate

Cell = str | int | float | Estimate | None
# "rate" and "points" hold fractions: a rate of 0.5 is 50.0%, and a difference of 0.05 is +5.0 points.
# A "day" is a date's ordinal.
Kind = Literal["text", "count", "number", "rate", "points", "usd", "p", "day"]


def format_number(value: float, kind: Kind) -> str:
    match kind:
        case "count":
            return f"{value:,.0f}"
        case "rate":
            return f"{value:.1%}"
        case "points":
            return f"{value * 100:+z.1f}"
        case "usd":
            return _dollars(value)
        case "p":
            return "<0.001" if value < 0.001 else f"{value:.3f}"
        case "number":
            return f"{value:z.3f}" if abs(value) < 10 else f"{value:,.1f}"
        case "day":
            return date.fromordinal(round(value)).isoformat()
        case "text":
            return str(value)


def format_value(cell: Cell, kind: Kind) -> str:
    if cell is None:
        return "" if kind == "text" else "-"
    if isinstance(cell, str):
        return cell
    return format_number(cell.value if isinstance(cell, Estimate) else cell, kind)


def format_interval(cell: Cell, kind: Kind) -> str:
    if not isinstance(cell, Estimate):
        return ""
    low, high = (format_number(end, kind).strip("%").replace("$", "") for end in (cell.low, cell.high))
    return f"[{low}, {high}]"


def format_cell(cell: Cell, kind: Kind) -> str:
    return f"{format_value(cell, kind)} {format_interval(cell, kind)}".rstrip()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _dollars(value: float) -> str:
    """Cents, or three significant digits for the price of a single cheap call."""
    size = abs(value)
    digits = 2 if size >= 1 or size < 1e-9 else 2 - math.floor(math.log10(size))
    return f"{'-' if value <= -1e-9 else ''}${size:,.{digits}f}"
