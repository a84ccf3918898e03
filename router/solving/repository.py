"""What git knows of a project's files: which it ignores, and which it could restore."""

import os
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from linter.cli.gitignore import IgnoreFile, inherited_ignores, is_ignored, read_ignore_file


class Repository:
    """The files under `root`. Where git cannot answer, as before `git init`, the `.gitignore` files do."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._known: dict[Path, bool] = {}
        self._rules: dict[Path, list[IgnoreFile]] = {}
        # A project in a scratch folder of another repository is ignored whole, which says nothing of a file.
        self._is_ignored_whole = _top_of(root) != root and bool(_ignored_by_git(root.parent, [root]))

    def ignores(self, path: Path) -> bool:
        """The file need not exist. A link is ignored if either of its ends is."""
        return bool(self.ignored_among([path.parent.resolve() / path.name, path.resolve()]))

    def ignored_among(self, paths: Iterable[Path]) -> set[Path]:
        paths = [path for path in paths if path.is_relative_to(self.root)]
        groups = defaultdict(list)
        for path in paths:
            if path not in self._known:
                groups[_top_of(path.parent)].append(path)
        for top, group in groups.items():
            asks_git = top and (top.is_relative_to(self.root) or not self._is_ignored_whole)
            ignored = _ignored_by_git(top, group) if top and asks_git else None
            self._known |= {
                path: self._matches(path) if ignored is None else path in ignored for path in group
            }
        return {path for path in paths if self._known[path]}

    def _matches(self, path: Path) -> bool:
        folders = (each for each in path.parents if each != self.root and each.is_relative_to(self.root))
        return is_ignored(str(path), self._rules_in(path.parent)) or any(
            is_ignored(os.path.join(folder, ""), self._rules_in(folder.parent)) for folder in folders
        )

    def _rules_in(self, folder: Path) -> list[IgnoreFile]:
        if folder not in self._rules:
            above = inherited_ignores(str(folder)) if folder == self.root else self._rules_in(folder.parent)
            self._rules[folder] = [*above, *read_ignore_file(str(folder))]
        return self._rules[folder]


def git_can_restore(path: Path) -> bool:
    real = path.resolve()
    stored = _git(real.parent, "cat-file", "blob", f":./{real.name}")
    return stored is not None and stored.returncode == 0 and stored.stdout == real.read_bytes()


def _top_of(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)


def _ignored_by_git(folder: Path, paths: list[Path]) -> set[Path] | None:
    answer = _git(folder, "check-ignore", "-z", "--stdin", given=b"\0".join(map(bytes, paths)))
    if answer is None or answer.returncode not in (0, 1):
        return None
    return {Path(os.fsdecode(name)) for name in answer.stdout.split(b"\0") if name}


def _git(folder: Path, *words: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes] | None:
    # A repository's own settings can name a monitor, which is a program that git would run.
    command = ["git", "-c", "core.fsmonitor=false", *words]
    try:
        return subprocess.run(command, cwd=folder, input=given, capture_output=True, check=False)
    except OSError:
        return None
