"""Outcomes as CSV: a column for each model, or a row for each task and model."""

import csv
import itertools
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from classifier.errors import MissingColumnError, OutcomesError
from classifier.readers.cells import field_name, is_gap, parse_outcome, parse_passed
from classifier.readers.lines import MAX_LINE_CHARACTERS
from classifier.tasks import Task

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 50
_TASK_FIELDS = ("task_id", "group", "prompt")
_OUTCOME_FIELDS = ("passed", "runs", "cost_usd")
_NEVER_MODELS = ("difficulty", "note", "notes", "comment", "comments")
_MODEL_FIELD = re.compile(
    r"(?:outcomes\.)?(.+?)[ ._:/](passed|runs|cost[ _(]{1,2}usd\)?|cost)", re.IGNORECASE
)

_Row = tuple[int, list[str]]


@dataclass(frozen=True)
class _Columns:
    """Which column holds what. With a "model" column, `outcomes` has the single key ""."""

    width: int
    task: dict[str, int]
    outcomes: dict[str, dict[str, int]]
    extras: dict[str, int]


def _find_header(path: Path, first_lines: Sequence[str], column: str) -> tuple[int, str]:
    """Skip titles and "sep=" lines. Return the header's index and the delimiter."""
    for index, line in enumerate(first_lines):
        for delimiter in _DELIMITERS:
            headings = line.split(delimiter)
            if len(headings) > 1 and column in map(field_name, headings):
                return index, delimiter
    raise MissingColumnError(f'{path}:1: found no CSV header with a "{column}" column and others beside it')


def _rows(path: Path, lines: Iterable[str], delimiter: str, skipped: int) -> Iterator[_Row]:
    """Yield the rows that hold anything, each with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    start = skipped + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield start, cells
            start = skipped + reader.line_num + 1
    except csv.Error as error:
        raise OutcomesError(f"{path}:{start}: a quote is unclosed or misplaced ({error})") from error


def _could_be_outcomes(rows: Sequence[_Row], column: int) -> bool:
    """A column of remarks or dates has values, and none of them is an outcome."""
    has_values = False
    for _, cells in rows:
        if column < len(cells) and not is_gap(cells[column]):
            has_values = True
            try:
                parse_passed(cells[column])
            except ValueError:
                continue
            return True
    return not has_values or len(rows) == 1


def _columns(header: Sequence[str], rows: Sequence[_Row]) -> _Columns:
    names = [field_name(heading) for heading in header]
    row_per_model = "model" in names
    if row_per_model and "passed" not in names:
        raise ValueError('a "model" column needs a "passed" column')
    if not row_per_model and "passed" in names:
        raise ValueError('a "passed" column needs a "model" column')
    columns = _Columns(len(header), {}, {}, {})
    for index, (heading, name) in enumerate(zip(map(str.strip, header), names, strict=True)):
        if not name:
            continue
        if name in (*_TASK_FIELDS, "model"):
            places, key = columns.task, name
        elif row_per_model and name in _OUTCOME_FIELDS:
            places, key = columns.outcomes.setdefault("", {}), name
        elif row_per_model or heading.startswith("#") or name in (*_NEVER_MODELS, *_OUTCOME_FIELDS):
            places, key = columns.extras, heading
        elif match := _MODEL_FIELD.fullmatch(heading):
            places, key = columns.outcomes.setdefault(match[1], {}), field_name(match[2])
        elif _could_be_outcomes(rows, index):
            places, key = columns.outcomes.setdefault(heading, {}), "passed"
        else:
            places, key = columns.extras, heading
        if places.setdefault(key, index) != index:
            raise ValueError(f"the column {heading!r} appears twice")
    if not any("passed" in places for places in columns.outcomes.values()):
        raise ValueError("no column holds outcomes: from 0 to 1, a percentage, true or false")
    return columns


def _task(cells: list[str], columns: _Columns) -> Task:
    if any(map(str.strip, cells[columns.width :])):
        raise ValueError(f"{len(cells)} cells under {columns.width} headings; is a cell missing its quotes?")
    cells = cells + [""] * (columns.width - len(cells))
    fields = {name: cells[index] for name, index in columns.task.items()}
    outcomes = {}
    for heading, places in columns.outcomes.items():
        model = heading or fields["model"].strip()
        if not model:
            raise ValueError("the model is missing")
        values = (cells[places[name]] if name in places else None for name in _OUTCOME_FIELDS)
        try:
            outcome = parse_outcome(model, *values)
        except ValueError as error:
            hint = "; if the column is no model, start its heading with #" if heading else ""
            raise ValueError(f"{error}{hint}") from error
        if outcome:
            outcomes[sys.intern(model)] = outcome
    extras = {heading: cells[index] for heading, index in columns.extras.items() if cells[index]}
    task_id, group = fields.get("task_id", "").strip(), fields.get("group", "").strip()
    return Task(task_id, group, fields.get("prompt", ""), outcomes, extras)


def read_rows(path: Path, lines: Iterator[str], column: str) -> Iterator[_Row]:
    """Yield the header, which is the first line that names `column`, and then the rows that hold anything."""
    first_lines = list(itertools.islice(lines, _HEADER_WITHIN_LINES))
    skipped, delimiter = _find_header(path, first_lines, column)
    rows = _rows(path, itertools.chain(first_lines[skipped:], lines), delimiter, skipped)
    number, header = next(rows)
    if column not in map(field_name, header):
        raise OutcomesError(f'{path}:{number}: the header has no "{column}" column')
    yield number, header
    yield from (row for row in rows if row[1] != header)  # sheets pasted together repeat it


def read_spreadsheet(path: Path, lines: Iterator[str], needs_prompts: bool) -> Iterator[tuple[int, Task]]:
    """Yield each row as a task, with the line on which the row starts."""
    (number, header), *rows = read_rows(path, lines, "prompt" if needs_prompts else "task_id")
    try:
        columns = _columns(header, rows)
        for number, cells in rows:
            yield number, _task(cells, columns)
    except ValueError as error:
        raise OutcomesError(f"{path}:{number}: {error}") from error
