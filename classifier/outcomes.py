"""Read and write per-task outcomes: JSON Lines, CSV or a run log, gzipped or not."""

import gzip
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from classifier import run_log
from classifier.errors import OutcomesError
from classifier.readers.json_lines import read_json_lines
from classifier.readers.lines import format_line, read_lines
from classifier.readers.spreadsheet import read_spreadsheet
from classifier.tasks import Outcome, Task, prompt_fingerprint
from plumbing.files import replace_file

_WHOLE_JSON = re.compile(r"\s*(\[\s*\{|[\[{]\s*$)")


def _completed(path: Path, rows: Iterable[tuple[int, Task]], needs_prompts: bool) -> Iterator[Task]:
    """Fill in what a row may leave out: its id, its group, or the prompt that an earlier row gave."""
    first_rows: dict[str, tuple[int, Task]] = {}
    for number, task in rows:
        has_prompt = bool(task.prompt.strip())
        if not has_prompt and task.task_id not in first_rows and (needs_prompts or not task.task_id):
            raise OutcomesError(f"{path}:{number}: the prompt is empty")
        if not (task.task_id and task.group):
            task_id = task.task_id or f"{prompt_fingerprint(task.prompt):012x}"
            task = replace(task, task_id=task_id, group=task.group or task_id)
        first_number, first = first_rows.setdefault(task.task_id, (number, task))
        if first is task:
            yield task
        elif has_prompt and task.prompt.split() != first.prompt.split():
            raise OutcomesError(
                f"{path}:{number}: task {task.task_id} has another prompt on line {first_number}"
            )
        else:
            yield replace(task, prompt=first.prompt)


def _read_file(path: Path, needs_prompts: bool) -> Iterable[Task]:
    rest = read_lines(path)
    start = []
    for line in rest:
        start.append(line)
        if line.strip():
            break
    else:
        raise OutcomesError(f"{path}: the file is empty")
    lines = itertools.chain(start, rest)
    if run_log.is_header(start[-1]):
        return run_log.tasks_of(run_log.parse_run_log(path, lines).samples)
    if _WHOLE_JSON.match(start[-1]):
        raise OutcomesError(
            f"{path}:{len(start)}: this is a JSON array or indented JSON; put one task on each line, "
            "as `jq -c` does"
        )
    is_json = start[-1].lstrip().startswith("{") or ".jsonl" in path.name.casefold()
    read_tasks = read_json_lines if is_json else read_spreadsheet
    return _completed(path, read_tasks(path, lines, needs_prompts), needs_prompts)


def _merged(task: Task, more: Task) -> Task:
    outcomes = dict(task.outcomes)
    for model, outcome in more.outcomes.items():
        outcomes[model] = outcomes[model].pooled_with(outcome) if model in outcomes else outcome
    return replace(task, outcomes=outcomes)


def merge_tasks(tasks: Iterable[Task]) -> list[Task]:
    """Make one task of those with the same id and prompt, pooling each model's runs."""
    merged: dict[tuple[str, str], Task] = {}
    for task in tasks:
        key = task.task_id, task.prompt
        merged[key] = _merged(merged[key], task) if key in merged else task
    return list(merged.values())


def read_outcomes(paths: Path | str | Iterable[Path | str], needs_prompts: bool = True) -> list[Task]:
    """Read every file once and merge their tasks. Those that no model ran are dropped.

    Without `needs_prompts`, a task needs an id instead.
    """
    paths = [paths] if isinstance(paths, Path | str) else paths
    tasks: list[Task] = []
    for path in {Path(given).resolve(): Path(given) for given in paths}.values():
        measured = [task for task in _read_file(path, needs_prompts) if task.outcomes]
        if not measured:
            raise OutcomesError(f"{path}: no task has a pass or a fail")
        tasks += measured
    return merge_tasks(tasks)


def _outcome_json(outcome: Outcome) -> dict[str, float]:
    cost = {} if outcome.cost_usd is None else {"cost_usd": outcome.cost_usd}
    run = outcome.agent_run._asdict() if outcome.agent_run else {}
    return {"passed": outcome.passed, "runs": outcome.runs, **cost, **run}


def write_outcomes(tasks: Iterable[Task], path: Path) -> None:
    """Write JSON Lines, gzipped if the name ends in .gz. The file is replaced whole or not at all."""
    data = b"".join(
        format_line(
            {
                "task_id": task.task_id,
                "group": task.group,
                **task.extras,
                "prompt": task.prompt,
                "outcomes": {model: _outcome_json(outcome) for model, outcome in task.outcomes.items()},
            }
        )
        for task in tasks
    )
    replace_file(path, gzip.compress(data, mtime=0) if path.suffix.casefold() == ".gz" else data)
