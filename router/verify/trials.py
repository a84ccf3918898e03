"""One run of a test file: what a runner is given, and what comes back."""

import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ValidationError

from plumbing.files import read_text
from router.verify.demands import Demands
from router.verify.limits import Cap, Finished
from router.verify.placement import Placement


@dataclass(frozen=True)
class Trial:
    placement: Placement
    answer: Mapping[str, str] = field(default_factory=dict)
    """By path from the folder where the runner runs. With no files, the test runs as it stands."""
    must_load: bool = True
    """Tests that never load the answer say nothing about it."""
    excused: tuple[str, ...] = ()
    """Properties that change even with a stand-in for the answer."""
    hidden: frozenset[Path] = frozenset()
    """Files and folders to leave out of the project's copy."""
    secret: str = field(default_factory=lambda: secrets.token_hex(16), init=False)

    @cached_property
    def folder(self) -> str:
        """A project's is always the same, since compilers cache by path."""
        return f"job-{'0' * 12 if self.placement.project else secrets.token_hex(6)}"

    @property
    def is_the_projects_own(self) -> bool:
        """Whether all that runs is code that the user already has."""
        paths = {self.placement.folder / name: text for name, text in self.files.items()}
        return all(path.is_file() and read_text(path) == text for path, text in paths.items())

    @property
    def end_of_report(self) -> bytes:
        return f"{self.secret}.\n".encode()

    @property
    def demands(self) -> Demands:
        return self.placement.demands

    @property
    def test(self) -> str:
        return self.placement.relative(self.placement.test)

    @property
    def files(self) -> dict[str, str]:
        """What is laid over the project."""
        support = {self.placement.relative(path): text for path, text in self.placement.support.items()}
        return {**support, **self.answer, self.test: self.demands.source}

    def is_named_in(self, message: str) -> bool:
        lines = [line for line in message.split("\n") if "node_modules/" not in line]
        names = (rf"(?<![\w-]){re.escape(path.rpartition('../')[2])}" for path in self.answer)
        return any(re.search(name, line) for name in names for line in lines)


class ReportedTest(BaseModel):
    groups: list[str]
    title: str
    status: str
    messages: list[str]

    @property
    def name(self) -> str:
        return " › ".join([*self.groups, self.title])


class Report(BaseModel):
    tests: list[ReportedTest] = []
    errors: list[str] = []
    """Failures of the whole file."""
    broken: str | None = None
    """Why the runner could not start."""
    aliases: list[tuple[str, str]] = []
    """The runner's own, when it was asked for them in place of a run."""


@dataclass(frozen=True)
class CutShort:
    """The runner sent no report: it broke a cap, or else it ended."""

    exceeded: Cap | None
    stderr: str


def read_report(trial: Trial, finished: Finished) -> Report | CutShort:
    """With the environment's values masked, before any message is cut."""
    parts, mask = finished.stdout.split(trial.secret.encode()), trial.placement.mask
    if len(parts) == 3 and finished.exceeded is None:
        with suppress(ValidationError):
            report = Report.model_validate_json(parts[1])
            for messages in (report.errors, *(test.messages for test in report.tests)):
                messages[:] = map(mask, messages)
            report.broken = report.broken and mask(report.broken)
            return report
    stderr = mask(finished.stderr.decode(errors="replace"))
    is_out_of_memory = "out of memory" in stderr or "bad_alloc" in stderr
    return CutShort(finished.exceeded or ("memory" if is_out_of_memory else None), stderr.strip()[:1000])
