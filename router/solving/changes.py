"""The files that an answer changes: check them, show them and write them."""

import os
import re
import tempfile
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from linter.cli.patch import unified_diff
from linter.syntax import encode
from plumbing.errors import SpecrouteError
from plumbing.files import DecodedText, FileError, read_file, replace_file
from router.settings.paths import data_dir
from router.solving.repository import git_can_restore
from router.verify.replies.code_signs import WORD, names_in, signs_for


@dataclass(frozen=True)
class Change:
    path: Path
    before: DecodedText | None
    """None for a new file."""
    after: str

    @property
    def lost_exports(self) -> list[str]:
        before = names_in(signs_for(self.path.name).exports, self.before.text) if self.before else set()
        return sorted(name for name in before - set(WORD.findall(self.after)) if not name.startswith("_"))

    def diff(self) -> bytes:
        return unified_diff(os.path.relpath(self.path), self.before, self.after)

    def data(self) -> bytes:
        try:
            return self.before.encode(self.after) if self.before else encode(self.after)
        except UnicodeEncodeError:  # the file's old encoding lacks a character of the answer
            return encode(self.after)


def on_disk(path: Path) -> DecodedText | None:
    try:
        return read_file(path) if os.path.lexists(path) else None
    except FileError as error:
        raise FileError(f"{os.path.relpath(path)}: {error}") from None


def changes_of(files: Mapping[Path, str], known: Mapping[Path, DecodedText | None]) -> list[Change]:
    """Each file keeps its line endings. `known` has files as they were when the model was shown them."""
    changes = []
    for path, text in files.items():
        before = known[path] if path in known else on_disk(path)
        after = re.sub(r"\r?\n", "\r\n" if before and "\r\n" in before.text else "\n", text.rstrip() + "\n")
        if before is None or before.text.rstrip() != after.rstrip():
            changes.append(Change(path, before, after))
    return changes


def check_writable(changes: Sequence[Change], force: bool, replaceable: Collection[Path]) -> None:
    for change in changes:
        name = os.path.relpath(change.path)
        if on_disk(change.path) != change.before:
            raise SpecrouteError(f"{name} was changed while the models worked")
        if change.before and not force and change.path not in replaceable:
            raise SpecrouteError(f"the answer also changes {name}; apply the diff, or give --force")


def keep_copy(path: Path) -> Path | None:
    """Copy a file that git could not restore to a place outside the project, which only the user can read."""
    if git_can_restore(path):
        return None
    (backups := data_dir() / "backups").mkdir(parents=True, exist_ok=True)
    copy = Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=backups), path.name)
    replace_file(copy, path.read_bytes())
    return copy


def write(change: Change) -> None:
    change.path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(change.path, change.data(), read_as=change.before)
