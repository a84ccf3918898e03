"""Lint one input, and fix it if asked."""

import sys
from typing import TYPE_CHECKING, NamedTuple

from linter.cli.discovery import Input
from linter.cli.records import Job, Report
from linter.diagnostics import Diagnostic
from linter.errors import SpecrouteError
from linter.files import MAX_FILE_BYTES, DecodedText, FileError, decode, read_file, replace_file
from linter.fixing import fix_source
from linter.lint import lint_source
from linter.paths import is_prompt_path, is_script_path

if TYPE_CHECKING:
    from linter.cli.prompt import Prompt


class Script(NamedTuple):
    """A text that is one test file."""

    path: str | None
    job: Job

    def lint(self, text: str) -> tuple[Diagnostic, ...] | None:
        job = self.job
        return lint_source(
            text, path=self.path, target=job.target, select=job.select, ignore=job.ignore
        ).diagnostics

    def fix(self, text: str) -> str:
        job = self.job
        return fix_source(
            text, path=self.path, target=job.target, select=job.select, ignore=job.ignore, unsafe=job.unsafe
        )


def check_file(file: Input, job: Job) -> Report | None:
    """Return None for a file that was met in a folder and holds no tests."""
    if file.error:
        return Report(file.path, error=file.error)
    try:
        decoded = read_file(file.path)
    except FileError as error:
        return Report(file.path, error=str(error)) if file.certain else None
    try:
        report, fixed = _check(file, decoded, job)
        if report.fixed:
            replace_file(file.path, decoded.encode(fixed))
    except SpecrouteError as error:
        return Report(file.path, error=str(error))
    return None if report.has_no_test_file and not file.certain else report


def check_stdin(name: str | None, job: Job) -> Report:
    """With --fix the input always comes back, so that an editor's filter never empties a buffer."""
    path = name or "-"
    if sys.stdin is None:
        return Report(path, error="stdin is closed")
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        return Report(path, error=f"too large: the limit is {MAX_FILE_BYTES >> 20} MiB")
    try:
        decoded = decode(data)
        report, fixed = _check(Input(path), decoded, job)
        data = decoded.encode(fixed)
    except SpecrouteError as error:
        report = Report(path, error=str(error))
    return report._replace(fixed_stdin=data) if job.fix and not job.diff else report


def _check(file: Input, decoded: DecodedText, job: Job) -> tuple[Report, str]:
    text = decoded.text
    linter = _linter_for(file, text, job)
    diagnostics = linter.lint(text) if linter else None
    if linter is None or diagnostics is None:
        return Report(file.path, has_no_test_file=True), text
    fixed = linter.fix(text) if (job.fix or job.diff) and any(map(job.fixes, diagnostics)) else text
    if fixed == text:
        return Report(file.path, diagnostics, text if diagnostics else ""), text
    if job.diff:
        from linter.cli.patch import unified_diff

        return Report(file.path, diagnostics, text, diff=unified_diff(file.path, decoded, fixed)), text
    remaining = linter.lint(fixed) or ()
    return Report(file.path, remaining, fixed if remaining else "", fixed=True), fixed


def _linter_for(file: Input, text: str, job: Job) -> "Script | Prompt | None":
    if file.certain and is_script_path(file.path):
        return Script(file.path, job)

    from linter.prompts import signs

    if is_script_path(file.path):
        holds_tests = signs.may_hold_tests(text) and signs.is_test_code(text, None)
        return Script(file.path, job) if holds_tests else None
    if not is_prompt_path(file.path) and signs.starts_as_code(text):
        return Script(None, job)

    from linter.cli.prompt import Prompt

    prompt = Prompt(job, skip_samples=not file.certain)
    return prompt if is_prompt_path(file.path) or prompt.files(text) else Script(None, job)
