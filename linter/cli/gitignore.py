"""Apply .gitignore files as git does: each to its own folder, the deepest having the last word."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from plumbing.files import FileError, read_file

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class IgnoreFile(NamedTuple):
    folder: str
    """With a separator at its end."""
    patterns: "GitIgnoreSpec"


def read_ignore_file(folder: str, name: str = ".gitignore") -> list[IgnoreFile]:
    """Like git, pass over a file that cannot be read and a line that is no pattern."""
    try:
        lines = read_file(os.path.join(folder, name)).text.splitlines()
    except FileError:
        return []
    lines = [line for line in lines if line.strip() and not line.startswith("#")]
    if not lines:
        return []

    from pathspec import GitIgnoreSpec

    specs = []
    for line in lines:
        with suppress(ValueError):
            specs.append(GitIgnoreSpec.from_lines([line]))
    patterns = [pattern for spec in specs for pattern in spec.patterns]
    return [IgnoreFile(os.path.join(folder, ""), GitIgnoreSpec(patterns))]


def inherited_ignores(folder: str) -> list[IgnoreFile]:
    """The rules from above `folder`, up to the repository's root or, outside one, the working folder."""
    folders = [folder]
    while not os.path.exists(os.path.join(folders[-1], ".git")):
        parent = os.path.dirname(folders[-1])
        if parent == folders[-1]:
            working = os.getcwd()
            folders = folders[: folders.index(working) + 1] if working in folders else [folder]
            break
        folders.append(parent)
    ignores = read_ignore_file(folders[-1], os.path.join(".git", "info", "exclude"))
    for parent in reversed(folders[1:]):
        ignores += read_ignore_file(parent)
    # The user named this folder, so a rule that hides all of it does not count.
    return [ignore for ignore in ignores if not is_ignored(os.path.join(folder, ""), [ignore])]


def is_ignored(path: str, ignores: list[IgnoreFile]) -> bool:
    """`path` is absolute, and ends in a separator if it is a folder."""
    for folder, patterns in reversed(ignores):
        relative = path[len(folder) :]
        if relative and (verdict := patterns.check_file(relative).include) is not None:
            return verdict
    return False
