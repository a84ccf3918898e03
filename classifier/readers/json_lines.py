"""Outcomes as JSON Lines: one task a line."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from classifier.errors import OutcomesError
from classifier.readers.cells import field_name, parse_outcome
from classifier.readers.lines import parse_object
from classifier.tasks import Outcome, Task

_TASK_FIELDS = frozenset({"task_id", "group", "prompt", "outcomes"})
_OUTCOME_FIELDS = frozenset({"passed", "runs", "cost_usd"})


def _respelled(record: dict[str, Any], fields: frozenset[str]) -> dict[str, Any]:
    if record.keys() <= fields:
        return record
    missing = fields - record.keys()
    return {field_name(key) if field_name(key) in missing else key: value for key, value in record.items()}


def _label(record: dict[str, Any], name: str) -> str:
    value = record.pop(name, None)
    if isinstance(value, dict | list):
        raise ValueError(f"{name} must be text or a number")
    return "" if value is None else str(value).strip()


def _outcomes(by_model: object) -> dict[str, Outcome]:
    if not isinstance(by_model, dict):
        raise ValueError('"outcomes" must be an object such as {"my-model": {"passed": 1}}')
    outcomes = {}
    for model, value in by_model.items():
        cell = _respelled(value, _OUTCOME_FIELDS) if isinstance(value, dict) else {"passed": value}
        if cell and "passed" not in cell:
            raise ValueError(f'{model}: the outcome has no "passed"')
        if not model.strip():
            raise ValueError("an outcome has no model name")
        if outcome := parse_outcome(model, cell.get("passed"), cell.get("runs"), cell.get("cost_usd")):
            outcomes[sys.intern(model.strip())] = outcome
    return outcomes


def _task(line: str) -> Task:
    record = _respelled(parse_object(line), _TASK_FIELDS)
    prompt = record.pop("prompt", None)
    if not isinstance(prompt, str):
        raise ValueError('"prompt" is missing or is not text')
    task_id, group = _label(record, "task_id"), _label(record, "group")
    return Task(task_id, group, prompt, _outcomes(record.pop("outcomes", None)), record)


def read_json_lines(path: Path, lines: Iterable[str]) -> Iterator[tuple[int, Task]]:
    """Yield each task with its line number."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield number, _task(line)
            except ValueError as error:
                raise OutcomesError(f"{path}:{number}: {error}") from error
