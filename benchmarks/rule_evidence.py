"""Grade each lint rule against recorded outcomes: how models did on the files that it flags."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from tqdm import tqdm

from benchmarks.report.cells import Cell
from benchmarks.report.study import Column, Study, Table
from classifier.tasks import Task
from linter.languages import load_language
from linter.lint import lint_source
from linter.prompts.find import find_test_files
from linter.registry import RULES
from linter.syntax import SourceLimitError
from plumbing.errors import SpecrouteError

_MODELS_PER_TABLE = 6
_COLUMNS = (
    Column("rule", "rule"),
    Column("evidence", "evidence"),
    Column("files", "flagged", "count"),
    Column("unpassable", "unpassable", "count"),
    Column("never_passed", "never passed", "count"),
    Column("flagged", "pass: flagged", "rate"),
    Column("other", "other", "rate"),
    Column("other_passable", "other, passable", "rate"),
)


@dataclass(frozen=True)
class _Linted:
    task: Task
    rules: frozenset[str]
    proofs: frozenset[str]  # the rules that call it unpassable

    @property
    def pass_rate(self) -> float:
        return fmean(outcome.passed for outcome in self.task.outcomes.values())


def evidence_study(suites: Mapping[str, Sequence[Task]]) -> Study:
    """Each suite is graded by itself, since suites differ in difficulty and in models."""
    tables: list[Table] = []
    data: dict[str, Any] = {}
    notes = []
    for name, tasks in suites.items():
        progress = tqdm(tasks, desc="linting", unit="task", delay=2, leave=False, disable=None)
        files = [linted for task in progress if (linted := _lint(task)) is not None]
        if not files:
            raise SpecrouteError(f"{name}: no prompt holds a JavaScript or TypeScript test file")
        models = sorted({model for file in files for model in file.task.outcomes})
        names = [rule.name for rule in load_language("javascript").rules]
        grades = {rule: _grade(rule, files, models) for rule in names}
        contradicted = [file.task.task_id for file in files if file.proofs and file.pass_rate > 0]
        data[name] = {"files": len(files), "unpassable_but_passed": contradicted, "rules": grades}
        tables += _tables(name, len(files), grades, models)
        if len(files) < len(tasks):
            notes.append(f"{name}: left out {len(tasks) - len(files):,} tasks with no test file to lint.")
        if contradicted:
            notes.append(f"{name}: called unpassable, yet passed by a model: {', '.join(contradicted[:10])}.")
    summary = (
        "Pass rates on the files that each rule flags and on the others, replayed from recorded outcomes."
    )
    return Study("Rule evidence", summary, tables, notes, data=data)


def _lint(task: Task) -> _Linted | None:
    found = next(iter(find_test_files(task.prompt)), None)
    if found is None:
        return None
    try:
        result = lint_source(found.source, path=found.path, target=found.target, truncated=found.truncated)
    except SourceLimitError:
        return None
    rules = frozenset(diagnostic.rule for diagnostic in result.diagnostics)
    return _Linted(task, rules, frozenset(d.rule for d in result.diagnostics if d.unpassable))


def _grade(rule: str, files: Sequence[_Linted], models: Sequence[str]) -> dict[str, Any]:
    flagged = [file for file in files if rule in file.rules]
    other = [file for file in files if rule not in file.rules]
    return {
        "evidence": str(RULES[rule].evidence),
        "files": len(flagged),
        "unpassable": sum(rule in file.proofs for file in flagged),
        "never_passed": sum(file.pass_rate == 0 for file in flagged),
        "flagged": _mean([file.pass_rate for file in flagged]),
        "other": _mean([file.pass_rate for file in other]),
        "other_passable": _mean([file.pass_rate for file in other if not file.proofs]),
        "models": {m: {"flagged": _rate(m, flagged), "other": _rate(m, other)} for m in models},
        "tasks": [file.task.task_id for file in flagged],
    }


def _rate(model: str, files: Sequence[_Linted]) -> float | None:
    return _mean([file.task.outcomes[model].passed for file in files if model in file.task.outcomes])


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _tables(
    name: str, files: int, grades: Mapping[str, dict[str, Any]], models: Sequence[str]
) -> list[Table]:
    fired = {rule: grade for rule, grade in grades.items() if grade["files"]}
    silent = ", ".join(rule for rule in grades if rule not in fired)
    rows = [{"rule": rule, **{c.key: grade[c.key] for c in _COLUMNS[1:]}} for rule, grade in fired.items()]
    title = f"{name}: {files:,} files, mean of {len(models)} models"
    tables = [Table(name, title, _COLUMNS, rows, note=silent and f"No file flagged: {silent}.")]
    for start in range(0, len(models), _MODELS_PER_TABLE):
        shown = models[start : start + _MODELS_PER_TABLE]
        columns = [_COLUMNS[0], *(Column(f"model:{model}", model, "rate") for model in shown)]
        rows = [
            {"rule": rule, **{f"model:{model}": _pair(grade["models"][model]) for model in shown}}
            for rule, grade in fired.items()
        ]
        tables.append(Table(f"{name}:{start}", f"{name}: % passed, flagged / other", columns, rows))
    listing: list[dict[str, Cell]] = [
        {"rule": rule, "task": task} for rule, grade in fired.items() for task in grade["tasks"]
    ]
    columns = [_COLUMNS[0], Column("task", "task")]
    return [*tables, Table(f"{name}:tasks", f"{name}: flagged files", columns, listing, listing=True)]


def _pair(rates: Mapping[str, float | None]) -> str:
    return " / ".join("  -" if rate is None else f"{rate * 100:3.0f}" for rate in rates.values())
