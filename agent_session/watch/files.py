"""What a history shows of one file: as the agent found it, and as its edits have left it."""

from typing import NamedTuple

from agent_session.paths import is_test_file
from agent_session.records import Place
from agent_session.tools.change import Change, replaced, without_lines
from linter.paths import language_of, same_path


class Piece(NamedTuple):
    original: str
    current: str


class File(NamedTuple):
    path: str
    pieces: tuple[Piece, ...] = ()
    """What is known of the text: all of it, or the parts that were shown or replaced."""
    whole: bool = False
    is_own: bool = False
    """The agent created it."""
    gone: bool = False
    unsure_since: Place | None = None
    """An edit that could not be replayed. The next reading shows what it did."""
    exact: bool = True
    """False once the place of an insertion was guessed."""
    first_text: str | None = None
    """The whole file before an earlier task changed it."""

    @property
    def text(self) -> str | None:
        is_known = self.whole and self.exact and not (self.gone or self.unsure_since)
        return self.pieces[0].current if is_known else None

    @property
    def is_changed(self) -> bool:
        return self.gone or any(original != current for original, current in self.pieces)

    def accepted(self) -> "File":
        """The file with its present text as the one to compare with."""
        if self.gone:
            return File(self.path, is_own=self.is_own)
        first = self.first_text or (self.pieces[0].original if self.whole else None)
        kept = tuple(Piece(now, now) for was, now in self.pieces if was or self.whole)
        return self._replace(pieces=kept, first_text=first, unsure_since=None, exact=self.text is not None)

    def shown_in_part(self, text: str) -> "File":
        if self.whole or self.is_changed:
            return self
        longest = max([text, *(piece.original for piece in self.pieces)], key=len)
        return self._replace(pieces=(Piece(longest, longest),))

    def shown(self, text: str, is_suspect: bool) -> "File":
        """A change that no edit explains is the user's own, unless the file is already under suspicion."""
        is_expected = not self.whole or self.pieces[0].current.strip() == text.strip()
        if not (is_expected or is_suspect or self.unsure_since):
            return File(self.path, (Piece(text, text),), True, self.is_own)
        if self.whole and is_expected and not self.gone:
            return self._replace(unsure_since=None)
        if (original := self._original_of(text)) is None:
            return self
        return File(self.path, (Piece(original, text),), True, self.is_own, first_text=self.first_text)

    def edited(self, change: Change, place: Place) -> "File":
        if change.kind == "restore":
            pieces = tuple(Piece(was, was) for was, _ in self.pieces)
            return self._replace(pieces=pieces, gone=False, unsure_since=None, exact=False)
        if change.kind == "delete":
            return self._replace(gone=True)
        if change.kind == "move" and same_path(self.path, change.path or ""):
            leaves_tests = is_test_file(self.path) and not is_test_file(change.new)
            is_kept = not leaves_tests and language_of(change.new) == language_of(self.path)
            return self._replace(path=change.new) if is_kept else self._replace(gone=True)
        if change.kind == "write":
            return self._written(change.new)
        if change.kind == "cut" and self.whole:
            ((original, current),) = self.pieces
            return self._replace(pieces=(Piece(original, without_lines(current, change)),))
        if change.kind == "replace" and (edited := self._replaced(change)):
            return self._replace(pieces=edited, exact=self.exact and bool(change.old.strip()))
        return self._replace(unsure_since=self.unsure_since or place, gone=self.gone and change.path is None)

    def _written(self, text: str) -> "File":
        if not self.pieces:
            return File(self.path, (Piece("", text),), whole=True, is_own=True)
        first, *others = (piece.original for piece in self.pieces)
        pieces = (Piece(first, text), *(Piece(original, "") for original in others if original not in text))
        return self._replace(pieces=pieces, gone=False, unsure_since=None, exact=True)

    def _replaced(self, change: Change) -> tuple[Piece, ...] | None:
        pieces = list(self.pieces)
        if not self.whole and not change.old.strip():
            return (*pieces, Piece("", change.new))
        longest_line = max(map(str.strip, change.old.split("\n")), key=len)
        for place, piece in enumerate(pieces):
            if longest_line in piece.current and (text := replaced(piece.current, change)) is not None:
                pieces[place] = piece._replace(current=text)
                return tuple(pieces)
        if self.whole:
            # A client that reads its files anew for each request may show one that already has the edit.
            was = replaced(pieces[0].original, change._replace(old=change.new, new=change.old))
            return (pieces[0]._replace(original=was),) if was and change.new.endswith("\n") else None
        original, kept = change.old, []
        for piece in pieces:  # The new snippet may take in earlier ones.
            if piece.current in original and piece.current.strip():
                original = original.replace(piece.current, piece.original, 1)
            else:
                kept.append(piece)
        return (*kept, Piece(original, change.new))

    def _original_of(self, text: str) -> str | None:
        """The earlier version of a file that now reads `text`, if the edits so far can be undone in it."""
        if self.whole:
            return self.pieces[0].original
        for original, current in reversed(self.pieces):
            if original == current:
                continue
            undone = replaced(text, Change("replace", None, current, original)) if current.strip() else None
            if undone is None and original not in text:
                return None
            text = text if undone is None else undone
        return text
