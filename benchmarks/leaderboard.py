"""Join a WebApp1K checkout with the results files of its leaderboard."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks.suites.loading import load_suites
from classifier.errors import OutcomesError
from classifier.readers.cells import field_name, is_gap
from classifier.readers.lines import read_lines
from classifier.readers.spreadsheet import read_rows
from classifier.tasks import Outcome, Task

_REQUIRED = ("model", "scenario", "problem", "runs", "successes")
_FRAMEWORK = "react"


class _Result(NamedTuple):
    line: int
    model: str
    framework: str
    problem: tuple[str, str]  # the scenario and the problem's name
    outcome: Outcome


@dataclass(frozen=True)
class ImportedLeaderboard:
    tasks: Sequence[Task]
    unmatched: Sequence[str]  # the first row of each problem that has no test file in the checkout


def join_leaderboard(checkout: Path, results: Sequence[Path]) -> ImportedLeaderboard:
    if checkout.is_file():
        raise OutcomesError(f"{checkout} is a file; name the checkout's folder first, then the results")
    files = {(task.folder, task.name): task for task in load_suites([checkout]).tasks}
    any_case = {(group.casefold(), name.casefold()): task for (group, name), task in files.items()}
    tasks: dict[str, Task] = {}
    outcomes: dict[str, dict[str, Outcome]] = {}
    unmatched: dict[tuple[str, ...], str] = {}
    for path in {path.resolve(): path for path in results}.values():
        for line, model, framework, (scenario, problem), outcome in _read_results(path):
            file = files.get((scenario, problem)) or any_case.get((scenario.casefold(), problem.casefold()))
            if file is None or framework != _FRAMEWORK:
                unmatched.setdefault(
                    (framework, scenario, problem), f"{path}:{line}: {framework}/{scenario}/{problem}"
                )
                continue
            known = outcomes.setdefault(file.task_id, {})
            if known.setdefault(model, outcome) != outcome:
                raise OutcomesError(
                    f"{path}:{line}: {model} has another result for {problem} on an earlier row"
                )
            tasks.setdefault(file.task_id, Task(file.task_id, file.group, file.prompt, known))
    if not tasks:
        example = next(iter(unmatched.values()), "the files hold no result")
        raise OutcomesError(f"no row of the leaderboard has a test file in {checkout} ({example})")
    return ImportedLeaderboard([tasks[task_id] for task_id in sorted(tasks)], list(unmatched.values()))


def _read_results(path: Path) -> Iterator[_Result]:
    rows = read_rows(path, read_lines(path), "problem")
    line, headings = next(rows)
    fields = list(map(field_name, headings))
    if missing := [name for name in _REQUIRED if name not in fields]:
        raise OutcomesError(f"{path}:{line}: the header has no column {', '.join(missing)}")
    for line, cells in rows:
        row = dict(itertools.zip_longest(fields, map(str.strip, cells), fillvalue=""))
        try:
            if len(cells) < len(fields) or any(map(str.strip, cells[len(fields) :])):
                raise ValueError(f"{len(cells)} cells where the header has {len(fields)}")
            if outcome := _outcome(row):
                framework = row.get("framework", _FRAMEWORK).casefold()
                yield _Result(line, row["model"], framework, (row["scenario"], row["problem"]), outcome)
        except ValueError as error:
            raise OutcomesError(f"{path}:{line}: {error}") from error


def _outcome(row: dict[str, str]) -> Outcome | None:
    """None where the model did not run."""
    if is_gap(row["successes"]):
        return None
    if not row["model"]:
        raise ValueError("the row names no model")
    runs, successes = _whole(row, "runs"), _whole(row, "successes")
    if successes > runs:
        raise ValueError(f"{successes} successes in {runs} runs")
    return Outcome(successes / runs, runs) if runs else None


def _whole(row: dict[str, str], field: str) -> int:
    with contextlib.suppress(ValueError):
        number = float(row[field].removeprefix("'"))
        if number >= 0 and number.is_integer():
            return int(number)
    raise ValueError(f"{field} must be a whole number, not {row[field][:40]!r}")
