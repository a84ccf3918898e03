"""Builds a Responses reply, and its events, from chat's deltas."""

import time
from dataclasses import dataclass, field
from functools import cached_property

from router.dialects.bridge import new_id
from router.dialects.chat.unpacking import Prose, Unpacker
from router.dialects.encoding import Json
from router.dialects.responses.events import ResponseEvents
from router.dialects.responses.tools import Toolbox, custom_input
from router.dialects.target import Target
from router.dialects.usage import RESPONSES_WORDS, Usage

_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}
_ECHOED = ("instructions", "max_output_tokens", "metadata", "reasoning", "temperature", "text", "top_p")
_PARTS = {"thinking": "summary_text", "text": "output_text", "refusal": "refusal"}


def empty_response(request: Json, model: str) -> Json:
    return {
        "id": new_id("resp"),
        "object": "response",
        "created_at": int(time.time()),
        "model": model,
        "error": None,
        "output": [],
        "store": False,
        "tools": request.get("tools") or [],
        "tool_choice": request.get("tool_choice") or "auto",
        "parallel_tool_calls": request.get("parallel_tool_calls") is not False,
        **{name: request.get(name) for name in _ECHOED},
    }


@dataclass
class _Draft:
    """An output item that is still growing."""

    index: int
    item: Json
    part: Json = field(default_factory=dict)
    pieces: list[str] = field(default_factory=list)


class ResponseBuilder(Unpacker[_Draft]):
    def __init__(self, request: Json, target: Target) -> None:
        super().__init__(request, target)
        self._events = ResponseEvents()
        self._prose: _Draft | None = None
        self._open_calls: list[_Draft] = []

    @cached_property
    def _toolbox(self) -> Toolbox:
        return Toolbox(self.request)

    def take(self) -> bytes:
        return self._events.take()

    def ping(self) -> bytes:
        self._events.progress({**self.reply, "tools": [], "instructions": None})
        return self.take()

    def begin(self, model: str) -> None:
        self.reply = empty_response(self.request, model)
        self._events.begin(self.reply)

    def write(self, kind: Prose, text: str) -> None:
        draft = self._draft(_PARTS[kind])
        draft.pieces.append(text)
        self._events.grow(draft.index, draft.item, text, 0)

    def sign(self, envelope: str) -> None:
        self._draft("summary_text").item["encrypted_content"] = envelope
        self._close_prose()

    def open_call(self, call_id: str, name: str) -> _Draft:
        tool = self._toolbox.find(name)
        item = {
            "type": "custom_tool_call" if tool.custom else "function_call",
            "id": new_id("ctc" if tool.custom else "fc"),
            "call_id": call_id,
            "name": tool.name,
            **({"namespace": tool.namespace} if tool.namespace else {}),
        }
        self._open_calls.append(_Draft(self._open(item), item))
        return self._open_calls[-1]

    def grow_call(self, call: _Draft, arguments: str) -> None:
        call.pieces.append(arguments)
        if call.item["type"] == "function_call":
            self._events.grow(call.index, call.item, arguments)

    def finish(self, finish_reason: str, usage: Usage | None) -> None:
        reason = _INCOMPLETE.get(finish_reason)
        status = "incomplete" if reason else "completed"
        calls_tools = any("call_id" in item for item in self.reply["output"])
        # Before the signature's item opens, so that the last text is still known to be the last.
        if self._prose is not None and self._prose.item["type"] == "message" and not calls_tools:
            self._close_prose(status, "final_answer")
        self.sign_details()
        self._close_calls(status)
        self._close_prose(status)
        self.reply["usage"] = usage and usage.to_json(*RESPONSES_WORDS)
        self.reply.update(status=status, incomplete_details={"reason": reason} if reason else None)
        self._events.end(self.reply)

    def _draft(self, kind: str) -> _Draft:
        """The open message or reasoning item with a part of this kind."""
        if self._prose is None or self._prose.part["type"] != kind:
            # Codex keeps items in the order in which they end. Only in chat can a call go on after a text.
            if self.target.keeps_order:
                self._close_calls("completed")
            part: Json = {"type": kind, "annotations": []} if kind == "output_text" else {"type": kind}
            if kind == "summary_text":
                item = {"type": "reasoning", "id": new_id("rs"), "summary": [part]}
            else:
                item = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": [part]}
            self._prose = _Draft(self._open(item), item, part)
            self._events.open_part(self._prose.index, item, 0)
        return self._prose

    def _open(self, item: Json) -> int:
        self._close_prose()
        index = len(self.reply["output"])
        self.reply["output"].append(item)
        self._events.open_item(index, item)
        return index

    def _close_prose(self, status: str = "completed", phase: str = "commentary") -> None:
        draft, self._prose = self._prose, None
        if draft is not None:
            draft.part["refusal" if draft.part["type"] == "refusal" else "text"] = "".join(draft.pieces)
            if draft.item["type"] == "message":
                draft.item.update(status=status, phase=phase)
            self._events.close_part(draft.index, draft.item, 0)
            self._events.close_item(draft.index, draft.item)

    def _close_calls(self, status: str) -> None:
        calls, self._open_calls = self._open_calls, []
        for call in calls:
            arguments = "".join(call.pieces)
            if call.item["type"] == "function_call":
                call.item["arguments"] = arguments or "{}"
            else:
                call.item["input"] = custom_input(arguments)
                self._events.grow(call.index, call.item, call.item["input"])
            call.item["status"] = status
            self._events.close_item(call.index, call.item)
