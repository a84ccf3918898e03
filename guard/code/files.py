"""A file of code, parsed once however often it is compared."""

from bisect import bisect_right
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from guard.code.terms import Term
from plumbing.errors import SpecrouteError

MAX_CHARACTERS = 500_000
_MAX_KEPT_CHARACTERS = 60_000
_MAX_QUOTE = 160


class Code:
    def __init__(self, path: str, text: str, whole: bool) -> None:
        self.path, self.whole, self.is_python = path, whole, path.lower().endswith(".py")
        # Imported here, so that a change with no code in it does not load tree-sitter.
        if self.is_python:
            from guard.code.python import read
        else:
            from guard.code.javascript import read
        syntax, self.tree = read(text, path, whole)
        self.data = syntax.data
        self.has_error = whole and syntax.root.has_error

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate(map(len, self.data.splitlines(keepends=True))))

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset) + 1


class Place(NamedTuple):
    code: Code
    term: Term

    @property
    def line(self) -> int:
        return self.code.line_at(self.term.start)

    @property
    def source(self) -> bytes:
        return self.code.data[self.term.start : self.term.end]

    @property
    def quote(self) -> str:
        end = min(self.term.end, self.term.start + 10 * _MAX_QUOTE)
        return shortened(self.code.data[self.term.start : end].decode(errors="replace"))


def shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _MAX_QUOTE else f"{line[:_MAX_QUOTE]}…"


def from_first_difference(old: str, new: str) -> tuple[str, str]:
    """Two long texts, each from shortly before the place where they part."""
    differing = (place for place, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    start = max(0, next(differing, min(len(old), len(new))) - 60)
    return shortened("…" * bool(start) + old[start:]), shortened("…" * bool(start) + new[start:])


_kept = lru_cache(maxsize=32)(Code)


def read_code(path: str, text: str, whole: bool = True) -> Code:
    if len(text) > MAX_CHARACTERS:
        raise SpecrouteError(f"it has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}")
    if text.startswith("\ufffd\ufffd"):
        raise SpecrouteError("it is not UTF-8 text")
    return (_kept if len(text) <= _MAX_KEPT_CHARACTERS else Code)(path, text, whole)
