"""Find the part of a test file that an edit touched, without parsing the file."""

import re
from bisect import bisect_left

_TEST_START = re.compile(
    r"""^[ \t]*+(?:(?:it|test)(?:\.(?:only|concurrent|serial))?\(\s*['"`](.*?)['"`],"""
    r"|(?:async )?(?:def|func|fn) ((?i:test)\w*))",
    re.MULTILINE,
)
_COMMENT = re.compile(r'^[ \t]*+(?://|#|/\*|\*).*|"""(?s:.*?)"""', re.MULTILINE)
_DECLARED = re.compile(r"(?:\b(?:const|let|var|function|def) |^(?=\w+ = ))([\w$]+)", re.MULTILINE)
_FIRST_REACH = 4000
_MAX_USERS_LENGTH = 4000
_MAX_NAMES = 8


def test_titles(text: str) -> list[str]:
    return [title or name for title, name in _TEST_START.findall(text)]


def differ_in_code(before: str, after: str) -> bool:
    """Comments and layout are left out."""
    old, new = changed_lines(before, after)
    return _COMMENT.sub("", old).split() != _COMMENT.sub("", new).split()


def changed_lines(before: str, after: str) -> tuple[str, str]:
    start, tail = _same_lines(before, after)
    return before[start : len(before) - tail], after[start : len(after) - tail]


def changed_tests(before: str, after: str) -> tuple[str, str]:
    """The tests around the difference, in both versions. A changed constant brings a test that uses it."""
    start, tail = _same_lines(before, after)
    first, reach = None, _FIRST_REACH
    while first is None and reach < 4 * (start + _FIRST_REACH):
        starts = [found.start() for found in _TEST_START.finditer(before, max(start - reach, 0), start)]
        first, reach = starts[-1] if starts else None, 4 * reach
    is_in_a_test = first is not None and _margin(before[start : start + 200]) > _margin(
        before[first : first + 200]
    )
    # A decorator belongs to the test after it, so that one is taken whole.
    end = _end_of_test(before, _next_test(before, len(before) - tail))
    old, new = before[first or 0 : end], after[first or 0 : end + len(after) - len(before)]
    users = ""
    for name in (
        () if is_in_a_test else _DECLARED.findall(before, first or 0, len(before) - tail)[-_MAX_NAMES:][::-1]
    ):
        if len(users) < _MAX_USERS_LENGTH and (use := _first_use(before, name, end)) >= 0:
            starts = [
                found.start() for found in _TEST_START.finditer(before, max(use - _FIRST_REACH, end), use)
            ]
            test = before[starts[-1] : _end_of_test(before, starts[-1])] if starts else ""
            users += test if test not in users else ""
    return old + users, new + users


def same_tests_in(text: str, excerpt: str) -> str | None:
    """The part of `text` that has the tests of `excerpt`, if they stand together there and nowhere else."""
    opening, titles = _TEST_START.match(excerpt), test_titles(excerpt)
    if not opening or text.count(opening[0]) != 1:
        return None
    start = end = text.index(opening[0])
    for _ in titles:
        end = _end_of_test(text, end)
    return text[start:end] if test_titles(text[start:end]) == titles else None


def _next_test(text: str, position: int) -> int:
    return found.start() if (found := _TEST_START.search(text, position)) else len(text)


def _end_of_test(text: str, start: int) -> int:
    return _next_test(text, start + 1)


def _first_use(text: str, name: str, position: int) -> int:
    found = re.compile(rf"{re.escape(name)}(?<![\w$.]{re.escape(name)})(?![\w$])").search(text, position)
    return found.start() if found else -1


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
