"""How a project stood when the user spoke, and what has changed since. It need not be a git repository."""

import os
import time
from collections.abc import Iterator
from itertools import islice
from typing import Any

from guard.concerns import concern_of, is_code
from guard.git_change import GitChange, GitError, LazyFiles, Repository, change_of
from plumbing.digest import digest
from specroute.hooks.places import relative

Mark = dict[str, Any]

_MAX_FILES = 5000
_MAX_FILE_BYTES = 1024 * 1024
_MAX_BYTES = 16 * 1024 * 1024
_NOT_WRITTEN_BY_HAND = {"node_modules", "site-packages", "__pycache__", "venv", "dist", "coverage", "target"}
_HIDDEN_BUT_USED = {".github", ".circleci", ".ci", ".husky", ".buildkite"}


def take_mark(root: str) -> Mark | None:
    """None for a folder that is too large to copy and is no repository, such as a home folder."""
    mark: Mark = {"root": root, "time": time.time()}
    try:
        git = Repository.at(root).mark()
    except GitError:
        files = _read_folder(root)
        return (
            None
            if files is None
            else {**mark, "files": {path: data.decode("latin-1") for path, data in files.items()}}
        )
    # A file such as .env may hold keys, so only its digest is kept.
    others = {path: text for path, text in git["files"].items() if text and not _matters(path)}
    git["files"] |= dict.fromkeys(others, "")
    return {**mark, "git": git, "digests": {path: digest(text) for path, text in others.items()}}


def change_since(mark: Mark) -> GitChange:
    root = mark["root"]
    if "git" not in mark:
        old = {path: text.encode("latin-1") for path, text in mark["files"].items()}
        new = _read_folder(root, grown_by=4)
        if new is None:
            raise GitError(f"{root} has grown too large to compare")
        changed = [path for path in {**old, **new} if old.get(path) != new.get(path)]
        return change_of(changed, old, new, LazyFiles(new.keys() - set(changed), new.get))
    change = Repository(root).change_since(mark["git"])
    for path, earlier in mark["digests"].items():
        change.before.pop(path, None)
        if digest(change.after.pop(path, "")) != earlier:
            change.unknown.append(path)
    return change


def uncommitted_change(root: str) -> GitChange:
    """For a session that the hook has joined midway. Without git, nothing is known to have changed."""
    try:
        return Repository.at(root).change()
    except GitError:
        files = _read_folder(root) or {}
        return GitChange({}, {}, [], LazyFiles(files, files.get))


def with_uncommitted_source(mark: Mark) -> Mark:
    """As if the source had been changed only since the last commit, and the tests since the mark."""
    if "git" not in mark:
        return mark
    files = {
        path: text for path, text in mark["git"]["files"].items() if concern_of(path) or not is_code(path)
    }
    return {**mark, "git": {**mark["git"], "files": files}}


def marks_of_other_commits(mark: Mark) -> list[Mark]:
    """The work of others that a pull, a merge or a checkout has brought in since the mark."""
    if "git" not in mark:
        return []
    commits = Repository(mark["root"]).commits_built_on(mark["git"]["commit"], mark["time"])
    return [{**mark, "git": {**mark["git"], "commit": commit}} for commit in commits]


def files_under(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if name in _HIDDEN_BUT_USED or not (name.startswith(".") or name in _NOT_WRITTEN_BY_HAND)
        ]
        yield from (os.path.join(parent, name) for name in names)


def _read_folder(root: str, grown_by: int = 1) -> dict[str, bytes] | None:
    listed = list(islice(files_under(root), _MAX_FILES * grown_by + 1))
    if len(listed) > _MAX_FILES * grown_by:
        return None
    files, room = {}, _MAX_BYTES * grown_by
    for full in listed:
        if _matters(path := relative(full, root, root)) and os.path.isfile(full) and os.access(full, os.R_OK):
            with open(full, "rb") as file:
                files[path] = file.read(_MAX_FILE_BYTES)
            if (room := room - len(files[path])) < 0:
                return None
    return files


def _matters(path: str) -> bool:
    return is_code(path) or concern_of(path) is not None
