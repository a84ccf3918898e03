"""The ways in which a prompt changes a file's text: a margin before each line, or JSON's escapes."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass

LINE_NUMBER = r"[ \t]{0,8}L?(?P<number>\d{1,7})(?::[ ]?|\t|→|[ ]{0,2}[|│][ ]?|[ ]|(?=\r?\n))"
_NUMBERED = re.compile(f"(?m)^{LINE_NUMBER}")
_QUOTED = re.compile(r"(?m)^ {0,3}> ?")
_NUMBER = re.compile(r"^[ \tL]*\d+")
_ESCAPE = re.compile(r"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u\w{4}|.)")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")

Locator = Callable[[int], int]
"""Maps an offset in the decoded text to one in the encoded text."""


def _locator(steps: Iterable[tuple[int, int]]) -> Locator:
    """`steps` are, in order, the decoded offsets past which the encoded text is longer, and by how much."""
    offsets: list[int] = []
    shifts = [0]
    for offset, shift in steps:
        offsets.append(offset)
        shifts.append(shift)
    return lambda offset: offset + shifts[bisect_right(offsets, offset - 1)]


@dataclass(frozen=True)
class LinePrefix:
    """Every line starts with a line number or a quotation mark."""

    pattern: re.Pattern[str]

    def decode(self, encoded: str) -> str:
        return self.pattern.sub("", encoded)

    def encode(self, text: str, like: str) -> str:
        margins = [match.group() for match in self.pattern.finditer(like)] or [""]
        lines = _LINE.findall(text)
        margins += [_following(margins[-1], step + 1) for step in range(len(lines) - len(margins))]
        # A blank line's margin has often lost its separator, which a line of code needs.
        separator = _NUMBER.sub("", margins[0])
        return "".join(
            (_with_separator(margin, separator) if line.strip() else margin) + line
            for margin, line in zip(margins, lines, strict=False)
        )

    def locator(self, encoded: str) -> Locator:
        """The start of a line maps to the start of its margin, so that a span of whole lines stays one."""
        steps, shift = [], 0
        for match in self.pattern.finditer(encoded):
            steps.append((match.start() - shift, shift + len(match.group())))
            shift += len(match.group())
        return _locator(steps)


def _with_separator(margin: str, separator: str) -> str:
    own = _NUMBER.sub("", margin)
    return margin + separator[len(own) :] if separator.startswith(own) else margin


def _following(margin: str, step: int) -> str:
    return re.sub(r"\d+", lambda number: str(int(number.group()) + step), margin)


@dataclass(frozen=True)
class JsonString:
    """The text is the inside of a JSON string."""

    def decode(self, encoded: str) -> str:
        text: str = json.loads(f'"{encoded}"', strict=False)
        return text

    def encode(self, text: str, like: str) -> str:
        return json.dumps(text, ensure_ascii=like.isascii())[1:-1]

    def locator(self, encoded: str) -> Locator:
        steps, shift = [], 0
        for match in _ESCAPE.finditer(encoded):
            steps.append((match.start() - shift, shift + len(match.group()) - 1))
            shift += len(match.group()) - 1
        return _locator(steps)


Encoding = LinePrefix | JsonString

NUMBERED_LINES = LinePrefix(_NUMBERED)
BLOCK_QUOTE = LinePrefix(_QUOTED)
JSON_STRING = JsonString()
