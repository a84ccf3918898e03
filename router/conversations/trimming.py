"""Choose what a stronger entry gets of a weaker one's turns: the files as they stand and the last test run.

Those stay in their calls and results, so that what a tool showed never turns into the user's words.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from agent_session.events import Edit, Event, TestRun
from agent_session.records import Place, Record, Reply, ToolResult, ToolsOffered
from agent_session.session import Session
from agent_session.tools.calls import Action, read_call
from linter.paths import same_path
from plumbing.terminal import printable
from router.dialects.records import read_item, with_only_calls

_COMMANDS_LISTED, _COMMAND_LENGTH = 20, 120
_PREFACE = (
    "[specroute note, not part of this result: another model has worked on this task and did not finish it."
    " Its reasoning and its dead ends have been left out of the history. Its edits are on disk.]"
)
_USERS_ANSWER = re.compile(
    r"\buser\b.{0,40}\b(?:want|reject|said|denied|declined|did not allow)", re.IGNORECASE
)
# Claude Code can add what the user types during a turn to the end of a tool's result.
_SAID_MEANWHILE = "message while you were working:"


class Trim(NamedTuple):
    start: int
    end: int
    kept: Mapping[int, frozenset[str]]
    """The items that stay, each with the calls that stay in it."""
    notes: tuple[tuple[Place, str], ...] = ()


class _Step(NamedTuple):
    call_id: str
    call_item: int
    result_item: int
    action: Action
    result: ToolResult
    events: list[Event]


def plan_trim(tools: tuple[str, ...], items: list[Any], start: int, end: int) -> Trim:
    steps = [step for step in _steps(tools, items[:end]) if step.result_item >= start]
    if not steps:  # A client with no tools sends its files as they stand anyway.
        return Trim(start, start, {})
    kept, texts = _worth_keeping(steps)
    # The note needs a result to stand in, and the latest one carries the client's cache mark.
    kept |= {len(steps) - 1} | {number for number, step in enumerate(steps) if step.call_item < start}
    calls: defaultdict[int, frozenset[str]] = defaultdict(frozenset)
    for step in map(steps.__getitem__, kept):
        calls[step.call_item] |= {step.call_id}
        calls[step.result_item] |= {step.call_id}
    staying = {
        index: calls[index]
        for index in range(start, end)
        if isinstance(items[index], dict) and with_only_calls(items[index], calls[index])
    }
    commands = [
        step.action.command
        for number, step in enumerate(steps)
        if number not in kept and _is_other_command(step)
    ]
    places = [passage.place for number in sorted(kept) for passage in steps[number].result.passages]
    return Trim(start, end, staying, ((places[-1], _note(texts, commands)),) if places else ())


def _steps(tools: tuple[str, ...], items: list[Any]) -> Iterator[_Step]:
    session = Session()
    if tools:
        session.feed(ToolsOffered(tools))
    waiting: dict[str, tuple[int, Action]] = {}
    for index, item in enumerate(items):
        records: list[Record] = read_item(index, item) if isinstance(item, dict) else []
        for record in records:
            events = session.feed(record)
            if isinstance(record, Reply):
                waiting |= {call.id: (index, read_call(call)) for call in record.calls}
            elif isinstance(record, ToolResult) and record.call_id in waiting:
                call_item, action = waiting.pop(record.call_id)
                yield _Step(record.call_id, call_item, index, action, record, events)


def _worth_keeping(steps: list[_Step]) -> tuple[set[int], dict[str, str]]:
    """The steps that stay, and the text of each edited file that no such step shows."""
    kept: set[int] = set()
    showing: dict[str, list[int]] = {}
    texts: dict[str, str] = {}
    last_run: list[int] = []
    for number, step in enumerate(steps):
        action = step.action
        edits = [event for event in step.events if isinstance(event, Edit)]
        for edit in edits:
            path = _known_as(edit.path or "", showing)
            texts.pop(path, None)
            if [change.kind for change in action.changes] == ["write"]:
                showing[path] = [number]
            elif edit.text is not None:
                showing[path], texts[path] = [], edit.text
            else:
                showing.setdefault(path, []).append(number)
        if _holds_the_users_words(step):
            kept.add(number)
        if any(isinstance(event, TestRun) for event in step.events):
            last_run = [number]
        elif action.read and action.read.path and not step.result.failed:
            path = _known_as(action.read.path, showing)
            # A later read may say only that the file is unchanged.
            showing.setdefault(path, []).append(number)
        elif action == Action() and not step.result.failed:
            kept.add(number)  # it may have asked the user, loaded a tool or run a subagent
    return kept.union(last_run, *showing.values()), texts


def _holds_the_users_words(step: _Step) -> bool:
    is_file = step.action.read and not step.result.failed
    return any(
        _SAID_MEANWHILE in text or (not is_file and _USERS_ANSWER.search(text, 0, 200))
        for _, text in step.result.passages
    )


def _known_as(path: str, known: Mapping[str, object]) -> str:
    return (
        path if path in known else next((other for other in known if other and same_path(other, path)), path)
    )


def _is_other_command(step: _Step) -> bool:
    return bool(step.action.command) and not (step.action.changes or step.action.read or step.events)


def _note(texts: Mapping[str, str], commands: list[str | None]) -> str:
    lines = [_PREFACE]
    if commands:
        # They may have had effects, such as an install or a commit.
        latest = dict.fromkeys(
            printable(str(command)[:_COMMAND_LENGTH]) for command in commands[-_COMMANDS_LISTED:]
        )
        lines += ["It also ran these commands:", *(f"- {command}" for command in latest)]
    for path, text in texts.items():
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        lines += [f"{printable(path)} now holds:", fence, text.removesuffix("\n"), fence]
    return "\n".join(lines)
