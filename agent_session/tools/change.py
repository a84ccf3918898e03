"""One change to one file, and what it does to a text."""

from typing import Literal, NamedTuple

Kind = Literal["write", "replace", "cut", "delete", "move", "restore", "unknown"]


class Change(NamedTuple):
    """A replacement of nothing appends. A move has the new path in `new`. A restore is git's."""

    kind: Kind
    path: str | None
    old: str = ""
    new: str = ""
    everywhere: bool = False
    after: str = ""
    """A line that stands before the place meant."""
    lines: tuple[int, int] = (1, 0)
    """A cut drops the lines from the first of these numbers to the second, and those that hold `old`."""


def without_lines(text: str, cut: Change) -> str:
    lines = enumerate(text.split("\n"), 1)
    dropped = range(cut.lines[0], cut.lines[1] + 1)
    return "\n".join(line for n, line in lines if n not in dropped and not (cut.old and cut.old in line))


def replaced(text: str, change: Change) -> str | None:
    """`text` with a replacement made, or None if it lacks the old text. Indentation may differ."""
    if not change.old.strip():
        return text + change.new if text.endswith("\n") else f"{text}\n{change.new}"
    if change.everywhere and change.old in text:
        return text.replace(change.old, change.new)
    start = max(text.find(change.after), 0)
    if (place := text.find(change.old, start)) >= 0 or (place := text.find(change.old)) >= 0:
        return text[:place] + change.new + text[place + len(change.old) :]
    lines, wanted = text.split("\n"), change.old.strip().split("\n")
    bare_text, bare_wanted = (
        "\n" + "".join(f"{line.strip()}\n" for line in part) for part in (lines, wanted)
    )
    if (place := bare_text.find(bare_wanted)) < 0:
        return None
    first = bare_text.count("\n", 0, place)
    return "\n".join([*lines[:first], change.new.strip("\n"), *lines[first + len(wanted) :]])
