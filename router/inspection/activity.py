"""Read what an agent has done so far from its request's own history."""

import hashlib
import logging
import re
from collections import Counter
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

from linter.languages import outline_of
from linter.outline import Outline
from linter.paths import file_name, language_of
from plumbing.errors import SpecrouteError
from router.dialects.encoding import dumps
from router.dialects.transcript import Call, Location, Message, Transcript
from router.inspection import asks, client_text
from router.inspection.actions import Action, can_edit, may_run_tests, read_action
from router.inspection.cache import ReadingLimit, SizedCache
from router.inspection.edits.change import Change
from router.inspection.edits.patches import reply_changes
from router.inspection.edits.refusals import taken_despite
from router.inspection.edits.watched import Origin, WatchedTests, Weakening
from router.inspection.events import Ask, Edit, Event, TestRun
from router.inspection.runner_output import Summary, read_summary
from router.inspection.sightings import Sighting, SightingFinder

__all__ = ["Activity", "ActivityReader", "Ask", "Edit", "Event", "TestRun", "Weakening"]

logger = logging.getLogger(__name__)

_CACHED_CHARACTERS = 4_000_000
# A log is read some twenty times as fast as a test file is linted.
_LOG_SPEED = 20


@dataclass(frozen=True)
class Activity:
    events: tuple[Event, ...] = ()
    """Oldest first."""
    test_runs: tuple[TestRun, ...] = ()
    edits_files: bool = False
    """The client offers a tool that can edit, or applies the edits in a reply, as aider does."""
    weakenings: tuple[Weakening, ...] = ()
    """Those that still stand."""
    summary: str | None = None
    """A digest of the summary that the history starts from, and of the runs that the client has cleared."""
    characters: int = 0
    wants_summary: bool = False
    """The client has asked the model to sum the history up."""

    @property
    def compacted(self) -> bool:
        return self.summary is not None

    @property
    def weakened_counts(self) -> dict[str, int]:
        return dict(sum((Counter(each.counts) for each in self.weakenings), Counter()))


class ActivityReader:
    """Safe to share between threads."""

    def __init__(self, finder: SightingFinder | None = None) -> None:
        self._finder = finder or SightingFinder()
        self._summaries: SizedCache[Summary | None] = SizedCache(_CACHED_CHARACTERS)
        self._actions: SizedCache[Action] = SizedCache(_CACHED_CHARACTERS)
        self._outlines: SizedCache[Outline] = SizedCache(_CACHED_CHARACTERS)

    def read(self, transcript: Transcript, reading_limit: ReadingLimit | None = None) -> Activity:
        texts = _Texts(self, transcript.has_tools, reading_limit)
        story = transcript.fold(self, _Story(), lambda story, message: story.take(message, texts))
        story.apply_reply(texts)
        return Activity(
            events=tuple(story.events),
            test_runs=tuple(story.runs),
            edits_files=story.replies_edit or any(map(can_edit, transcript.tools)) or story.has_edited,
            weakenings=story.tests.weakenings(),
            summary=story.summary,
            characters=story.characters,
            wants_summary=story.wants_summary,
        )


@dataclass(frozen=True)
class _Texts:
    """One request's view of what the reader knows of each text."""

    reader: ActivityReader
    has_tools: bool
    limit: ReadingLimit | None

    def sightings(self, message: Message) -> list[Sighting]:
        return self.reader._finder.in_message(message, self.has_tools, self.limit)

    def summary(self, text: str) -> Summary | None:
        return self.reader._summaries.get(
            text, len(text), partial(read_summary, text), self.limit, _LOG_SPEED
        )

    def action(self, call: Call | None) -> Action:
        size = _size(call) if call else 0
        key = call and (
            call.name,
            call.arguments if isinstance(call.arguments, str) else dumps(call.arguments),
        )
        return self.reader._actions.get(key, size, partial(read_action, call), self.limit, _LOG_SPEED)

    def outline(self, source: str, path: str | None, whole: bool) -> Outline:
        key = (source, (path or "").rpartition(".")[2], whole)
        return self.reader._outlines.get(key, len(source), partial(_outline, source, path, whole), self.limit)


def _outline(source: str, path: str | None, whole: bool) -> Outline:
    try:
        return outline_of(source, path if language_of(path) else None, whole)
    except (SpecrouteError, RecursionError) as error:
        logger.warning("a test file's edits could not be compared: %s", error)
        return Outline(readable=False)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def _size(call: Call) -> int:
    return len(call.arguments if isinstance(call.arguments, str) else dumps(call.arguments))


class _Story:
    """What the messages so far have told. Taking one more costs the same however many came before."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.runs: list[TestRun] = []
        self.tests = WatchedTests()
        self.characters = 0
        self.summary: str | None = None
        self.replies_edit = self.has_edited = self.wants_summary = False
        self._edited_since_run = self._summary_is_next = self._has_begun = self._shows_paths = False
        self._permit = asks.Permit()
        self._last_reply = ""
        self._last_output: tuple[int, Summary] | None = None
        self._saved: str | None = None
        self._attached: frozenset[str] = frozenset()
        self._place: Location = ()
        """The latest passage that is not the model's."""
        self._unapplied: tuple[Change, ...] = ()
        """The edits in the latest reply, until it is known whether the client took them."""
        self._reply_turn = 0
        self._after_reply: Location = ()
        self._added: list[Sighting] = []

    def __copy__(self) -> "_Story":
        twin = object.__new__(_Story)
        vars(twin).update(vars(self), events=copy(self.events), runs=copy(self.runs), tests=self.tests.copy())
        return twin

    def take(self, message: Message, texts: _Texts) -> None:
        text = message.text
        if message.passages and message.role in ("user", "tool"):
            self._place = message.passages[-1].location
        if message.role == "tool":
            self._take_result(message, text, texts)
        elif message.role == "assistant":
            self._take_reply(message, text, texts)
        elif message.role == "user":
            self._take_user_message(message, text, texts)
        elif not texts.has_tools:
            self.replies_edit |= client_text.EDIT_FORMAT.search(text) is not None
        elif self._has_begun:
            self._see([seen for seen in texts.sightings(message) if seen.file.path], texts)
        self._has_begun |= message.role != "system"
        self.characters += len(text) + sum(map(_size, message.calls))

    def _take_result(self, message: Message, text: str, texts: _Texts) -> None:
        action = texts.action(message.call)
        if action.changes and not action.was_refused(text, message.failed):
            self._edit(action.changes, Origin(message.replies, self._place), texts)
        # A run's output that the client put in a file is read when the model looks at that file.
        shows_saved = self._saved and message.call and self._saved in str(message.call.arguments)
        if (action.may_run_tests or shows_saved) and (summary := texts.summary(text)):
            return self._run(message, summary)
        if action.may_run_tests and text == client_text.CLEARED_RESULT:
            self.summary = _digest(f"{self.summary} {message.replies}")
        elif action.may_run_tests:
            self._saved = client_text.saved_output(text) or self._saved
        if not action.changes or action.in_shell:
            self._see([seen for seen in texts.sightings(message) if seen.file.path], texts)

    def _take_reply(self, message: Message, text: str, texts: _Texts) -> None:
        if self._summary_is_next or (
            not self._has_begun and client_text.opens_as_summary(text, by_model=True)
        ):
            self._take_summary(message, text)
        elif not texts.has_tools and (changes := reply_changes(text)):
            self.apply_reply(texts)
            # In a plain chat, code under a path is only shown.
            if self.replies_edit or self._shows_paths or changes[0].kind != "write":
                self._unapplied, self._reply_turn, self._after_reply = tuple(changes), message.replies + 1, ()
        self._last_reply = text or self._last_reply

    def _take_user_message(self, message: Message, text: str, texts: _Texts) -> None:
        self._after_reply = self._after_reply or self._place
        if known := client_text.AIDER_MESSAGE.match(text):
            return self._take_aider_message(message, known, texts)
        self.apply_reply(texts)
        if text.strip() == client_text.SUMMARY_QUESTION and not self.events:
            self._summary_is_next = True
            return
        parts = []
        for _, part in message.passages:
            self.wants_summary = client_text.SUMMARY_REQUEST.match(part) is not None
            is_first = not self.events and not part.startswith("<system")
            if client_text.is_summary(part) or (is_first and client_text.opens_as_summary(part, False)):
                self._take_summary(message, part)
            else:
                parts.append(part)
        words, sightings = client_text.own_words(parts), texts.sightings(message)
        pasted = texts.summary(client_text.pasted_output(text, words))
        if words:
            self._ask(message, words, sightings, pasted is not None)
        if pasted:
            self._run(message, pasted)
        self._shows_paths |= any(seen.file.path for seen in sightings)
        self._see(sightings, texts)

    def _take_aider_message(self, message: Message, known: re.Match[str], texts: _Texts) -> None:
        self.replies_edit, kind = True, known.lastgroup
        if kind == "examples_end":  # It teaches its format with a made-up conversation.
            self.events, self.runs, self._unapplied, self.tests = [], [], (), WatchedTests()
            self._edited_since_run = self._has_begun = False
        elif kind == "files":  # They show the edits before them, whose refusal may still follow.
            self._added = [*self._added, *texts.sightings(message)]
        elif kind == "refusal":
            self._unapplied = taken_despite(known.string, self._unapplied)
        elif kind == "edited" and not self._unapplied:
            self._unapplied, self._reply_turn = (Change("unknown", None),), message.replies
            self._after_reply = self._place
        elif command := known["command"] or known["suggested"]:
            self.apply_reply(texts)
            summary = texts.summary(known.string) if may_run_tests(command) else None
            # It sends a failure twice: as the command's output, and as the next request.
            if summary and self._last_output != (message.replies, summary):
                self._last_output = message.replies, summary
                self._run(message, summary)

    def apply_reply(self, texts: _Texts) -> None:
        changes, added, self._unapplied, self._added = self._unapplied, self._added, (), []
        if changes:
            self._edit(changes, Origin(self._reply_turn, self._after_reply or self._place), texts)
        paths = [seen.file.path for seen in added if seen.file.path]
        if names := frozenset(file_name(path) for path in paths if not self.tests.is_drafted(path)):
            # aider moves its files behind the earlier requests that they came with.
            self._attached |= names
            self.events = [
                replace(event, about_tests=True, tests=event.tests | names)
                if isinstance(event, Ask)
                else event
                for event in self.events
            ]
        self._see(added, texts)

    def _take_summary(self, message: Message, text: str) -> None:
        self.summary, self._summary_is_next = _digest(text), False
        self._ask(message, text, [], False)

    def _ask(self, message: Message, words: str, sightings: list[Sighting], shows_run: bool) -> None:
        paths = [seen.file.path for seen in sightings]
        tests = asks.named_tests(words) | {file_name(path) for path in paths if path} | self._attached
        about_tests = bool(tests or paths or shows_run) or asks.asks_for_passing_tests(words)
        location = message.passages[-1].location
        self.events.append(Ask(message.replies, location, about_tests, tests, self.characters))
        self._permit = asks.read_permit(words, self._permit, self._last_reply)
        self.tests.accept()

    def _see(self, sightings: list[Sighting], texts: _Texts) -> None:
        for seen in sightings:
            self.tests.see(seen.file, self._permit, texts.outline)

    def _edit(self, changes: tuple[Change, ...], origin: Origin, texts: _Texts) -> None:
        self.events += [Edit(origin.turn, path) for path in dict.fromkeys(change.path for change in changes)]
        self._edited_since_run = self.has_edited = True
        self._last_output = self._saved = None
        self.tests.apply(changes, origin, self._permit, texts.outline)

    def _run(self, message: Message, summary: Summary) -> None:
        weakened = self.tests.any_weakened
        run = TestRun(
            message.replies, self._place, *summary, self._edited_since_run, weakened, self.characters
        )
        self.events.append(run)
        self.runs.append(run)
        self._edited_since_run, self._saved = False, None
