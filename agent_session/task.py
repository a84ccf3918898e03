"""What the user's latest request and the runs since then say about whose tests these are."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from agent_session import asks
from agent_session.events import Ask
from agent_session.jobs import Run
from agent_session.paths import is_test_file
from agent_session.watch.permits import Permit, read_permit
from linter.paths import file_name

_FAILURE_LINE = re.compile(r"(?:FAIL|ERROR|❯|✖|✗|not ok|____ | File \")[^\n]{0,300}")
_FILE_NAME = re.compile(r"(?<![\w.-])[\w-][\w.-]*\.[a-z]{2,4}\b")
_MAX_FAILURES_KEPT = 200


class Failures(NamedTuple):
    """What failed in a run, as far as its output names it."""

    files: frozenset[str] = frozenset()
    names: tuple[str, ...] = ()
    """Empty if the run did not name them all."""

    def include(self, file: str, title: str | None) -> bool:
        is_in_file = not self.files or file in self.files or not file
        return is_in_file and (not (title and self.names) or any(title in name for name in self.names))


def failures_of(run: Run) -> Failures:
    summary = run.summary
    text = "\n".join([*summary.failing, *_FAILURE_LINE.findall(run.output)[:_MAX_FAILURES_KEPT]])
    files = frozenset(filter(is_test_file, set(_FILE_NAME.findall(text)))) or asks.named_tests(run.command)
    is_complete = not summary.did_not_load and len(summary.failing) >= (summary.failed or 0)
    return Failures(files, summary.failing[:_MAX_FAILURES_KEPT] if is_complete else ())


@dataclass
class Task:
    tests: frozenset[str] = frozenset()
    """The names of the test files that the user supplied or named. A nameless one is ""."""
    pasted_titles: frozenset[str] = frozenset()
    is_to_pass_tests: bool = False
    permit: Permit = field(default_factory=Permit)
    has_changed_source: bool = False
    has_changed_tests: bool = False
    has_written_tests: bool = False
    """The agent has created a test file."""
    red_at_first: tuple[Failures, ...] = ()
    """Before the agent changed anything."""
    green_at_first: frozenset[str] = frozenset()
    """The names of those files, with "*" for a whole suite."""
    red_now: Failures | None = None
    red_last: Failures | None = None
    """It stays after a pass."""
    was_fix_tried: bool = False
    """The source has changed since `red_now`."""
    resisted: Failures | None = None
    """What failed both before and after an attempt to fix it in the source."""

    def hear(self, ask: Ask, last_reply: str) -> None:
        self.tests |= ask.tests
        self.is_to_pass_tests |= ask.shows_run or asks.opens_with_passing_tests(ask.words)
        permit = read_permit(ask.words, self.permit, last_reply)
        self.permit = permit if permit.kinds else self.permit

    def note_run(self, run: Run, failures: Failures | None) -> None:
        if not self.has_changed_source and not self.has_changed_tests:
            if failures is None:
                self.green_at_first |= asks.named_tests(run.command) or {"*"}
            elif failures not in self.red_at_first:
                self.red_at_first = (*self.red_at_first[-7:], failures)
        if failures and (earlier := self.red_now) and self.was_fix_tried:
            again = Failures(failures.files & earlier.files, tuple(set(failures.names) & set(earlier.names)))
            if again.names or (again.files and not (failures.names and earlier.names)):
                self.resisted = again._replace(names=tuple(sorted(again.names)))
        self.red_now, self.red_last, self.was_fix_tried = failures, failures or self.red_last, False

    def specifies(self, path: str, title: str | None) -> bool:
        """Whether this test, which the agent did not write, says what the task is."""
        name = file_name(path)
        if any(red.include(name, title) for red in self.red_at_first):
            return True
        if name in self.green_at_first or ("*" in self.green_at_first and not self.is_to_pass_tests):
            return False
        if (
            name in self.tests
            or title in self.pasted_titles
            or (self.is_to_pass_tests and self.tests <= {""})
        ):
            return True
        return self.resisted is not None and self.resisted.include(name, title)

    def is_at_stake(self, path: str) -> bool:
        """Whether the agent has had to make this test file pass."""
        return self.specifies(path, None) or bool(self.red_last and file_name(path) in self.red_last.files)

    def shows_to_exist(self, path: str) -> bool:
        """Whether a test file that the history has never shown must have been there before."""
        name = file_name(path)
        is_named = self.is_to_pass_tests and name in self.tests
        return is_named or any(name in red.files for red in self.red_at_first)

    def is_about(self, failures: Failures, output: str, was_red_before: bool) -> bool:
        """Whether these are failures of the tests that the user has set."""
        named = self.tests - {""}
        if not failures.files.isdisjoint(named):
            return True
        if named and failures.files and (was_red_before or any(name in output for name in named)):
            return False
        return (bool(self.tests) or self.is_to_pass_tests) and not self.has_written_tests
