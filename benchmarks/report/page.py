"""A study as one self-contained HTML page."""

import base64
import hashlib
from importlib import resources

import jinja2

from benchmarks.report.cells import Cell, format_cell, format_interval, format_value
from benchmarks.report.study import Column, Figure, Study, Table
from benchmarks.report.svg import draw
from benchmarks.report.timelines import Timelines
from benchmarks.statistics import Estimate


def render_page(study: Study) -> str:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.tests["table"] = lambda part: isinstance(part, Table)
    environment.tests["timelines"] = lambda part: isinstance(part, Timelines)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script = _asset("page.js")
    return environment.from_string(_asset("page.html")).render(
        study=study,
        parts=[part for part in study.parts if _has_content(part)],
        style=_asset("page.css"),
        script=script,
        # The page's policy lets this one script run, and loads nothing.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        draw=draw,
        format_value=format_value,
        format_interval=format_interval,
        bars=_bars,
        listing=_listing,
        lanes=lambda part: [lane.to_json() for lane in part.lanes],
    )


def _has_content(part: Table | Figure | Timelines) -> bool:
    return bool(
        part.rows if isinstance(part, Table) else part.charts if isinstance(part, Figure) else part.lanes
    )


def _asset(name: str) -> str:
    return resources.files("benchmarks.report").joinpath(name).read_text(encoding="utf-8")


def _listing(table: Table, columns: list[Column]) -> list[list[str]]:
    return [[format_cell(row.get(column.key), column.kind) for column in columns] for row in table.rows]


def _bars(table: Table, column: Column) -> list[dict[str, float] | None]:
    """For each row, where its value, its interval and zero fall, in percent of the column's range."""
    spans = [_span(row.get(column.key)) for row in table.rows]
    ends = [end for span in spans if span for end in span.values()]
    if column.kind != "rate" or not ends:
        ends.append(0)  # a difference is read against zero
    low, width = min(ends), max(ends) - min(ends) or 1.0
    return [
        span and {name: round(100 * (end - low) / width, 1) for name, end in {**span, "zero": 0}.items()}
        for span in spans
    ]


def _span(cell: Cell) -> dict[str, float] | None:
    if isinstance(cell, Estimate):
        return {"value": cell.value, "low": cell.low, "high": cell.high}
    if isinstance(cell, int | float):
        return {"value": cell, "low": min(cell, 0), "high": max(cell, 0)}
    return None
