"""Make a piece of a file fit to be parsed."""

from collections.abc import Iterable

_PAIRS = {"(": ")", "[": "]", "{": "}"}


def balanced(snippet: str, brackets: Iterable[int]) -> str:
    """Close what a snippet leaves open, and blank what it closes without having opened it."""
    characters = list(snippet)
    closers: list[str] = []
    for offset in brackets:
        if snippet[offset] in _PAIRS:
            closers.append(_PAIRS[snippet[offset]])
        elif closers:
            closers.pop()
        else:
            characters[offset] = " "
    return "".join([*characters, "\n", *reversed(closers)])
