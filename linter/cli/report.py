"""What came of linting one input."""

from typing import NamedTuple

from linter.diagnostics import Diagnostic


class FileReport(NamedTuple):
    path: str
    diagnostics: tuple[Diagnostic, ...] = ()
    text: str = ""
    """The text that the diagnostics point into; empty when there are none."""
    fixed: bool = False
    diff: bytes = b""
    error: str | None = None
    has_no_test_file: bool = False
    fixed_stdin: bytes | None = None
    content: str = ""
    """A digest of the file, if the report can be cached."""
    answers: tuple[tuple[tuple[str, str], bool], ...] = ()
    """What the project was asked, and what it answered."""
