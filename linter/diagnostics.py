"""Findings and fixes, as plain data.

The linter's records are named tuples: importing `dataclasses` costs more than linting ten files.
"""

from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]


class Edit(NamedTuple):
    """Replace bytes `start` to `end` of the source, as UTF-8, with `text`."""

    start: int
    end: int
    text: str


class Fix(NamedTuple):
    """Edits that land together or not at all. A safe fix keeps the meaning of the file."""

    edits: tuple[Edit, ...]
    safe: bool


class Diagnostic(NamedTuple):
    """One finding. Lines and columns start at 1 and count characters; the end is exclusive."""

    rule: str
    severity: Severity
    line: int
    column: int
    end_line: int
    end_column: int
    message: str
    unpassable: bool = False
    hint: str | None = None
    fix: Fix | None = None

    def to_json(self) -> dict[str, object]:
        fix = None if self.fix is None else "safe" if self.fix.safe else "unsafe"
        return {**self._asdict(), "fix": fix}
