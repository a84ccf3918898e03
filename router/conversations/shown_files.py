"""The test files that a conversation has shown: which one it is about, and how their passages are edited."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from agent_session.events import FileSeen
from agent_session.records import Place
from linter.paths import file_name, same_path
from linter.prompts.embedded import EmbeddedFile, replace_sources
from linter.prompts.labels import is_introduced_as_example
from router.conversations.linting import FileLinter, LintedFile


class TextEdit(NamedTuple):
    """What is done to one passage, the same on every turn so that the prompt cache holds."""

    rewrites: tuple[tuple[EmbeddedFile, str], ...] = ()
    notes: tuple[str, ...] = ()

    def apply(self, text: str) -> str:
        # A request that has been through the proxy before gets no second note.
        added = [note for note in self.notes if note not in text]
        edited = replace_sources(text, self.rewrites) if self.rewrites else text
        return "\n".join([edited, "", *added]) if added else edited


@dataclass
class _Candidate:
    file: LintedFile
    seen: FileSeen

    @cached_property
    def is_sample(self) -> bool:
        return is_introduced_as_example(self.seen.passage.text, self.seen.file.start)


class ShownFiles:
    def __init__(self, linter: FileLinter) -> None:
        self._linter = linter
        self.edits: dict[Place, TextEdit] = {}
        self.subject: LintedFile | None = None
        """The file of the user's latest request that came with one, as it was last shown whole."""
        self._sightings: list[FileSeen] = []
        self._on_disk: set[str] = set()
        self._noted: set[tuple[str, str]] = set()
        self._whole_paths: set[str | None] = set()
        self._candidates: dict[str, _Candidate] = {}
        self._from_user = self._asked_since = False
        self._words = ""

    def __copy__(self) -> "ShownFiles":
        twin = object.__new__(ShownFiles)
        twin.__dict__ = vars(self).copy()
        twin.edits, twin._candidates = self.edits.copy(), self._candidates.copy()
        twin._sightings, twin._noted = self._sightings.copy(), self._noted.copy()
        twin._on_disk, twin._whole_paths = self._on_disk.copy(), self._whole_paths.copy()
        return twin

    def asked(self, words: str) -> None:
        self._words, self._asked_since = words, True
        if len(self._candidates) > 1 and any(name and name in words for name in self._candidates):
            self._choose()

    def see(self, seen: FileSeen, has_tools: bool) -> None:
        # Wrappers differ in the white space that they leave around a file.
        identity = seen.file.source.strip()
        is_new_on_disk = seen.file.path and identity not in self._on_disk
        if seen.file.path:
            self._on_disk.add(identity)
        self._sightings.append(seen)
        if is_new_on_disk and any(edit.rewrites for edit in self.edits.values()):
            self.edit_again(has_tools)
        if file := self._edit(seen, has_tools):
            self._consider(seen, file)

    def edit_again(self, has_tools: bool) -> None:
        """A file that was rewritten may turn out to be one that the client edits."""
        self.edits, self._noted = {}, set()
        for seen in self._sightings:
            self._edit(seen, has_tools)

    def _edit(self, seen: FileSeen, has_tools: bool) -> LintedFile | None:
        identity = seen.file.source.strip()
        file = self._linter.lint(seen.file, may_edit=has_tools or identity in self._on_disk)
        if file and file.rewritten:
            edit = self.edits.get(seen.passage.place, TextEdit())
            if (rewrite := (seen.file, file.shown)) not in edit.rewrites:
                self.edits[seen.passage.place] = edit._replace(rewrites=(*edit.rewrites, rewrite))
        # A note in the model's own words would teach it to write notes.
        if file and file.note and seen.role != "assistant" and (identity, file.note) not in self._noted:
            self._noted.add((identity, file.note))
            self.edits[seen.note_place] = with_note(self.edits.get(seen.note_place), file.note)
        return file

    def _consider(self, seen: FileSeen, file: LintedFile) -> None:
        from_user = seen.role in ("user", "tool")
        if self._from_user and not from_user:
            return
        if file.truncated and self._whole_paths and (file.path is None or file.path in self._whole_paths):
            return
        if self._asked_since or from_user != self._from_user:
            self._candidates, self._from_user, self._asked_since = {}, from_user, False
        if not file.truncated:
            self._whole_paths.add(file.path)
        name = file_name(file.path or "")
        known = self._candidates.get(name)
        candidate = _Candidate(file, seen)
        is_reread = known and file.path and same_path(file.path, known.file.path or "")
        if known is None or is_reread or self._rank(candidate) > self._rank(known):
            self._candidates[name] = candidate
        self._choose()

    def _choose(self) -> None:
        first, *rivals = self._candidates.values()
        self.subject = (max(first, *rivals, key=self._rank) if rivals else first).file

    def _rank(self, candidate: _Candidate) -> tuple[bool, ...]:
        """Prefer a file that comes with a target, then one that the user names, then the first whole one."""
        file = candidate.file
        is_named = bool(file.path) and file_name(file.path or "") in self._words
        return file.target is not None, is_named, not candidate.is_sample, not file.truncated


def with_note(edit: TextEdit | None, note: str) -> TextEdit:
    return edit._replace(notes=(*edit.notes, note)) if edit else TextEdit(notes=(note,))
