"""Find the two single tasks from which each combined task was built."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from classifier.tasks import Task

_Place = tuple[str, str]


class CombinedAndParts(NamedTuple):
    combined: Task
    first: Task
    second: Task


def _place(task: Task) -> _Place:
    """An id is suite/category/name. The suites differ, so only the rest tells where a task belongs."""
    folders, _, name = task.task_id.casefold().rpartition("/")
    return folders.partition("/")[2], name


def match_tasks(singles: Sequence[Task], combined: Sequence[Task]) -> tuple[list[CombinedAndParts], int]:
    """The matches, and how many tasks were left without one. A task in both lists may be a single one."""
    known: dict[_Place, list[Task]] = defaultdict(list)
    for task in singles:
        known[_place(task)].append(task)
    single_ids = {(task.task_id, task.prompt) for task in singles}
    matches, unmatched = [], 0
    for task in combined:
        readings = _readings(task, known)
        if len(readings) == 1:
            matches += readings
        elif readings or (task.task_id, task.prompt) not in single_ids:
            unmatched += 1
    return matches, unmatched


def _readings(task: Task, known: Mapping[_Place, Sequence[Task]]) -> list[CombinedAndParts]:
    """A single task's own name may hold "_", so every split is tried."""
    folder, name = _place(task)
    readings = [
        CombinedAndParts(task, first, second)
        for split, character in enumerate(name)
        if character == "_"
        for first in known.get((folder, name[:split]), ())
        for second in known.get((folder, name[split + 1 :]), ())
    ]
    return [match for match in readings if match.first.group == task.group == match.second.group] or readings
