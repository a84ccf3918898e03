"""Read the logs of Claude Code, which writes a line for each block of a message."""

import os
from collections.abc import Iterator, Sequence
from sys import intern
from typing import Any

import msgspec
from msgspec import Raw, Struct

from agent_session.records import (
    Call,
    ClientText,
    Compaction,
    Passage,
    Record,
    Reply,
    Tokens,
    ToolResult,
    UserText,
)
from agent_session.sources.log_items import About, Logged, ModelCall
from agent_session.sources.log_lines import Count, decode_part, read_lines, seconds

_WRITTEN_BY_CLIENT = "<synthetic>"
_BOOKKEEPING = frozenset(
    {"system", "summary", "file-history-snapshot", "file-history-delta", "queue-operation", "last-prompt"}
    | {"permission-mode", "mode", "tag", "agent-name", "agent-color", "agent-setting", "pr-link"}
    | {"attribution-snapshot", "content-replacement", "worktree-state", "task-summary", "cost-state"}
    | {"api-request", "api-request-route", "api-request-blob", "api-request-shape", "call-started"}
    | {"atis-latch", "tools-used", "ai-title", "custom-title"}
)


class _CacheWrites(Struct, gc=False):
    ephemeral_1h_input_tokens: Count = 0


class _ServerTools(Struct, gc=False):
    web_search_requests: Count = 0


class _Usage(Struct, gc=False):
    input_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    output_tokens: Count = 0
    cache_creation: _CacheWrites | None = None
    server_tool_use: _ServerTools | None = None
    speed: str | None = None
    inference_geo: str | None = None
    iterations: "list[_Usage] | None" = None
    type: str | None = None
    model: str | None = None

    def tokens(self) -> Tokens:
        written = self.cache_creation_input_tokens or 0
        for_an_hour = (self.cache_creation and self.cache_creation.ephemeral_1h_input_tokens) or 0
        read, output = self.cache_read_input_tokens or 0, self.output_tokens or 0
        return Tokens(self.input_tokens or 0, read, written, output, min(for_an_hour, written))


class _Part(Struct, gc=False):
    text: str | None = None


class _Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str = ""
    name: str = ""
    input: dict[str, Any] | str | None = None
    tool_use_id: str = ""
    content: str | list[_Part] | _Part | None = None
    is_error: bool | None = None


class _Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    usage: _Usage | None = None
    content: Raw = Raw()


class _Origin(Struct, rename="camel", gc=False):
    session_id: str = ""


class _Line(Struct, rename="camel", gc=False):
    type: str = ""
    uuid: str | None = None
    timestamp: str | None = None
    session_id: str | None = None
    request_id: str | None = None
    agent_id: str | None = None
    cwd: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    forked_from: _Origin | str | None = None
    ai_title: str | None = None
    custom_title: str | None = None
    message: _Message | str | None = None
    data: Raw = Raw()
    attachment: Raw = Raw()


class _Progress(Struct, rename="camel", gc=False):
    type: str = ""
    agent_id: str = ""
    message: _Line | str | None = None


class _Attachment(Struct, rename="camel", gc=False):
    type: str = ""
    command_mode: str | None = None
    prompt: Raw = Raw()
    content: Raw = Raw()


class _File(Struct, rename="camel", gc=False):
    file_path: str = ""
    content: str = ""
    num_lines: int = 0
    total_lines: int = 0


class _MentionedFile(Struct, gc=False):
    file: _File | None = None


_LINE = msgspec.json.Decoder(_Line)
_CONTENT: msgspec.json.Decoder[str | list[_Block] | None] = msgspec.json.Decoder(str | list[_Block] | None)
_PROGRESS = msgspec.json.Decoder(_Progress)
_ATTACHMENT = msgspec.json.Decoder(_Attachment)
_MENTIONED_FILE = msgspec.json.Decoder(_MentionedFile)


def read_claude_code(paths: Sequence[str], about: About) -> Iterator[Logged | ModelCall]:
    """`paths` are a conversation's own file, and then those of its subagents."""
    reader = _Reader(about, {_agent_of(path) for path in paths} - {""})
    for path in paths:
        yield from reader.read(path)


def _agent_of(path: str) -> str:
    name = os.path.basename(path)
    return name.partition(".")[0].removeprefix("agent-") if name.startswith("agent-") else ""


class _Reader:
    def __init__(self, about: About, agents_with_files: set[str]) -> None:
        self._about, self._agents_with_files = about, agents_with_files
        self._seen: set[int] = set()
        self._time, self._number = 0.0, 0

    def read(self, path: str) -> Iterator[Logged | ModelCall]:
        about, agent = self._about, _agent_of(path)
        is_first_file = not about.id
        for line in read_lines(path, _LINE, about.problems):
            self._number += 1
            self._time = seconds(line.timestamp, self._time)
            if is_first_file:
                self._note(line)
            thread = agent or ((line.agent_id or "sidechain") if line.is_sidechain else "")
            if line.type in ("assistant", "user"):
                yield from self._message(line, thread)
            elif line.type == "progress":
                yield from self._progress(line)
            elif line.type == "attachment":
                yield from (Logged(record, self._time, thread) for record in self._attachment(line))
            elif line.type not in _BOOKKEEPING:
                about.problems["unknown_records"] += 1

    def _note(self, line: _Line) -> None:
        about = self._about
        if line.session_id and line.session_id != about.id and line.message:
            # A resumed conversation may begin with lines that still bear the id of the old one.
            about.parent, about.id = about.id, line.session_id
        if isinstance(line.forked_from, _Origin):
            about.parent = line.forked_from.session_id
        about.folder = about.folder or line.cwd or ""
        about.title = line.custom_title or about.title or line.ai_title or ""

    def _progress(self, line: _Line) -> Iterator[Logged | ModelCall]:
        progress = decode_part(line.data, _PROGRESS, self._about.problems)
        if (
            progress
            and isinstance(progress.message, _Line)
            and progress.agent_id not in self._agents_with_files
        ):
            for item in self._message(progress.message, progress.agent_id or "sidechain"):
                yield item._replace(kind="progress") if isinstance(item, ModelCall) else item

    def _message(self, line: _Line, thread: str) -> Iterator[Logged | ModelCall]:
        message = line.message
        if not isinstance(message, _Message):
            self._about.problems["unknown_records"] += 1
            return
        if message.model == _WRITTEN_BY_CLIENT:
            return
        if not line.uuid or hash(line.uuid) not in self._seen:
            self._seen.add(hash(line.uuid))
            blocks = self._blocks(message.content)
            for record in self._reply(blocks) if line.type == "assistant" else self._user_turn(line, blocks):
                yield Logged(record, self._time, thread)
        if message.usage:
            call_id = message.id or line.request_id or line.uuid or f"{self._about.id} {self._number}"
            yield from self._calls(call_id, intern(message.model or "unknown"), message.usage, thread)

    def _calls(self, call_id: str, model: str, usage: _Usage, thread: str) -> Iterator[ModelCall]:
        tiers = ("fast",) * (usage.speed == "fast") + ("us",) * (usage.inference_geo == "us")
        searches = (usage.server_tool_use and usage.server_tool_use.web_search_requests) or 0
        yield ModelCall(call_id, model, usage.tokens(), self._time, thread, tiers, searches)
        # The message's own counts leave out these two kinds of step.
        for number, step in enumerate(usage.iterations or ()):
            if step.type in ("compaction", "advisor_message"):
                call = ModelCall(
                    f"{call_id} {number}", step.model or model, step.tokens(), self._time, thread
                )
                yield call._replace(kind="compaction" if step.type == "compaction" else "advice")

    def _blocks(self, raw: Raw) -> list[_Block]:
        content = decode_part(raw, _CONTENT, self._about.problems)
        return [_Block("text", content)] if isinstance(content, str) else content or []

    def _passages(self, parts: Sequence[_Block | _Part]) -> tuple[Passage, ...]:
        return tuple([Passage((self._number, n), part.text) for n, part in enumerate(parts) if part.text])

    def _reply(self, blocks: list[_Block]) -> Iterator[Record]:
        calls = [
            Call(block.name, block.input or {}, block.id) for block in blocks if block.type == "tool_use"
        ]
        yield Reply(self._passages(blocks), tuple(calls))

    def _user_turn(self, line: _Line, blocks: list[_Block]) -> Iterator[Record]:
        for block in blocks:
            if block.type == "tool_result":
                content = _Part(block.content) if isinstance(block.content, str) else block.content
                parts = [content] if isinstance(content, _Part) else content or []
                yield ToolResult(block.tool_use_id, self._passages(parts), bool(block.is_error))
        if not (passages := self._passages(blocks)):
            return
        if line.is_compact_summary:
            yield Compaction("\n".join(passage.text for passage in passages))
        else:
            yield ClientText(passages) if line.is_meta else UserText(passages)

    def _attachment(self, line: _Line) -> Iterator[Record]:
        """What the user typed while the agent was working, and the files that they mentioned with @."""
        problems = self._about.problems
        attachment = decode_part(line.attachment, _ATTACHMENT, problems) or _Attachment()
        if attachment.type == "queued_command" and attachment.command_mode in (None, "prompt"):
            yield from self._user_turn(line, self._blocks(attachment.prompt))
        elif attachment.type == "file":
            mentioned = decode_part(attachment.content, _MENTIONED_FILE, problems)
            if mentioned and (file := mentioned.file) and file.content and file.num_lines >= file.total_lines:
                numbered = "\n".join(f"{n}\t{text}" for n, text in enumerate(file.content.split("\n"), 1))
                yield Reply(calls=(Call("Read", {"file_path": file.file_path}, "mention"),))
                yield ToolResult("mention", self._passages([_Part(numbered)]))
