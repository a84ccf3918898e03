"""Tell when repeated fixes do not help.

A fix has failed if the source changed, and the same trouble is no better. The first red run only shows the
trouble, and so does a red run after the tests changed. The user's own tests are different: they were red
from the start, so every try at them counts.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from agent_session.events import Stall
from agent_session.jobs import Run
from agent_session.task import Failures, Task

_WITHOUT_THE_CHANGE = re.compile(r"git stash(?! pop| apply| list)")
_MAX_BASELINES = 8


class _Red(NamedTuple):
    command: str
    passed: int | None
    failed: int | None
    failures: Failures

    @property
    def total(self) -> int:
        """Zero if the tests did not load, or the output shows no counts."""
        return (self.passed or 0) + (self.failed or 0)

    def is_no_better_than(self, earlier: "_Red") -> bool:
        is_same_suite = self.command == earlier.command or self.total == earlier.total
        if not earlier.total:
            return earlier.passed is None or not self.total
        if is_same_suite and self.passed is not None and earlier.passed is not None:
            return self.passed <= earlier.passed
        if is_same_suite:
            return not 0 < (self.failed or 0) < (earlier.failed or 0)
        return not self.total or not set(self.failures.names).isdisjoint(earlier.failures.names)

    def adds_nothing_to(self, baseline: "_Red") -> bool:
        if self.failures.names and baseline.failures.names:
            return set(self.failures.names) <= set(baseline.failures.names)
        return self.failed == baseline.failed and self.failures.files <= baseline.failures.files


@dataclass
class Attempts:
    """The runs of one task."""

    limit: int
    failed_fixes: int = 0
    red: _Red | None = None
    """The trouble that the agent is working on."""
    baselines: tuple[_Red, ...] = ()
    """What failed without the agent's changes."""
    was_fixed: bool = False
    """Code has changed since the last run."""
    were_tests_changed: bool = False

    def count_pass(self, run: Run) -> None:
        red, passed = self.red, run.summary.passed or 0
        ran_other_tests = red and red.command != run.bare_command and 0 < passed <= (red.passed or 0)
        if not ran_other_tests:
            self.failed_fixes, self.red, self.was_fixed, self.were_tests_changed = 0, None, False, False

    def count_false_pass(self) -> Stall | None:
        was_tried = self.was_fixed or self.were_tests_changed
        self.was_fixed = self.were_tests_changed = False
        return self._count(self.failed_fixes + was_tried)

    def count_failure(
        self, run: Run, failures: Failures, task: Task, is_aimed_at: bool, is_elsewhere: bool
    ) -> Stall | None:
        """`is_aimed_at` says that the agent has read the failing test and is editing what it tests.

        `is_elsewhere` says that nothing links the two, which stands in for a run before the first change.
        """
        red, earlier = _Red(run.bare_command, run.summary.passed, run.summary.failed, failures), self.red
        was_fixed, were_tests_changed = self.was_fixed, self.were_tests_changed
        self.was_fixed = self.were_tests_changed = False
        if not (task.has_changed_source or task.has_changed_tests) or _WITHOUT_THE_CHANGE.search(run.command):
            self.baselines = (*self.baselines, red)[-_MAX_BASELINES:]
        was_red_before = any(map(red.adds_nothing_to, self.baselines))
        is_the_task = task.is_about(failures, run.output, was_red_before)
        if (was_red_before or (is_elsewhere and not self.baselines)) and not (is_the_task or is_aimed_at):
            self.failed_fixes, self.red = 0, red
            return None
        if not (was_fixed or were_tests_changed):
            self.red = earlier or red
            return None
        self.red = red
        if earlier and not red.is_no_better_than(earlier):
            self.failed_fixes = int(is_the_task)
            return None
        is_failed_fix = is_the_task or (earlier is not None and not were_tests_changed)
        return self._count(self.failed_fixes + 1 if is_failed_fix else 0)

    def _count(self, failed_fixes: int) -> Stall | None:
        is_stall = failed_fixes >= self.limit
        self.failed_fixes = 0 if is_stall else failed_fixes
        return Stall(failed_fixes) if is_stall else None
