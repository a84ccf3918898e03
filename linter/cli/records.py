"""What `lint-prompt` was asked to do, and what came of it for one input."""

from typing import NamedTuple

from linter.diagnostics import Diagnostic


class Job(NamedTuple):
    target: str | None
    select: tuple[str, ...]
    ignore: tuple[str, ...]
    fix: bool
    diff: bool
    unsafe: bool

    def fixes(self, diagnostic: Diagnostic) -> bool:
        return diagnostic.fix is not None and (diagnostic.fix.safe or self.unsafe)


class Report(NamedTuple):
    path: str
    diagnostics: tuple[Diagnostic, ...] = ()
    text: str = ""
    """The text that the diagnostics point into; empty when there are none."""
    fixed: bool = False
    diff: bytes = b""
    error: str | None = None
    has_no_test_file: bool = False
    fixed_stdin: bytes | None = None
