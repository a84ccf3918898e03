"""Read a log of Codex, which it calls a rollout."""

import re
from collections.abc import Iterator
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

_BOOKKEEPING = frozenset({"event_msg", "world_state", "inter_agent_communication_metadata"})
_TIERS = {"priority": ("priority",), "fast": ("priority",), "flex": ("flex",)}
_TIMED_ID = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-")
# A fork writes out its parent's history at once, which is sooner than any model answers.
_REPLAY_SECONDS, _REPLAY_GAP_SECONDS = 1.0, 0.05


class _Usage(Struct, frozen=True, gc=False):
    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    output_tokens: Count = 0

    def tokens(self) -> Tokens:
        read, written = self.cached_input_tokens or 0, self.cache_write_input_tokens or 0
        return Tokens(
            max((self.input_tokens or 0) - read - written, 0), read, written, self.output_tokens or 0
        )


class _Counts(Struct, gc=False):
    total_token_usage: _Usage | None = None
    last_token_usage: _Usage | None = None


class _Settings(Struct, gc=False):
    service_tier: str | None = None


class _Payload(Struct, gc=False):
    """The fields of every kind of line, so that a line is scanned once."""

    type: str = ""
    id: str | int | None = None
    cwd: str | None = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    thread_id: str | None = None
    turn_id: str | None = None
    response_id: str | None = None
    model: str | None = None
    role: str | None = None
    name: str | None = None
    call_id: str | None = None
    usage: _Usage | None = None
    info: _Counts | None = None
    thread_settings: _Settings | None = None
    source: Any = None
    action: Any = None
    arguments: str | dict[str, Any] | None = None
    input: Raw = Raw()
    message: Raw = Raw()
    content: Raw = Raw()
    output: Raw = Raw()


class _Line(Struct, gc=False):
    type: str = ""
    timestamp: str | None = None
    payload: _Payload | None = None


class _Part(Struct, gc=False):
    text: str | None = None
    content: str | None = None


_Text = str | list[_Part] | _Part | None
_LINE = msgspec.json.Decoder(_Line)
_TEXT: msgspec.json.Decoder[_Text] = msgspec.json.Decoder(_Text)


def read_codex(path: str, about: About) -> Iterator[Logged | ModelCall]:
    return _Reader(about).read(path)


def _time_in(uuid: str | None) -> float | None:
    """Codex's ids are of version 7, which begins with the millisecond of its making."""
    found = _TIMED_ID.match(uuid or "")
    return int(found[1] + found[2], 16) / 1000 if found else None


class _Reader:
    def __init__(self, about: About) -> None:
        self._about = about
        self._time, self._number, self._model = 0.0, 0, "unknown"
        self._opened = 0.0
        self._tiers: tuple[str, ...] = ()
        self._is_replaying = self._turn_tells_replay = self._awaits_reply = self._has_usage_records = False
        self._total: Tokens | None = None
        self._counted: ModelCall | None = None
        """The latest call that a running total gave, until the model says more."""

    def read(self, path: str) -> Iterator[Logged | ModelCall]:
        for line in read_lines(path, _LINE, self._about.problems):
            self._number += 1
            before, self._time = self._time, seconds(line.timestamp, self._time)
            payload = line.payload or _Payload()
            if self._is_replaying:
                self._look_for_end_of_replay(line.type, payload, before)
            item = self._item(line.type, payload)
            if isinstance(item, ModelCall):
                if not self._is_replaying:
                    yield item
            elif item is not None:
                yield Logged(item, self._time, is_inherited=self._is_replaying)

    def _item(self, kind: str, payload: _Payload) -> Record | ModelCall | None:
        if kind == "response_item":
            return self._record(payload)
        if payload.type == "token_count":
            return self._step_of_total(payload.info) if payload.info else None
        if kind == "token_usage_record":
            return self._usage_record(payload)
        if kind == "compacted":
            return Compaction(self._text(payload.message))
        if settings := payload.thread_settings:
            self._tiers = _TIERS.get(settings.service_tier or "", ())
        elif kind == "turn_context":
            self._model = payload.model or self._model
        elif kind == "session_meta":
            self._open(payload)
        elif kind not in _BOOKKEEPING:
            self._about.problems["unknown_records"] += 1
        return None

    def _open(self, meta: _Payload) -> None:
        about = self._about
        if about.id:  # This one is the parent's, at the head of its history.
            self._is_replaying |= self._number == 2 and meta.id != about.id
            return
        about.id, about.folder, self._opened = str(meta.id or ""), meta.cwd or "", self._time
        about.parent = meta.parent_thread_id or meta.forked_from_id or ""
        about.is_subagent = isinstance(meta.source, dict) and "subagent" in meta.source
        match meta.source:
            case {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}:
                about.parent = parent
        self._is_replaying = bool(meta.forked_from_id)

    def _look_for_end_of_replay(self, kind: str, payload: _Payload, time_before: float) -> None:
        """Replayed lines get new times, but their turns keep ids that are older than the fork."""
        if kind == "turn_context" or payload.type == "task_started":
            turn, fork = _time_in(payload.turn_id), _time_in(self._about.id) or self._opened
            self._turn_tells_replay = turn is not None and turn < fork
            self._is_replaying = turn is None or turn < fork
        if kind == "token_usage_record" and payload.thread_id == self._about.id:
            self._is_replaying = False
        is_late = self._time > max(self._opened + _REPLAY_SECONDS, time_before + _REPLAY_GAP_SECONDS)
        self._is_replaying &= self._turn_tells_replay or not is_late

    def _usage_record(self, payload: _Payload) -> ModelCall | None:
        if payload.usage is None:
            return None
        self._has_usage_records |= not self._is_replaying
        tokens, counted, self._counted = payload.usage.tokens(), self._counted, None
        if counted and counted.tokens == tokens:
            return None
        # Some gateways give every response the same id.
        call_id = f"{payload.response_id or (self._about.id, self._number)} {payload.usage.input_tokens}"
        return ModelCall(call_id, payload.model or self._model, tokens, self._time, tiers=self._tiers)

    def _step_of_total(self, counts: _Counts) -> ModelCall | None:
        """Older logs have only a running total, which they repeat, and which a fork takes over."""
        last = counts.last_token_usage and counts.last_token_usage.tokens()
        total = counts.total_token_usage and counts.total_token_usage.tokens()
        before, self._total = self._total, total or self._total
        if self._has_usage_records or (total and total == before):
            return None
        if not before and self._about.parent and self._awaits_reply:
            return None
        step = Tokens(*map(int.__sub__, total, before)) if total and before else None
        tokens = step if step and min(step) >= 0 else last or total
        if not tokens or not any(tokens):
            return None
        call_id = f"{self._about.id} {total or self._number} {tokens}"
        self._counted = ModelCall(call_id, self._model, tokens, self._time, tiers=self._tiers)
        return self._counted

    def _record(self, item: _Payload) -> Record | None:
        call_id = item.call_id or ""
        if item.type.endswith("_output"):
            return ToolResult(call_id, self._passages(item.output))
        self._awaits_reply, self._counted = item.type == "message" and item.role != "assistant", None
        if self._awaits_reply:
            return (UserText if item.role == "user" else ClientText)(self._passages(item.content))
        match item.type:
            case "message":
                return Reply(self._passages(item.content))
            case "function_call":
                return Reply(calls=(Call(item.name or "", item.arguments or "", call_id),))
            case "custom_tool_call":
                return Reply(calls=(Call(item.name or "", self._text(item.input), call_id),))
            case "local_shell_call" if isinstance(item.action, dict):
                return Reply(calls=(Call("shell", item.action, call_id),))
        return None

    def _texts(self, raw: Raw) -> list[str]:
        content = decode_part(raw, _TEXT, self._about.problems)
        if isinstance(content, str):
            return [content]
        parts = [content] if isinstance(content, _Part) else content or []
        return [text for part in parts if (text := part.text or part.content)]

    def _text(self, raw: Raw) -> str:
        return "\n".join(self._texts(raw))

    def _passages(self, raw: Raw) -> tuple[Passage, ...]:
        return tuple([Passage((self._number, n), text) for n, text in enumerate(self._texts(raw))])
