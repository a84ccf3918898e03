"""Choose the tasks of a run, and spell out every sample that it should hold."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from benchmarks.run.prompts import Prompter
from benchmarks.suites.loading import SuiteTask
from classifier.run_log import Sample
from plumbing.digest import digest
from plumbing.errors import SpecrouteError
from router.settings.config import LintSettings
from router.settings.pool import Entry


@dataclass(frozen=True)
class PlannedSample:
    task: SuiteTask
    entry: Entry
    blank: Sample
    unpassable: bool


@dataclass(frozen=True)
class Plan:
    jobs: Sequence[PlannedSample]
    rejected: int
    """Unpassable tasks that the configuration spends nothing on."""


def choose_tasks(tasks: Sequence[SuiteTask], limit: int | None) -> list[SuiteTask]:
    """A fixed shuffle, so that a run that stops early has a fair sample, and a higher limit extends it."""
    return sorted(tasks, key=lambda task: digest(ascii(task.task_id)))[:limit]


def plan_run(
    tasks: Sequence[SuiteTask],
    entries: Sequence[Entry],
    lint: LintSettings,
    variants: Collection[str],
    samples: int,
) -> Plan:
    """All entries meet the tasks in one order, so that they share tasks even in a run that stops early."""
    prompter = Prompter(lint, variants)
    prepared = [(task, prompter.is_unpassable(task), prompter.prompts(task)) for task in tasks]
    jobs = [
        PlannedSample(task, entry, _blank(task, entry, variant, prompt, number), unpassable)
        for number in range(samples)
        for task, unpassable, prompts in prepared
        if not (unpassable and lint.on_unpassable == "reject")
        for variant, prompt in prompts.items()
        for entry in entries
    ]
    if not jobs:
        raise SpecrouteError('no answer can pass any of the tasks, and on_unpassable is "reject"')
    return Plan(jobs, rejected=len(tasks) - len({job.task.task_id for job in jobs}))


def _blank(task: SuiteTask, entry: Entry, variant: str, prompt: str, number: int) -> Sample:
    return Sample(
        task_id=task.task_id,
        group=task.group,
        prompt=prompt,
        suite=task.suite,
        entry=entry.name,
        model=entry.model,
        reasoning_effort=entry.reasoning_effort,
        variant=variant,
        sample=number,
    )
