"""Lint recorded prompts and take their features, as the proxy does with a request."""

from collections.abc import Sequence

from benchmarks.evaluation.parallel import chunks, map_chunks
from classifier.examples import Example
from classifier.tasks import Task
from router.conversations.prompts import recorded_tasks
from router.planning.predictions import RoutingTask
from router.settings.config import LintSettings


def routing_tasks(tasks: Sequence[Task], lint: LintSettings, jobs: int) -> list[RoutingTask]:
    calls = (([task.prompt for task in chunk], lint) for chunk in chunks(tasks))
    parts = map_chunks(recorded_tasks, calls, len(tasks), "Reading prompts", jobs)
    return [task for part in parts for task in part]


def examples_of(tasks: Sequence[Task], routing: Sequence[RoutingTask]) -> list[Example]:
    pairs = zip(tasks, routing, strict=True)
    return [Example.from_task(task, routed.features) for task, routed in pairs if routed.features]
