"""What a study found, as plain data, and its JSON form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from benchmarks.report.cells import Cell, Kind
from benchmarks.report.charts import Chart
from benchmarks.report.timelines import Timelines
from benchmarks.statistics import Estimate


@dataclass(frozen=True)
class Column:
    key: str
    heading: str
    kind: Kind = "text"
    plot: bool = False  # the page draws the column's intervals on a common scale


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Mapping[str, Cell]]
    note: str = ""
    listing: bool = False  # a row per task: searchable on the page, and left out of the terminal
    detail: bool = False  # left out of the terminal, to keep it short

    def records(self) -> list[dict[str, Any]]:
        """The rows for JSON. An estimate under `x` becomes the number `x` and the pair `x_interval`."""
        return [to_record(row) for row in self.rows]

    def by_name(self) -> dict[str, dict[str, Any]]:
        """The rows for JSON, each under the value of its first column."""
        key = self.columns[0].key
        return {str(record.pop(key)): record for record in self.records()}

    def filled_columns(self) -> list[Column]:
        return [
            column
            for column in self.columns
            if any(row.get(column.key) not in (None, "") for row in self.rows)
        ]


@dataclass(frozen=True)
class Figure:
    """Charts side by side. Only the page shows them."""

    title: str
    charts: Sequence[Chart]
    note: str = ""


@dataclass(frozen=True)
class Highlight:
    """A headline figure at the top of the page."""

    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Study:
    title: str
    summary: str
    parts: Sequence[Table | Figure | Timelines]
    notes: Sequence[str] = ()  # what the reader must know before trusting the figures
    highlights: Sequence[Highlight] = ()
    data: Mapping[str, Any] | None = None  # the JSON, where a command promises a shape of its own
    verdict: str = ""  # comes first on the page, and last in the terminal, where it stays in view
    footer: str = "Brackets and whiskers are 95% intervals."

    def tables(self) -> list[Table]:
        return [part for part in self.parts if isinstance(part, Table)]

    def to_json(self) -> Mapping[str, Any]:
        if self.data is not None:
            return self.data
        tables = {table.key: table.records() for table in self.tables()}
        return {"study": self.title, "summary": self.summary, **tables, "notes": list(self.notes)}


def to_record(row: Mapping[str, Cell]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, cell in row.items():
        if isinstance(cell, Estimate):
            record[key], record[f"{key}_interval"] = cell.value, [cell.low, cell.high]
        else:
            record[key] = cell
    return record
