"""Lines and columns of a text, counted as the linter counts them."""

from bisect import bisect_right
from itertools import accumulate
from operator import add


class LineIndex:
    def __init__(self, text: str) -> None:
        self._text = text
        lines = text.replace("\r\n", " \n").replace("\r", "\n").split("\n")
        self._starts: list[int] = list(map(add, accumulate(map(len, lines), initial=0), range(len(lines))))

    def offset(self, line: int, column: int) -> int:
        return self._starts[line - 1] + column - 1

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1

    def excerpt(self, line: int, first_column: int, length: int) -> str:
        """Up to `length` characters of one line, without its ending."""
        start = self.offset(line, first_column)
        end = self._starts[line] if line < len(self._starts) else len(self._text)
        return self._text[start : min(end, start + length)].rstrip("\r\n")
