"""The files that a history has shown or changed, in memory that does not grow with the history."""

from dataclasses import dataclass, field

from agent_session.paths import is_test_file, is_watched
from agent_session.records import Place
from agent_session.tools.change import Change, replaced
from agent_session.tools.reads import Reading, whole_text
from agent_session.watch.excerpts import test_titles
from agent_session.watch.files import File
from linter.paths import file_name, same_path

_MAX_OTHER_FILES = 48
_MAX_OTHER_PIECES = 24
_MAX_READ_KEPT = 200_000


@dataclass
class Workspace:
    """Files go by name, the most recently touched last. A test pasted without a path has the name ""."""

    watched: dict[str, tuple[File, ...]] = field(default_factory=dict)
    """Tests, their helpers and their runner's configuration."""
    others: dict[str, tuple[File, ...]] = field(default_factory=dict)
    reads: dict[str, tuple[Reading, str]] = field(default_factory=dict)
    """Results that are only decoded if their file is edited."""

    def find(self, path: str) -> File | None:
        name = file_name(path)
        for file in (*self.watched.get(name, ()), *self.others.get(name, ())):
            if file.path == path or same_path(file.path, path):
                return file
        return None

    def watched_files(self) -> list[File]:
        return [file for files in self.watched.values() for file in files]

    def other_files(self) -> list[File]:
        return [file for files in self.others.values() for file in files]

    def put(self, file: File, is_test: bool = False) -> None:
        """With `is_test`, the file is watched whatever its path."""
        was_watched = self._drop(file.path)
        files = self.watched if is_test or was_watched or is_watched(file.path) else self.others
        if files is self.others and len(file.pieces) > _MAX_OTHER_PIECES:
            file = file._replace(pieces=file.pieces[-_MAX_OTHER_PIECES:])
        name = file_name(file.path)
        files[name] = (*files.pop(name, ()), file)
        if len(self.others) > _MAX_OTHER_FILES:
            del self.others[next(iter(self.others))]

    def note_read(self, reading: Reading, result: str) -> None:
        if not reading.filtered and len(result) <= _MAX_READ_KEPT:
            self.reads.pop(name := file_name(reading.path or ""), None)
            self.reads[name] = reading, result
            if len(self.reads) > _MAX_OTHER_FILES:
                del self.reads[next(iter(self.reads))]

    def apply(self, change: Change, place: Place, existed: bool) -> list[tuple[File, File]]:
        """Each file that the change touches, before and after. `existed` holds even if it was never shown."""
        if change.path is None:  # It may have touched any file.
            self.reads, self.others = {}, {}
        touched = [(file, file.edited(change, place)) for file in self._affected(change)]
        if existed and touched and touched[0][1].is_own and not touched[0][0].is_own:
            overwritten = touched[0][1].accepted()._replace(is_own=False, first_text=None, unsure_since=place)
            touched = [(touched[0][0], overwritten)]
        for before, after in touched:
            self.put(after, is_test=self._drop(before.path))
        return touched

    def _affected(self, change: Change) -> list[File]:
        if (path := change.path) is None:
            return self.watched_files() if change.kind in ("restore", "unknown") else []
        file = self.find(path) or (self.find(change.new) if change.kind == "move" else None)
        reading, result = self.reads.pop(file_name(path), (Reading(), ""))
        if same_path(reading.path or "", path) and (text := whole_text(result, reading)) is not None:
            return [(file or File(path)).shown(text, False)]
        is_unseen = file is None or not file.pieces
        if is_unseen and is_test_file(path) and (pasted := self.find("")) and _is_edit_of(pasted, change):
            return [pasted._replace(path=path)]
        return [file or File(path)]

    def _drop(self, path: str) -> bool:
        """Say whether the file was a watched one."""
        name = file_name(path)
        for files in (self.watched, self.others):
            if len(kept := tuple(file for file in files.get(name, ()) if file.path != path)) < len(
                files.get(name, ())
            ):
                files[name] = kept
                if not kept:
                    del files[name]
                return files is self.watched
        return False


def _is_edit_of(pasted: File, change: Change) -> bool:
    text = pasted.pieces[0].current if pasted.pieces else ""
    if change.kind == "replace":
        return bool(change.old.strip()) and replaced(text, change) is not None
    return change.kind == "write" and not set(test_titles(text)).isdisjoint(test_titles(change.new))
