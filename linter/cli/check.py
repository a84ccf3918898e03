"""Lint one input, and fix it if asked."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from linter.cli.discovery import FileToLint
from linter.cli.options import Options
from linter.cli.report import FileReport
from linter.diagnostics import Diagnostic
from linter.fixing import fix_source
from linter.lint import lint_source
from linter.paths import is_prompt_path, is_script_path, is_test_path, language_of
from linter.project_view import ProjectView
from linter.syntax import SourceLimitError
from plumbing.errors import SpecrouteError
from plumbing.files import MAX_FILE_BYTES, DecodedText, FileChangedError, decode, read_file, replace_file

if TYPE_CHECKING:
    from linter.cli.prompt import PromptLinter

_TRIES = 3


class FileLinter(NamedTuple):
    """A text that is one test file."""

    path: str | None
    options: Options
    project: ProjectView | None = None
    language: str | None = None
    certain: bool = True

    def lint(self, text: str) -> tuple[Diagnostic, ...] | None:
        """None if the text turns out to be no test file, as `lib/test.js` or a generator of tests may."""
        options = self.options
        diagnostics, facts = lint_source(
            text,
            path=self.path,
            target=options.target,
            select=options.select,
            ignore=options.ignore,
            language=self.language,
            project=self.project,
        )
        if self.certain or facts.cases or facts.expectations:
            return diagnostics
        return diagnostics if any(found.rule != "no-tests" for found in diagnostics) else None

    def fix(self, text: str) -> str:
        options = self.options
        return fix_source(
            text,
            path=self.path,
            target=options.target,
            select=options.select,
            ignore=options.ignore,
            unsafe=options.unsafe,
            language=self.language,
            project=self.project,
        )


def check_file(file: FileToLint, options: Options, digest: Callable[[str], str] | None = None) -> FileReport:
    """With `digest`, the report says what it rests on, for the cache."""
    if file.error:
        return FileReport(file.path, error=file.error)
    project, decoded = ProjectView(file.path), None
    try:
        for tries_left in reversed(range(_TRIES)):
            decoded = read_file(file.path)
            report, fixed = _check(file, decoded, options, project)
            try:
                if report.fixed:
                    replace_file(file.path, decoded.encode(fixed), read_as=decoded)
                break
            except FileChangedError:  # it was saved meanwhile, so the new text is fixed instead
                if not tries_left:
                    raise
    except SpecrouteError as error:
        is_unreadable = decoded is None or isinstance(error, SourceLimitError)
        if is_unreadable and not (file.certain or is_test_path(file.path)):  # a bundle, most likely
            return FileReport(file.path, has_no_test_file=True)
        return FileReport(file.path, error=str(error))
    if digest is None or decoded is None or report.fixed:
        return report
    return report._replace(content=digest(decoded.text), answers=tuple(project.answers.items()))


def check_stdin(name: str | None, options: Options) -> FileReport:
    """With --fix the input always comes back, so that an editor's filter never empties a buffer."""
    path = name or "-"
    if sys.stdin is None:
        return FileReport(path, error="stdin is closed")
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        return FileReport(path, error=f"too large: the limit is {MAX_FILE_BYTES >> 20} MiB")
    try:
        decoded = decode(data)
        report, fixed = _check(FileToLint(path), decoded, options, ProjectView(path))
        data = decoded.encode(fixed)
    except SpecrouteError as error:
        report = FileReport(path, error=str(error))
    return report._replace(fixed_stdin=data) if options.fix and not options.diff else report


def _check(
    file: FileToLint, decoded: DecodedText, options: Options, project: ProjectView
) -> tuple[FileReport, str]:
    text = decoded.text
    linter = _linter_for(file, text, options, project)
    diagnostics = linter.lint(text) if linter else None
    if linter is None or diagnostics is None:
        return FileReport(file.path, has_no_test_file=True), text
    fixed = (
        linter.fix(text) if (options.fix or options.diff) and any(map(options.fixes, diagnostics)) else text
    )
    if fixed == text:
        return FileReport(file.path, diagnostics, text if diagnostics else ""), text
    if options.diff:
        from linter.cli.patch import unified_diff

        return FileReport(file.path, diagnostics, text, diff=unified_diff(file.path, decoded, fixed)), text
    remaining = linter.lint(fixed) or ()
    return FileReport(file.path, remaining, fixed if remaining else "", fixed=True), fixed


def _linter_for(
    file: FileToLint, text: str, options: Options, project: ProjectView
) -> "FileLinter | PromptLinter | None":
    script = FileLinter(file.path, options, project, certain=file.certain)
    if language_of(file.path) and (file.certain or is_test_path(file.path)):
        return script

    from linter.prompts import signs

    if is_script_path(file.path):
        holds_tests = signs.may_hold_tests(text) and signs.is_test_code(text, None)
        return script if holds_tests else None
    if signs.may_hold_python_tests(text):
        from linter.prompts.python import PYTHON

        if (
            not is_prompt_path(file.path)
            and PYTHON.starts_as_code(text)
            and PYTHON.code_end(text, 0) == len(text)
        ):
            return FileLinter(None, options, language="python")
    elif not is_prompt_path(file.path) and signs.starts_as_code(text):
        return FileLinter(None, options)

    from linter.cli.prompt import PromptLinter
    from linter.prompts.find import find_test_files

    return (
        PromptLinter(options)
        if is_prompt_path(file.path) or find_test_files(text)
        else FileLinter(None, options)
    )
