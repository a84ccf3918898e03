"""What a conversation's items have told so far. Each is read once, and fed to the session."""

import logging
from collections.abc import Iterable
from copy import copy
from typing import Any, NamedTuple

from agent_session.clients.text import asks_for_summary, asks_for_title
from agent_session.events import (
    Ask,
    Attached,
    Compacted,
    Discarded,
    Edit,
    Event,
    FileSeen,
    Restored,
    Stall,
    TestRun,
    Weakened,
)
from agent_session.notes import weakening_note
from agent_session.records import (
    ClientText,
    Passage,
    Place,
    Record,
    Reply,
    ToolResult,
    ToolsOffered,
    UserText,
)
from agent_session.session import Session
from linter.paths import file_name, same_path
from router.conversations.linting import FileLinter, LintedFile
from router.conversations.shown_files import ShownFiles
from router.dialects.encoding import Json
from router.dialects.records import SYSTEM, read_item
from router.planning.progress import Activity, Moment
from router.upstream.reasoning import sealed_by
from router.upstream.request import CHARACTERS_PER_TOKEN

log = logging.getLogger("specroute.router")

_LONGEST_ACKNOWLEDGEMENT = 200
_FILES_AS_CLUES = 6


class Head(NamedTuple):
    """What a request says outside its history."""

    system: Any
    tools: tuple[str, ...]


class Seal(NamedTuple):
    """Signed or encrypted reasoning, which only its provider can read."""

    kind: str
    after_file: bool
    """A test file had been shown before the first of it."""


class History:
    def __init__(self, head: Head, linter: FileLinter, stall_runs: int = 2) -> None:
        self.head = Head(_own(head.system), head.tools)
        self.items: list[Any] = []
        self.files = ShownFiles(linter)
        self.steps: list[tuple[Event, Moment]] = []
        """The events that a policy follows."""
        self.turn_starts: list[int] = []
        """The first item of each reply."""
        self.notes: list[tuple[Place, str]] = []
        self.has_tools = self.is_kept_by_provider = False
        self.seal: Seal | None = None
        self.opening_file: LintedFile | None = None
        """The subject as it was when the model first replied to one."""
        self.opening_text = ""
        """What the user last said before the model's first reply."""
        self.instructions: tuple[Passage, ...] = ()
        self.first_words: str | None = None
        self.first_reply: Reply | None = None
        self.summary: tuple[str, int] | None = None
        """The summary that the history starts from, and how many steps stand before it."""
        self.has_cleared_runs = False
        self.wants_summary = False
        self.clues: tuple[str, ...] = ()
        """Names of files that a summary of this conversation is likely to give."""
        self.characters = 0
        self._session = Session(stall_runs)
        self._activity = Activity()
        self._edited: frozenset[str] = frozenset()
        self._told: frozenset[tuple[Place, str]] = frozenset()
        self._latest_place: Place = (0, 0)
        self._in_reply = self._is_blind = False
        if head.tools:
            self._take(ToolsOffered(head.tools), SYSTEM)
        for record in read_item(SYSTEM, {"role": "system", "content": head.system}) if head.system else ():
            self._take(record, SYSTEM)

    def __copy__(self) -> "History":
        twin = object.__new__(History)
        twin.__dict__ = vars(self).copy()
        twin.items, twin.steps, twin.notes = self.items.copy(), self.steps.copy(), self.notes.copy()
        twin.turn_starts, twin.files, twin._session = (
            self.turn_starts.copy(),
            copy(self.files),
            copy(self._session),
        )
        return twin

    @property
    def turn(self) -> int:
        return len(self.turn_starts)

    @property
    def activity(self) -> Activity:
        edits_files = self._session.edits_files
        if edits_files != self._activity.edits_files:
            self._activity = self._activity._replace(edits_files=edits_files)
        return self._activity

    @property
    def wants_title(self) -> bool:
        return not self.turn_starts and asks_for_title(self.opening_text)

    def first_item(self, turn: int) -> int:
        """Where that turn's reply begins, or will begin."""
        return self.turn_starts[turn] if turn < self.turn else len(self.items)

    def is_start_of(self, head: Head, items: list[Any]) -> bool:
        known = self.items
        if len(known) > len(items) or self.head != head:
            return False
        # From the end, where another conversation is likeliest to differ.
        for index in range(len(known) - 1, -1, -1):
            if known[index] != items[index]:
                if not _says_the_same(index, known[index], items[index]):
                    return False
                known[index] = _own(items[index])
        return True

    def read(self, items: Iterable[Any]) -> None:
        for item in items:
            index = len(self.items)
            self.items.append(_own(item))
            if isinstance(item, dict):
                self._note_provider_state(item)
                for record in read_item(index, item):
                    self._take(record, index)

    def as_if_ended(self) -> "History":
        """With the events that the session holds back until it sees what comes next."""
        if self._is_blind or not (events := self._session.held_back()):
            return self
        ended = copy(self)
        for event in events:
            ended._follow(event)
        return ended

    def _note_provider_state(self, item: Json) -> None:
        self.is_kept_by_provider |= item.get("type") == "compaction"
        if kind := sealed_by(item):
            # After a fallback a history holds two kinds, and the next turn builds on the latest.
            self.seal = Seal(kind, self.seal.after_file if self.seal else self.files.subject is not None)

    def _take(self, record: Record, index: int) -> None:
        self._measure(record, index)
        try:
            for event in self._session.feed(record):
                self._follow(event)
        except Exception:
            if not self._is_blind:
                log.exception("a part of the history could not be read, so no later run counts as green")
            self._is_blind = True

    def _measure(self, record: Record, index: int) -> None:
        if isinstance(record, ToolsOffered | ToolResult) and not self.has_tools:
            self.has_tools = True
            self.files.edit_again(has_tools=True)
        for _, text in getattr(record, "passages", ()):
            self.characters += len(text)
        if isinstance(record, Reply):
            return self._count_reply(record, index)
        self._in_reply = False
        if isinstance(record, UserText | ToolResult) and record.passages:
            self._latest_place = record.passages[-1].place
        if isinstance(record, UserText):
            self.wants_summary = asks_for_summary(record.passages[-1].text)
            if not self.turn_starts:
                self.opening_text = "\n".join([text for _, text in record.passages])
        elif isinstance(record, ClientText) and not self.turn_starts:
            self.instructions += record.passages

    def _count_reply(self, reply: Reply, index: int) -> None:
        self.wants_summary = False
        for call in reply.calls:
            values = [call.arguments] if isinstance(call.arguments, str) else call.arguments.values()
            self.characters += sum([len(value) for value in values if isinstance(value, str)])
        if not self._in_reply and (self.has_tools or not _only_acknowledges(reply)):
            self._in_reply = True
            self.turn_starts.append(index)
            self.opening_file = self.opening_file or self.files.subject
        if self.first_reply is None and self.first_words is not None and (reply.calls or reply.passages):
            self.first_reply = reply if self._in_reply else None

    def _follow(self, event: Event) -> None:
        activity = self._activity
        match event:
            case FileSeen():
                return self.files.see(event, self.has_tools)
            case Compacted():
                return self._compacted(event)
            case Discarded():
                self.steps, self.turn_starts, self.clues, self._activity = [], [], (), Activity()
                self.first_words = self.first_reply = None
                return None
            case Attached():
                self._remember_files(sorted(event.tests))
            case Restored():
                standing = tuple(each for each in activity.weakenings if each.path != event.path)
                self._activity = activity._replace(weakenings=standing)
                return None
            case Ask():
                self.files.asked(event.words)
                self._remember_files(sorted(event.tests))
                self.first_words = self.first_words or event.words
                if event.starts_task:
                    self._activity = activity._replace(
                        tasks=activity.tasks + 1, runs_before_task=len(activity.test_runs)
                    )
            case Edit():
                event = event._replace(text=None)
                self._edited_file(event.path)
            case TestRun():
                event = event._replace(doubt="not checked") if self._is_blind else event
                self._activity = activity._replace(
                    test_runs=(*activity.test_runs, event), edited_since_run=False
                )
            case Stall():
                self._activity = activity._replace(stalls=activity.stalls + 1)
            case Weakened():
                self._activity = activity._replace(weakenings=(*activity.weakenings, event))
                if (event.place, event.path) in self._told:
                    return None  # what is left of an earlier one, which has had its effect
                self._tell(event)
            case _:
                return None
        unpassable = isinstance(event, Stall) and self._is_unpassable()
        self.steps.append((event, Moment(self.turn, self.characters // CHARACTERS_PER_TOKEN, unpassable)))

    def _tell(self, weakened: Weakened) -> None:
        """An edit may show for what it is only turns later. A note back there would break the cache."""
        self._told |= {(weakened.place, weakened.path)}
        is_sent = self.has_tools and self.turn_starts and weakened.place[0] < self.turn_starts[-1]
        self.notes.append((self._latest_place if is_sent else weakened.place, weakening_note(weakened)))

    def _compacted(self, event: Compacted) -> None:
        if not event.summary:
            self.has_cleared_runs = True
            return
        self._remember_files(sorted(event.tests))
        self.summary, self.first_words, self.first_reply = (
            (event.summary, len(self.steps)),
            event.summary,
            None,
        )

    def _edited_file(self, path: str | None) -> None:
        if not self._activity.edited_since_run:
            self._activity = self._activity._replace(edited_since_run=True)
        if path and path not in self._edited:
            self._edited |= {path}
            self._remember_files([file_name(path)])

    def _remember_files(self, names: list[str]) -> None:
        if len(self.clues) < _FILES_AS_CLUES:
            self.clues = tuple(dict.fromkeys([*self.clues, *filter(None, names)]))[:_FILES_AS_CLUES]

    def _is_unpassable(self) -> bool:
        """An edit of the test file may have mended it."""
        file = self.files.subject
        if file is None or not file.result.unpassable:
            return False
        return not any(same_path(path, file.path or "") for path in self._edited)


def _says_the_same(index: int, known: Any, item: Any) -> bool:
    """A client moves its cache marks from turn to turn, and changes a message's shape to carry them."""
    if not (isinstance(known, dict) and isinstance(item, dict)) or known.get("type") != item.get("type"):
        return False
    said, says = known.get("content"), item.get("content")
    if isinstance(said, str) and isinstance(says, str) and said != says:
        return False
    return read_item(index, known) == read_item(index, item) and sealed_by(known) == sealed_by(item)


def _only_acknowledges(reply: Reply) -> bool:
    """Clients that paste files into the history answer them in the model's name with a canned "Ok"."""
    text = reply.passages[0].text if len(reply.passages) == 1 and not reply.calls else ""
    return len(text) < _LONGEST_ACKNOWLEDGEMENT and text.lower().startswith(("ok", "got it", "understood"))


def _own(value: Any) -> Any:
    """A copy that shares only the strings: a Python caller may change its messages in place."""
    if isinstance(value, dict):
        return {key: item if isinstance(item, str) else _own(item) for key, item in value.items()}
    return [_own(item) for item in value] if isinstance(value, list) else value
