"""A study for the terminal."""

import textwrap

from tabulate import tabulate

from benchmarks.report.cells import format_cell
from benchmarks.report.study import Study, Table
from plumbing.terminal import printable

_WIDTH = 100


def render_text(study: Study) -> str:
    blocks = [f"{printable(study.title)}\n{_wrap(study.summary)}"]
    tables = [table for table in study.tables() if table.rows and not table.listing]
    blocks += [_table(table) for table in tables if not table.detail]
    if details := [table.title for table in tables if table.detail]:
        blocks.append(_wrap(f"Also in --html and --json: {'; '.join(details)}."))
    if study.notes:
        blocks.append("\n".join(_wrap(f"Note: {note}", indent="  ") for note in study.notes))
    return "\n\n".join(filter(None, [*blocks, _wrap(study.verdict)]))


def _table(table: Table) -> str:
    columns = table.filled_columns()
    grid = tabulate(
        [[printable(format_cell(row.get(c.key), c.kind)) for c in columns] for row in table.rows],
        headers=[printable(column.heading) for column in columns],
        colalign=["left" if column.kind == "text" else "right" for column in columns],
        disable_numparse=True,
    )
    return "\n".join(filter(None, (printable(table.title), grid, _wrap(table.note))))


def _wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(
        printable(text), _WIDTH, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )
