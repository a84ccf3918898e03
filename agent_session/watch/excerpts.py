"""Find the part of a test file that an edit touched, without parsing the file."""

import re
from bisect import bisect_left

_TEST_START = re.compile(
    r"""^[ \t]*+(?:(?:it|test)(?:\.(?:only|concurrent|serial))?\(\s*['"`](.*?)['"`],"""
    r"|(?:async )?(?:def|func|fn) ((?i:test)\w*))",
    re.MULTILINE,
)
_COMMENT = re.compile(r'^\s*(?://|#|/\*|\*).*|"""(?s:.*?)"""', re.MULTILINE)
_FIRST_REACH = 1000


def test_titles(text: str) -> list[str]:
    return [title or name for title, name in _TEST_START.findall(text)]


def differ_in_code(before: str, after: str) -> bool:
    """Comments and layout are left out."""
    old, new = changed_lines(before, after)
    return _COMMENT.sub("", old).split() != _COMMENT.sub("", new).split()


def changed_lines(before: str, after: str) -> tuple[str, str]:
    start, tail = _same_lines(before, after)
    return before[start : len(before) - tail], after[start : len(after) - tail]


def changed_tests(before: str, after: str) -> tuple[str, str] | None:
    """The tests around the difference in both versions, or None if it may bear on other tests too."""
    start, tail = _same_lines(before, after)
    first, reach = None, _FIRST_REACH
    while first is None and reach < 4 * (start + _FIRST_REACH):
        starts = [found.start() for found in _TEST_START.finditer(before, max(start - reach, 0), start)]
        first, reach = starts[-1] if starts else None, 4 * reach
    old = before[start : len(before) - tail]
    if _COMMENT.sub("", old).strip() and not _TEST_START.match(old.lstrip("\n")):
        margins = (_margin(before[first : first + 200]), _margin(old)) if first is not None else (0, 0)
        if margins[1] <= margins[0] and not old.lstrip().startswith("}"):  # A constant, hook or helper.
            return None
    # A decorator belongs to the test after it, so that one is taken whole.
    following = _TEST_START.search(before, len(before) - tail)
    beyond = following and _TEST_START.search(before, following.end())
    tail = len(before) - beyond.start() if beyond else 0
    return before[first or 0 : len(before) - tail], after[first or 0 : len(after) - tail]


def _margin(text: str) -> int:
    text = text.lstrip("\n")
    return len(text) - len(text.lstrip(" \t"))


def _same_lines(before: str, after: str) -> tuple[int, int]:
    """How many characters of whole lines the texts share at their start, and at their end."""
    size = min(len(before), len(after))
    head = bisect_left(range(1, size + 1), True, key=lambda n: not after.startswith(before[:n]))
    head = before.rfind("\n", 0, head) + 1
    tail = bisect_left(range(1, size - head + 1), True, key=lambda n: not after.endswith(before[-n:]))
    if all(len(text) - tail == head or text[-tail - 1] == "\n" for text in (before, after)):
        return head, tail
    line_end = before.find("\n", len(before) - tail)
    return head, len(before) - line_end - 1 if line_end >= 0 else 0
