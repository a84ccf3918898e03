"""Builds a Messages reply, and its events, from chat's deltas."""

from collections import deque
from dataclasses import dataclass, field

from router.dialects.bridge import new_id
from router.dialects.calls import arguments_object, function_name
from router.dialects.chat.unpacking import Prose, Unpacker
from router.dialects.encoding import Json, field_of, load_object, objects
from router.dialects.envelope import seal
from router.dialects.messages.events import (
    PING,
    block_delta,
    block_start,
    block_stop,
    message_end,
    message_start,
)
from router.dialects.target import Target
from router.dialects.usage import Usage

_STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal"}


@dataclass
class _Draft:
    index: int
    block: Json
    pieces: list[str] = field(default_factory=list)

    @property
    def may_grow(self) -> bool:
        """Whether this is a call that lacks the end of its arguments."""
        if self.block["type"] != "tool_use":
            return False
        ends = bool(self.pieces) and self.pieces[-1].endswith("}")
        return not ends or load_object("".join(self.pieces)) is None


class MessageBuilder(Unpacker[_Draft]):
    """Blocks stream one after the other, while chat's calls may take turns. So later ones wait in a queue."""

    def __init__(self, request: Json, target: Target) -> None:
        super().__init__(request, target)
        self._events: list[bytes] = []
        self._queue: deque[_Draft] = deque()
        # Who has not asked for thinking reads `content[0]` as the text. With tools, it must come back.
        asked = field_of(request.get("thinking"), "type") not in (None, "disabled")
        self._shows_thinking = asked or bool(request.get("tools"))

    def take(self) -> bytes:
        events, self._events = self._events, []
        return b"".join(events)

    def ping(self) -> bytes:
        return PING

    def begin(self, model: str) -> None:
        # Claude Code merges replies that have the same id.
        self.reply = {
            "id": new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [],
        }
        self._events.append(message_start(self.reply))

    def write(self, kind: Prose, text: str) -> None:
        if kind != "thinking" or self._shows_thinking:
            self._grow(self._prose("thinking" if kind == "thinking" else "text"), text)

    def sign(self, envelope: str) -> None:
        if self._shows_thinking:
            self._prose("thinking").block["signature"] = envelope

    def open_call(self, call_id: str, name: str) -> _Draft:
        offered = (tool["name"] for tool in objects(self.request.get("tools")))
        name = next((known for known in offered if function_name(known) == name), name)
        return self._open({"type": "tool_use", "id": call_id, "name": name})

    def grow_call(self, call: _Draft, arguments: str) -> None:
        if arguments:
            self._grow(call, arguments)

    def finish(self, finish_reason: str, usage: Usage | None) -> None:
        self.sign_details()
        while self._queue:
            self._close_first()
        calls_tools = any(block["type"] == "tool_use" for block in self.reply["content"])
        reason = _STOP_REASONS.get(finish_reason, "tool_use" if calls_tools else "end_turn")
        self.reply.update(stop_reason=reason, stop_sequence=None, usage=(usage or Usage()).to_anthropic())
        self._events.append(message_end(self.reply))

    def _prose(self, kind: str) -> _Draft:
        if self._queue and self._queue[-1].block == {"type": kind}:
            return self._queue[-1]
        return self._open({"type": kind})

    def _open(self, block: Json) -> _Draft:
        draft = _Draft(len(self.reply["content"]), block)
        self.reply["content"].append(block)
        while self._queue and not self._queue[0].may_grow:
            self._close_first()
        if not self._queue:
            self._events.append(block_start(draft.index, block))
        self._queue.append(draft)
        return draft

    def _grow(self, draft: _Draft, text: str) -> None:
        draft.pieces.append(text)
        if draft is self._queue[0]:
            self._events.append(block_delta(draft.index, draft.block, text))

    def _close_first(self) -> None:
        draft = self._queue.popleft()
        block, text = draft.block, "".join(draft.pieces)
        if block["type"] == "tool_use":
            block["input"] = arguments_object(text)
        else:
            block[block["type"]] = text
        if block["type"] == "thinking":
            block.setdefault("signature", seal(self.target.issuer, []))
        self._events.append(block_stop(draft.index, block))
        if self._queue:
            waiting = self._queue[0]
            self._events.append(block_start(waiting.index, waiting.block))
            self._events.append(block_delta(waiting.index, waiting.block, "".join(waiting.pieces)))
