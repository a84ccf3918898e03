"""The events in which the Messages API streams its content blocks."""

import re

from router.dialects.encoding import Json, dumps, field_of, objects, present
from router.dialects.errors import no_answer, unfinished
from router.dialects.sse import named_event
from router.dialects.usage import Usage
from router.dialects.watcher import NOT_BLANK, Watcher, strings_in

STOP = b'event: message_stop\ndata: {"type":"message_stop"}\n\n'
PING = b'event: ping\ndata: {"type":"ping"}\n\n'
PROSE = ("text", "thinking", "redacted_thinking")
PROMISES_AN_ANSWER = ("end_turn", "tool_use")

# For each kind of block: the field that grows, the type of its deltas, and their field.
_GROWING = {
    "text": ("text", "text_delta", "text"),
    "thinking": ("thinking", "thinking_delta", "thinking"),
    "tool_use": ("input", "input_json_delta", "partial_json"),
}
_ENDING = ("stop_reason", "stop_sequence", "stop_details")


class MessagesWatcher(Watcher):
    markers = (b'"message_', b"error", b'"content_block"')
    output_text = strings_in("text", "thinking", "partial_json")
    answer_sign = re.compile(b'"text' + NOT_BLANK)
    _counts: Json | None = None
    _has_stop_reason = False

    def missing_end(self) -> bytes | None:
        return STOP if self._has_stop_reason else None

    def _read(self, document: Json) -> bool:
        kind = document.get("type")
        if kind == "error":
            return self._fail(document)
        counts = field_of(document.get("message"), "usage") or document.get("usage")
        if isinstance(counts, dict):
            # The last counts are totals, but may leave out those of the input.
            self._counts = {**(self._counts or {}), **present(counts)}
            self.usage = Usage.from_anthropic(self._counts)
        if kind == "content_block_start":
            self.answered |= field_of(document.get("content_block"), "type") not in PROSE
        reason = field_of(document.get("delta"), "stop_reason")
        if reason in PROMISES_AN_ANSWER and not self.answered:
            return self._fail(no_answer())
        self._has_stop_reason |= bool(reason)
        if kind == "message_stop" and not self._has_stop_reason:
            return self._fail(unfinished())
        self.ended |= kind == "message_stop"
        return True


def message_start(reply: Json) -> bytes:
    usage = {"input_tokens": 0, **(reply.get("usage") or {}), "output_tokens": 0}
    empty = {**reply, **dict.fromkeys(_ENDING), "content": [], "usage": usage}
    return named_event({"type": "message_start", "message": empty})


def message_end(reply: Json) -> bytes:
    delta, usage = {name: reply.get(name) for name in _ENDING}, reply.get("usage") or {"output_tokens": 0}
    delta |= present({"safeguard_results": reply.get("safeguard_results")})
    return named_event({"type": "message_delta", "delta": delta, "usage": usage}) + STOP


def block_start(index: int, block: Json) -> bytes:
    if block["type"] in _GROWING:
        block = {**block, _GROWING[block["type"]][0]: {} if block["type"] == "tool_use" else ""}
    if block["type"] == "thinking":
        block["signature"] = ""
    return named_event({"type": "content_block_start", "index": index, "content_block": block})


def block_delta(index: int, block: Json, text: str) -> bytes:
    _, kind, field = _GROWING[block["type"]]
    return _delta(index, {"type": kind, field: text}) if text else b""


def block_stop(index: int, block: Json) -> bytes:
    signature = block.get("signature")
    signed = _delta(index, {"type": "signature_delta", "signature": signature}) if signature else b""
    return signed + named_event({"type": "content_block_stop", "index": index})


def whole_stream(reply: Json) -> bytes:
    events = [message_start(reply)]
    for index, block in enumerate(objects(reply["content"])):
        events.append(block_start(index, block))
        if block["type"] in _GROWING:
            grown = block.get(_GROWING[block["type"]][0]) or ""
            events.append(
                block_delta(index, block, grown if isinstance(grown, str) else dumps(grown).decode())
            )
        events.append(block_stop(index, block))
    return b"".join([*events, message_end(reply)])


def _delta(index: int, delta: Json) -> bytes:
    return named_event({"type": "content_block_delta", "index": index, "delta": delta})
