"""Tell when repeated fixes do not help, and when a pass comes from running fewer tests."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from agent_session.events import Stall, TestRun
from agent_session.jobs import Run
from agent_session.task import Failures, Task

_FILTERS = re.compile(r"\s*(?:2>&1|\|(?!\|)).*", re.DOTALL)
_CHOOSES_ITS_TESTS = re.compile(
    r"--(?:lf|last-failed|(?:only-?)?(?:changed|failures)|testmon|sw)\b", re.IGNORECASE
)
_MAX_COMMANDS = 16


class _Red(NamedTuple):
    command: str
    passed: int | None
    failed: int | None
    failures: Failures

    def is_same_trouble(self, other: "_Red") -> bool:
        if self.failures.names and other.failures.names:
            return self.command == other.command or not set(self.failures.names).isdisjoint(
                other.failures.names
            )
        totals = {(red.passed or 0) + (red.failed or 0) for red in (self, other)}
        return self.command == other.command or len(totals) == 1 or 0 in totals

    def improves_on(self, other: "_Red") -> bool:
        if not (other.passed or other.failed):  # It did not load, or its counts are unknown.
            return other.passed is not None and bool(self.passed or self.failed)
        if self.passed is None or other.passed is None or not (self.passed or self.failed):
            return 0 < (self.failed or 0) < (other.failed or 0)
        is_same_suite = self.command == other.command or self.passed + (self.failed or 0) == other.passed + (
            other.failed or 0
        )
        return is_same_suite and self.passed > other.passed


@dataclass
class Attempts:
    """The runs of one task."""

    limit: int
    failed_fixes: int = 0
    red: _Red | None = None
    """The trouble that the agent is working on."""
    unrelated: tuple[_Red, ...] = ()
    """What failed before the agent changed anything."""
    was_fixed: bool = False
    """Code has changed since the last run."""
    were_tests_changed: bool = False
    totals: dict[str, int] = field(default_factory=dict)
    """How many tests each command ran while it was red."""
    is_narrowed: bool = False

    def missing_tests(self, run: Run) -> int:
        """How many fewer tests a pass has than the same command had while it was red."""
        summary, command = run.summary, _plain(run.command)
        if summary.passed is None or not command or _CHOOSES_ITS_TESTS.search(command) or run.is_partial:
            return 0
        if summary.verdict == "failed":
            if summary.failed and not summary.did_not_load:
                self.totals[command] = summary.passed + summary.failed
            if len(self.totals) > _MAX_COMMANDS:
                del self.totals[next(iter(self.totals))]
            return 0
        missing = max(self.totals.get(command, 0) - summary.passed, 0)
        if command in self.totals:
            self.is_narrowed = missing > 0
            if not missing:
                del self.totals[command]
        return missing

    def count(
        self, event: TestRun, run: Run, failures: Failures | None, task: Task, is_aimed_at: bool
    ) -> Stall | None:
        """`is_aimed_at` says that the agent has read the failing test and is editing what it tests."""
        if run.is_stale or run.summary.broken_environment:
            return None
        was_fixed, were_tests_changed, earlier = self.was_fixed, self.were_tests_changed, self.red
        self.was_fixed = self.were_tests_changed = False
        red = _Red(_plain(run.command), event.passed, event.failed, failures or Failures())
        if event.verdict == "passed" and event.doubt in (None, "not checked"):
            if earlier and earlier.command != red.command and 0 < (red.passed or 0) <= (earlier.passed or 0):
                self.was_fixed, self.were_tests_changed = was_fixed, were_tests_changed  # Other tests ran.
            else:
                self.failed_fixes, self.red = 0, None
            return None
        is_the_task = event.verdict == "passed" or task.is_about(red.failures)
        if not (task.has_changed_source or task.has_changed_tests) or "git stash" in run.command:
            self.unrelated = (*self.unrelated[-7:], red)
        if not (is_the_task or is_aimed_at) and any(_adds_nothing(red, old) for old in self.unrelated):
            self.failed_fixes, self.red = 0, red
            return None
        if not (was_fixed or were_tests_changed):
            self.red = earlier or red
            return None
        self.red = red
        is_new = (
            earlier is None
            or not red.is_same_trouble(earlier)
            or (event.verdict == "failed" and red.improves_on(earlier))
        )
        if is_the_task:  # The user's tests were red from the start, so the first try is a fix too.
            self.failed_fixes = 1 if is_new and event.verdict == "failed" else self.failed_fixes + 1
        else:
            self.failed_fixes = 0 if is_new or were_tests_changed else self.failed_fixes + 1
        if self.failed_fixes < self.limit or (is_new and earlier is not None and event.verdict == "failed"):
            return None
        runs, self.failed_fixes = self.failed_fixes, 0
        return Stall(runs)


def _adds_nothing(red: _Red, old: _Red) -> bool:
    if red.failures.names and old.failures.names:
        return set(red.failures.names) <= set(old.failures.names)
    return red.failed == old.failed and red.failures.files <= old.failures.files


def _plain(command: str) -> str:
    """The command without the edits before it and the filters after it."""
    return _FILTERS.sub("", command.strip().rpartition("\n")[2])[-300:]
