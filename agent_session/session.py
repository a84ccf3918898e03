"""Read an agent's history once, a record at a time, whatever its source."""

import re
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Self, TypeVar, get_origin

from agent_session import asks
from agent_session.clients import aider, claude_code, fenced, opencode
from agent_session.clients import text as client_text
from agent_session.events import (
    Ask,
    Attached,
    Compacted,
    Discarded,
    Event,
    FileSeen,
    Role,
    Usage,
)
from agent_session.jobs import Jobs, Run
from agent_session.narrowing import Narrowing
from agent_session.paths import is_watched
from agent_session.records import (
    ClientText,
    Compaction,
    Passage,
    Place,
    Record,
    Reply,
    ToolResult,
    ToolsOffered,
    UserText,
)
from agent_session.runs.commands import may_run_tests
from agent_session.runs.reading import read_run
from agent_session.sightings import as_excerpt, files_shown
from agent_session.stalls import Attempts
from agent_session.task import Task
from agent_session.tools.calls import Action, can_edit, read_call, read_command
from agent_session.tools.change import Change
from agent_session.tools.patches import reply_changes
from agent_session.watch.losses import Watch
from agent_session.watch.workspace import Workspace
from agent_session.work import Work
from linter.paths import file_name

_MAX_OPEN_CALLS = 256
# A summary begins with the request. Tests that it names further on may be the agent's own.
_SUMMARY_OPENING = 600
_SHOWS_A_TEST = re.compile(r"\b(?:cat|nl|sed|head) [^|;&\n]{0,200}(?:test|spec)")
_DROPPED_CALL = Action(job="")
"""The client has dropped the call, so only the result can tell whether it is a run."""

_PARTS = frozenset({Attempts, Jobs, Narrowing, Task, Watch, Workspace})

Part = TypeVar("Part")


@dataclass
class _Dialogue:
    """What the records so far say about the meaning of the next one."""

    finds_every_file: bool
    has_tools: bool = False
    has_begun: bool = False
    has_task: bool = False
    has_shown_file: bool = False
    has_shown_path: bool = False
    replies_edit: bool = False
    summary_is_next: bool = False
    body_is_next: bool = False
    place: Place = (0, 0)
    """The latest passage that is not the model's."""
    last_reply: str = ""
    last_passage: str = ""
    """If it was in the user's role."""
    last_report: str = ""
    attached: frozenset[str] = frozenset()
    unconfirmed: aider.Unconfirmed = field(default_factory=aider.Unconfirmed)
    calls: dict[str, Action] = field(default_factory=dict)
    """Those that have no result yet."""


class Session:
    """`copy.copy` gives an independent session cheaply, since texts are shared."""

    def __init__(self, stall_runs: int = 2, finds_every_file: bool = True) -> None:
        """Without `finds_every_file`, which saves time, only files that the watch on tests needs are seen."""
        self.edits_files = False
        """The client offers a tool that can edit, or applies the edits in a reply."""
        self._dialogue, self._work = _Dialogue(finds_every_file), Work(Attempts(stall_runs))

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.edits_files = self.edits_files
        twin._dialogue, twin._work = _forked(self._dialogue), _forked(self._work)
        return twin

    def snapshot(self) -> list[Any]:
        """Plain data for `json.dumps`, which `restore` takes in any process of the same version."""
        import msgspec

        return [self.edits_files, *msgspec.to_builtins((self._dialogue, self._work))]

    @classmethod
    def restore(cls, snapshot: Any) -> Self:
        """Raises ValueError for data that is no snapshot of this version."""
        import msgspec

        session = cls()
        parts = msgspec.convert(snapshot, tuple[bool, _Dialogue, Work])
        session.edits_files, session._dialogue, session._work = parts
        return session

    def feed(self, record: Record) -> list[Event]:
        match record:
            case ToolResult():
                action = self._dialogue.calls.pop(record.call_id, _DROPPED_CALL)
                self._dialogue.has_tools = True
                return self._take_result(record.passages, action, record.failed)
            case Reply():
                return self._take_reply(record)
            case UserText():
                return self._take_user_text(record.passages) if record.passages else []
            case ClientText():
                return self._take_client_text(record.passages)
            case ToolsOffered():
                self._dialogue.has_tools = True
                self.edits_files |= any(map(can_edit, record.names))
                return []
            case Compaction():
                return [self._compacted(record.summary, None)]

    def held_back(self) -> list[Event]:
        """The events that would follow if the history ended here. This changes nothing."""
        waiting = self._dialogue.unconfirmed
        return copy(self)._confirm() if waiting.changes or waiting.files else []

    def _take_result(self, passages: Sequence[Passage], action: Action, failed: bool) -> list[Event]:
        dialogue, text = self._dialogue, _joined(passages)
        dialogue.has_begun, dialogue.last_passage = True, ""
        dialogue.body_is_next |= text.startswith(claude_code.SKILL_LAUNCHED)
        if passages:
            dialogue.place = passages[-1].place
        shown = self._files_in(passages, "tool", action)
        events: list[Event] = [*shown]
        if action.changes and not action.was_refused(text, failed):
            events += self._edit(action.changes, dialogue.place)
        if action.command:
            events += self._work.run_scripts(action.command, dialogue.place)
        if shown and (not action.changes or action.command):
            events += self._see(shown, named_only=True)
        elif action.read and not failed:
            events += self._work.read(action.read, text, dialogue.place)
        if text == claude_code.CLEARED_RESULT:
            if action.job is not None or may_run_tests(action.command or ""):
                events.append(Compacted("", dialogue.place))
        elif run := self._work.jobs.run_in(text, action):
            events += self._work.run(run, dialogue.place)
        return events

    def _take_reply(self, reply: Reply) -> list[Event]:
        dialogue = self._dialogue
        events: list[Event] = [Usage(reply.model, reply.usage)] if reply.usage else []
        for call in reply.calls:
            dialogue.calls[call.id] = read_call(call)
        while len(dialogue.calls) > max(_MAX_OPEN_CALLS, len(reply.calls)):
            del dialogue.calls[next(iter(dialogue.calls))]
        if text := _joined(reply.passages):
            dialogue.last_reply = text
            if dialogue.summary_is_next or (
                not dialogue.has_begun and client_text.opens_as_summary(text, True)
            ):
                events.append(self._compacted(text, reply.passages[-1].place))
            elif not dialogue.has_tools and not reply.calls and (changes := reply_changes(text)):
                events += self._confirm()
                # In a plain chat, code under a path is only shown.
                if dialogue.replies_edit or dialogue.has_shown_path or changes[0].kind != "write":
                    dialogue.unconfirmed, self.edits_files = aider.Unconfirmed(tuple(changes)), True
            events += self._files_in(reply.passages, "assistant")
        dialogue.has_begun, dialogue.body_is_next, dialogue.last_passage = True, False, ""
        return events

    def _take_client_text(self, passages: Sequence[Passage]) -> list[Event]:
        dialogue = self._dialogue
        if not dialogue.has_tools and aider.EDIT_FORMAT.search(_joined(passages)):
            dialogue.replies_edit = self.edits_files = True
        shown = self._files_in(passages, "system")
        dialogue.body_is_next, dialogue.last_passage = False, passages[-1].text if passages else ""
        return [*shown, *(self._see(shown, named_only=True) if dialogue.has_begun else ())]

    def _take_user_text(self, passages: Sequence[Passage]) -> list[Event]:
        dialogue, text = self._dialogue, _joined(passages)
        dialogue.place = passages[-1].place
        if not dialogue.has_tools and (command := fenced.observed_command(dialogue.last_reply, text)):
            dialogue.unconfirmed, self.edits_files = aider.Unconfirmed(), True
            return self._take_result(passages, read_command(command), False)
        if dialogue.unconfirmed.changes and dialogue.unconfirmed.place is None:
            dialogue.unconfirmed = dialogue.unconfirmed._replace(place=dialogue.place)
        shown = self._files_in(passages, "user")
        dialogue.has_begun, dialogue.last_passage = True, passages[-1].text
        if not dialogue.has_tools and (known := aider.MESSAGE.match(text)):
            return [*self._take_aider_message(known, shown), *shown]
        events = self._confirm()
        if text.strip() == opencode.SUMMARY_QUESTION and not dialogue.has_task:
            dialogue.summary_is_next = True
            return events
        parts = []
        for place, part in passages:
            is_first = not dialogue.has_task and not part.startswith("<system")
            if client_text.is_summary(part) or (is_first and client_text.opens_as_summary(part, False)):
                events.append(self._compacted(part, place))
            else:
                parts.append(part)
        words, dialogue.body_is_next = client_text.own_words(parts, dialogue.body_is_next)
        output = client_text.pasted_output(text, words)
        pasted = read_run(output, "") if output else None
        if words:
            events += self._ask(words, shown, pasted is not None)
        dialogue.has_shown_path |= any(seen.file.path for seen in shown)
        events += [*shown, *self._see(shown, named_only=False)]
        return events + self._work.run(Run(pasted, "", output), dialogue.place) if pasted else events

    def _take_aider_message(self, known: re.Match[str], shown: list[FileSeen]) -> list[Event]:
        dialogue, waiting = self._dialogue, self._dialogue.unconfirmed
        dialogue.replies_edit = self.edits_files = True
        if known.lastgroup == "examples_end":
            vars(self).update(
                vars(Session(self._work.attempts.limit, dialogue.finds_every_file)), edits_files=True
            )
            self._dialogue.replies_edit = True
            return [Discarded()]
        if known.lastgroup == "files":
            files = ((seen.file.path or "", seen.file.source, not seen.file.truncated) for seen in shown)
            dialogue.unconfirmed = waiting._replace(files=(*waiting.files, *files))
        elif known.lastgroup == "refusal":
            dialogue.unconfirmed = waiting._replace(
                changes=aider.taken_despite(known.string, waiting.changes)
            )
        elif known.lastgroup == "edited" and not waiting.changes:
            dialogue.unconfirmed = waiting._replace(changes=(Change("unknown", None),), place=dialogue.place)
        elif command := known["command"] or known["suggested"]:
            events = self._confirm()
            # It sends a failure twice: as the command's output, and as the next request.
            is_new, dialogue.last_report = dialogue.last_report != known.string.strip(), known.string.strip()
            if is_new and may_run_tests(command) and (summary := read_run(known.string, command)):
                events += self._work.run(Run(summary, command, known.string), dialogue.place)
            return events
        return []

    def _confirm(self) -> list[Event]:
        dialogue = self._dialogue
        (changes, place, files), dialogue.unconfirmed = dialogue.unconfirmed, aider.Unconfirmed()
        if not (changes or files):
            return []
        # aider edits and runs only what the user has given it, which it may show further on.
        self._work.task.is_to_pass_tests |= dialogue.replies_edit and bool(changes)
        events = self._edit(changes, place or dialogue.place) if changes else []
        for path, text, is_whole in files:
            events += self._work.see(path, text, is_whole, place or dialogue.place)
        found = filter(None, (self._work.workspace.find(path) for path, _, _ in files if path))
        theirs = (file for file in found if not file.is_own and any(piece.original for piece in file.pieces))
        if names := frozenset(file_name(file.path) for file in theirs):
            dialogue.attached |= names
            self._work.task.tests |= names
            events.append(Attached(names))
        return events

    def _see(self, shown: list[FileSeen], named_only: bool) -> list[Event]:
        events = []
        for file in (seen.file for seen in shown if seen.file.path or not named_only):
            events += self._work.see(file.path or "", file.source, not file.truncated, self._dialogue.place)
        return events

    def _files_in(
        self, passages: Sequence[Passage], role: Role, action: Action | None = None
    ) -> list[FileSeen]:
        dialogue = self._dialogue
        if not dialogue.finds_every_file and not self._needs_files(role, action):
            return []
        before = dialogue.last_passage if role == "user" else ""
        if not (shown := files_shown(passages, role, dialogue.has_tools, action, before)):
            return shown
        first, dialogue.has_shown_file = None if dialogue.has_shown_file else shown[0].passage, True
        return [seen if seen.passage is first else as_excerpt(seen) for seen in shown]

    def _needs_files(self, role: Role, action: Action | None) -> bool:
        if action is None:
            return role != "assistant" and not self._dialogue.body_is_next
        if action.read:
            return is_watched(action.read.path or "")
        return not action.changes and _SHOWS_A_TEST.search(action.command or "") is not None

    def _compacted(self, summary: str, place: Place | None) -> Compacted:
        dialogue, tests = self._dialogue, asks.named_tests(summary)
        if not dialogue.has_task and asks.asks_for_passing_tests(summary[:_SUMMARY_OPENING]):
            self._work.task.tests |= asks.named_tests(summary[:_SUMMARY_OPENING])
        dialogue.summary_is_next, dialogue.has_task = False, True
        return Compacted(summary, place, tests, bool(tests) or asks.asks_for_passing_tests(summary))

    def _ask(self, words: str, shown: list[FileSeen], shows_run: bool) -> list[Event]:
        dialogue, task = self._dialogue, self._work.task
        tests = asks.named_tests(words) | {file_name(seen.file.path or "") for seen in shown}
        carries_on = shows_run or asks.only_carries_on(words)
        if tests and not shows_run:
            is_unfinished = task.red_now is not None and "" not in tests
            carries_on = tests <= task.tests and (carries_on or is_unfinished)
        starts_task, dialogue.has_task = not (dialogue.has_task and carries_on), True
        tests |= dialogue.attached
        about_tests = bool(tests) or shows_run or asks.asks_for_passing_tests(words)
        ask = Ask(words, dialogue.place, starts_task, tests, shows_run, about_tests)
        return [ask, *self._work.hear(ask, dialogue.last_reply)]

    def _edit(self, changes: Sequence[Change], place: Place) -> list[Event]:
        self.edits_files, self._dialogue.last_report = True, ""
        return self._work.edit(changes, place)


def _joined(passages: Sequence[Passage]) -> str:
    return passages[0].text if len(passages) == 1 else "\n".join(passage.text for passage in passages)


def _forked(part: Part) -> Part:
    """A part of the state holds other parts, immutable values, and dictionaries of such values."""
    twin = object.__new__(type(part))
    twin.__dict__ = values = vars(part).copy()
    kind: type = type(part)
    for name, fork in _changeable(kind):
        values[name] = fork(values[name])
    return twin


@cache
def _changeable(kind: type) -> list[tuple[str, Callable[[Any], Any]]]:
    """The fields of a part that its fork cannot share, each with the way to copy it."""
    return [
        (each.name, _forked if each.type in _PARTS else dict.copy)
        for each in fields(kind)
        if each.type in _PARTS or get_origin(each.type) is dict
    ]
