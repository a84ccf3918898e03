"""Turn the paths on the command line into the files to lint."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from linter.cli.gitignore import IgnoreFile, inherited_ignores, is_ignored, read_ignore_file
from linter.paths import is_script_path, is_test_path

_SKIPPED_FOLDERS = frozenset({"node_modules", ".git", ".hg", ".svn"})
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta", "site-packages")


class FileToLint(NamedTuple):
    path: str
    certain: bool = True
    """Named by the user, or named as a test. Any other file is linted only if it turns out to hold tests."""
    error: str | None = None


def discover(paths: list[str], python: bool) -> list[FileToLint]:
    """Each file once, in a stable order. What the user names is linted even if git ignores it."""
    found: dict[str, FileToLint] = {}
    for path in paths:
        if os.path.isdir(path):
            for real_path, file in _walk(path, python):
                found.setdefault(real_path, file)
        else:
            found[os.path.realpath(path)] = FileToLint(path)
    return list(found.values())


def _walk(root: str, python: bool) -> Iterator[tuple[str, FileToLint]]:
    real_root = os.path.realpath(root)
    pending = [("" if root == "." else root, real_root, inherited_ignores(real_root))]
    while pending:
        shown, folder, ignores = pending.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            yield folder, FileToLint(shown or ".", error=f"cannot list it: {error.strerror}")
            continue
        if any(entry.name == ".gitignore" for entry in entries):
            ignores = [*ignores, *read_ignore_file(folder)]
        if python and folder != real_root and any(entry.name in _ENVIRONMENT_MARKS for entry in entries):
            continue
        subfolders = []
        for entry in entries:
            path = os.path.join(shown, entry.name)
            if entry.is_dir(follow_symlinks=False):
                if entry.name not in _SKIPPED_FOLDERS and not is_ignored(entry.path + os.sep, ignores):
                    subfolders.append((path, entry.path, ignores))
            elif _is_candidate(entry, ignores, python):
                real_path = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
                yield real_path, FileToLint(path, certain=_is_named_as_test(entry.name))
        pending += reversed(subfolders)


def _is_named_as_test(name: str) -> bool:
    """Beyond doubt: a `test.js`, a `types-test.ts` or a `load_test.py` is often other code."""
    if is_script_path(name):
        return name.lower().rpartition(".")[0].endswith((".test", ".spec"))
    return name.startswith("test_")


def _is_candidate(entry: os.DirEntry[str], ignores: list[IgnoreFile], python: bool) -> bool:
    if not (is_script_path(entry.name) or (python and is_test_path(entry.name))):
        return False
    return os.path.isfile(entry.path) and not is_ignored(entry.path, ignores)
