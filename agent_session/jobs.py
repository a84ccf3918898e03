"""Follow a test run whose output comes later: from a command that is still running, or in a file."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from agent_session.clients import text as client_text
from agent_session.runs.commands import may_run_tests
from agent_session.runs.reading import Summary, read_run
from agent_session.tools.calls import Action
from agent_session.tools.reads import without_line_numbers
from linter.paths import file_name

_MAX_JOBS = 16
_MAX_OUTPUT_KEPT = 200_000
_REDIRECT = re.compile(r"(?:(?<![2>])>>? ?|\btee (?:-a )?)['\"]?(?!/dev/)([\w./$-]+\w)")
_FILTERS = re.compile(r" ?(?:2>&1|\|).*")
_STILL_RUNNING = "<status>running</status>"
# These report package by package, so what they have printed so far is not their verdict.
_PIECEMEAL_RUNNERS = ("go", "cargo", "maven", "gradle", "dotnet")


class Run(NamedTuple):
    summary: Summary
    command: str
    output: str
    is_stale: bool = False
    """It began before the latest edit."""

    @property
    def bare_command(self) -> str:
        """Without the edits before it and the filters after it."""
        return _FILTERS.sub("", self.command.strip().rpartition("\n")[2])[-300:]

    @property
    def is_partial(self) -> bool:
        """Its counts may be those of only some packages."""
        return self.summary.runner.startswith(_PIECEMEAL_RUNNERS) and (
            "|" in self.command or "(cached)" in self.output
        )


class _Job(NamedTuple):
    command: str
    output: str = ""
    is_stale: bool = False


@dataclass
class Jobs:
    running: dict[str, _Job] = field(default_factory=dict)
    """By the client's id."""
    files: dict[str, str] = field(default_factory=dict)
    """The command whose unread output is in the file with this name."""

    def outdate(self) -> None:
        """A file was edited."""
        self.files = {}
        self.running = {name: job._replace(is_stale=True) for name, job in self.running.items()}

    def run_in(self, result: str, action: Action) -> Run | None:
        """The run that this result shows or completes."""
        if action.job is not None:
            return self._follow(self.running.pop(action.job, _Job("")), result, action.job)
        if action.command and not action.read and may_run_tests(action.command):
            return self._follow(_Job(action.command), result, "")
        shown = action.command or (action.read and action.read.path) or ""
        for name, command in self.files.items():
            if name in shown and (
                summary := read_run(without_line_numbers(result), f"{command}; {action.command or ''}")
            ):
                self._forget(command)
                return Run(summary, command, result)
        return None

    def _follow(self, job: _Job, result: str, polled: str) -> Run | None:
        name = client_text.running_job(result) or (polled if _STILL_RUNNING in result[:400] else None)
        output = f"{job.output}\n{result}" if job.output else result
        summary = read_run(output, job.command)
        if summary and not (
            name and (summary.passed is None or summary.runner.startswith(_PIECEMEAL_RUNNERS))
        ):
            self._forget(job.command)
            return Run(summary, job.command, output, job.is_stale)
        if name:
            self.running[name] = job._replace(output=output[-_MAX_OUTPUT_KEPT:])
        redirect = _REDIRECT.search(job.command)
        if file := client_text.output_file(result) or (redirect and file_name(redirect[1])):
            self.files[file] = job.command
        for waiting in (self.running, self.files):
            if len(waiting) > _MAX_JOBS:
                del waiting[next(iter(waiting))]
        return None

    def _forget(self, command: str) -> None:
        if self.files:
            self.files = {name: other for name, other in self.files.items() if other != command}
