"""Outcomes as JSON Lines: one task a line."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from classifier.errors import OutcomesError
from classifier.readers.cells import field_name, parse_outcome
from classifier.readers.lines import parse_object
from classifier.tasks import AgentRun, Outcome, Task

_TASK_FIELDS = frozenset({"task_id", "group", "prompt", "outcomes"})
_OUTCOME_FIELDS = frozenset({"passed", "runs", "cost_usd"})
_MOST_TOKENS = 1e15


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
            if "steps" in cell or "trials" in cell:
                outcome = replace(outcome, agent_run=_agent_run(cell))
            outcomes[sys.intern(model.strip())] = outcome
    return outcomes


def _agent_run(cell: dict[str, Any]) -> AgentRun:
    """A run can be priced again only if all its counts make sense."""
    run = AgentRun(*(cell.get(name, 0) for name in AgentRun._fields))
    are_counts = all(isinstance(count, int | float) and 0 <= count < _MOST_TOKENS for count in run)
    is_whole = are_counts and run.steps >= 1 and run.output_tokens and run.cached_tokens <= run.input_tokens
    return run if is_whole else AgentRun()


def _task(line: str, needs_prompt: bool) -> Task:
    record = _respelled(parse_object(line), _TASK_FIELDS)
    prompt = record.pop("prompt", None if needs_prompt else "")
    if not isinstance(prompt, str):
        raise ValueError('"prompt" is missing or is not text')
    task_id, group = _label(record, "task_id"), _label(record, "group")
    return Task(task_id, group, prompt, _outcomes(record.pop("outcomes", None)), record)


def read_json_lines(path: Path, lines: Iterable[str], needs_prompts: bool) -> Iterator[tuple[int, Task]]:
    """Yield each task with its line number."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield number, _task(line, needs_prompts)
            except ValueError as error:
                raise OutcomesError(f"{path}:{number}: {error}") from error
