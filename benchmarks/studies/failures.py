"""Where and how answers fail: by error type, category, length of code and difficulty of the task."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from benchmarks.report.cells import Cell
from benchmarks.report.study import Column, Table
from benchmarks.statistics import Estimate, bootstrap, pass_rate, wilson
from benchmarks.studies.measurements import suite_of
from classifier.run_log import Sample
from classifier.tasks import Task
from router.verify.answers import extract_code

Row = dict[str, Cell]

_UNSORTED = "other"
_MOST_CATEGORIES = 100
_LEVELS = ("always solved", "75% or more", "50% to 75%", "25% to 50%", "below 25%", "never solved")


def error_type_table(samples: Sequence[Sample], by: str, name_of: Callable[[Sample], str]) -> Table:
    failed: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        if sample.verdict == "failed":
            failed[name_of(sample)].append(sample)
    rows: list[Row] = []
    for name, failures in sorted(failed.items()):
        counts = Counter(kind for s in failures for kind in dict.fromkeys(s.failure_types or [_UNSORTED]))
        rows += [
            {by: name, "error_type": kind, "failures": count, "share": wilson(count, len(failures))}
            for kind, count in counts.most_common()
        ]
    columns = [
        Column(by, by),
        Column("error_type", "error type"),
        Column("failures", "answers", "count"),
        Column("share", "of the failed answers", "rate", plot=True),
    ]
    note = "An answer can fail in several ways."
    return Table(f"error_types_by_{by}", f"Error types by {by}", columns, rows, note)


def _solved_share(task: Task) -> float:
    return statistics.fmean(outcome.passed for outcome in task.outcomes.values())


def _rate_table(key: str, title: str, label: str, tasks: Sequence[tuple[str, Task]]) -> Table:
    """The pass rate over all entries, for each label, in the order in which the labels first come."""
    shares: dict[tuple[str, str], list[float]] = defaultdict(list)
    for name, task in tasks:
        shares[suite_of(task), name].append(_solved_share(task))
    rows: list[Row] = [
        {
            label: name,
            "suite": suite,
            "tasks": len(shares[suite, name]),
            "pass_rate": pass_rate(shares[suite, name]),
        }
        for suite, name in sorted(shares, key=lambda pair: pair[0])
    ]
    columns = [
        Column(label, label),
        *([Column("suite", "suite")] if len({suite for suite, _ in shares}) > 1 else []),
        Column("tasks", "tasks", "count"),
        Column("pass_rate", "pass rate of all entries", "rate", plot=True),
    ]
    return Table(key, title, columns, rows)


def category_table(tasks: Sequence[Task]) -> Table:
    # Where each task is its own group, there are no categories to show.
    grouped = len({task.group for task in tasks}) <= min(_MOST_CATEGORIES, len(tasks) - 1)
    labelled = [(task.group, task) for task in sorted(tasks, key=lambda task: task.group) if grouped]
    return _rate_table("categories", "Categories", "category", labelled)


def stated_difficulty_table(tasks: Sequence[Task]) -> Table:
    labelled = [(str(task.extras["difficulty"]), task) for task in tasks if task.extras.get("difficulty")]
    if len({label for label, _ in labelled}) > _MOST_CATEGORIES:
        labelled = []
    return _rate_table("stated_difficulty", "Difficulty as the set states it", "difficulty", labelled)


def _code(sample: Sample) -> str:
    return extract_code(sample.answer or "", sample.task_id)


def _lines(text: str) -> int:
    return sum(1 for line in text.splitlines() if line.strip())


def _quarters(lengths: Sequence[int]) -> Iterator[tuple[str, list[int]]]:
    """Split positions into up to four ranges of length, each with its label."""
    sizes = np.array(lengths)
    places = np.searchsorted(np.quantile(sizes, [0.25, 0.5, 0.75]), sizes)
    for place in np.unique(places):
        members = np.flatnonzero(places == place)
        low, high = sizes[members].min(), sizes[members].max()
        yield f"{low} to {high}" if low < high else str(low), members.tolist()


def prompt_length_table(suites: Mapping[str, Sequence[Task]]) -> Table:
    labelled = [
        (label, tasks[member])
        for tasks in suites.values()
        for label, members in _quarters([_lines(task.prompt) for task in tasks])
        for member in members
    ]
    return _rate_table("prompt_lines", "Lines of the prompt against success", "lines", labelled)


def code_length_table(samples: Sequence[Sample]) -> Table:
    answered: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        if sample.answer is not None:
            answered[sample.entry].append(sample)
    rows: list[Row] = [
        {
            "entry": entry,
            "lines": label,
            "answers": len(members),
            "pass_rate": _rate_by_task([answers[member] for member in members]),
        }
        for entry, answers in answered.items()
        for label, members in _quarters([_lines(_code(answer)) for answer in answers])
    ]
    columns = [
        Column("entry", "entry"),
        Column("lines", "lines"),
        Column("answers", "answers", "count"),
        Column("pass_rate", "passed", "rate", plot=True),
    ]
    note = "Lines of the answer's code that are not blank. Harder tasks also get longer answers."
    return Table("lines_of_code", "Lines of code against success", columns, rows, note)


def _rate_by_task(samples: Sequence[Sample]) -> Estimate | None:
    """Samples of one task are not independent, so whole tasks are resampled."""
    answers = Counter(sample.task_id for sample in samples)
    passes = Counter(sample.task_id for sample in samples if sample.verdict == "passed")
    if len(answers) == len(samples) or passes.total() in (0, len(samples)):
        return wilson(passes.total() / len(samples) * len(answers), len(answers))
    return bootstrap(
        lambda passed, count: passed / count, [passes[t] for t in answers], list(answers.values())
    )


def _level(task: Task) -> str:
    share = _solved_share(task)
    return _LEVELS[(share < 1) + (share < 0.75) + (share < 0.5) + (share < 0.25) + (share == 0)]


def difficulty_table(suites: Mapping[str, Sequence[Task]]) -> Table:
    rows: list[Row] = []
    for suite, tasks in suites.items():
        counts = Counter(map(_level, tasks))
        rows += [
            {
                "level": level,
                "suite": suite,
                "tasks": counts[level],
                "share": wilson(counts[level], len(tasks)),
            }
            for level in _LEVELS
        ]
    columns = [
        Column("level", "share of passes, over all entries"),
        *([Column("suite", "suite")] if len(suites) > 1 else []),
        Column("tasks", "tasks", "count"),
        Column("share", "of the tasks", "rate", plot=True),
    ]
    return Table("difficulty", "Tasks by difficulty", columns, rows)


def task_table(tasks: Sequence[Task]) -> Table:
    rows: list[Row] = [
        {
            "task_id": task.task_id,
            "category": task.group,
            "pass_rate": _solved_share(task),
            "level": _level(task),
            "solved_by": sum(outcome.passed > 0 for outcome in task.outcomes.values()),
        }
        for task in sorted(tasks, key=_solved_share)
    ]
    columns = [
        Column("task_id", "task"),
        Column("category", "category"),
        Column("pass_rate", "pass rate", "rate"),
        Column("level", "level"),
        Column("solved_by", "entries that ever passed", "count"),
    ]
    return Table("tasks", "Every task, hardest first", columns, rows, listing=True)
