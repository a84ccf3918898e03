"""Reads and builds Messages requests and replies."""

from router.dialects.calls import IdRule
from router.dialects.dialect import Demands, Dialect, Output
from router.dialects.encoding import Json, field_of, objects, text_of, without
from router.dialects.errors import expect_content, expect_messages
from router.dialects.messages.builder import MessageBuilder
from router.dialects.messages.events import PING, PROMISES_AN_ANSWER, PROSE, MessagesWatcher, whole_stream
from router.dialects.messages.from_chat import from_chat
from router.dialects.messages.history import own_reasoning, paired_calls
from router.dialects.messages.reader import MessagesReader
from router.dialects.messages.thinking import add_marker, effort_of, marked_effort, with_effort
from router.dialects.messages.to_chat import output_format, to_chat
from router.dialects.sse import named_event
from router.dialects.target import Target
from router.dialects.usage import Usage

_ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    503: "overloaded_error",
    504: "timeout_error",
}
_CUT_SHORT = ("max_tokens", "model_context_window_exceeded", "refusal", "schema_enforcement_failed")
_TOO_LONG = "prompt is too long"  # Claude Code compacts its history when it reads this


class Messages(Dialect):
    path = "/messages"
    system_key = "system"
    passed_headers = ("anthropic-version", "anthropic-beta")
    watcher, reader, builder = MessagesWatcher, MessagesReader, MessageBuilder

    def check(self, body: Json) -> None:
        super().check(body)
        expect_messages(body.get("messages"))
        expect_content(body.get("system"), "system")

    def headers(self, key: str | None) -> dict[str, str]:
        # Local servers want the header, whatever it holds.
        return {"x-api-key": key or "none", "anthropic-version": "2023-06-01"}

    def demands(self, body: Json) -> Demands:
        prefill = field_of((self.history(body) or [None])[-1], "role") == "assistant"
        forced_tool = field_of(body.get("tool_choice"), "type") in ("any", "tool")
        return Demands(forced_tool, output_format(body) is not None, prefill, prefill)

    def effort(self, body: Json) -> str | None:
        return effort_of(body)

    def marked_efforts(self, history: list[Json]) -> dict[int, str]:
        configured = [(index, one) for index, one in enumerate(history) if "output_config" in one]
        return {index: effort for index, one in configured if (effort := marked_effort(one))}

    def without_marker(self, item: Json) -> list[Json]:
        if rest := without(item["output_config"], "effort"):
            return [{**item, "output_config": rest}]
        return [without(item, "output_config")] if item.get("content") else []

    def add_marker(self, history: list[Json], effort: str) -> None:
        add_marker(history, effort)

    def to_chat(self, body: Json, target: Target) -> Json:
        return to_chat(body, target)

    def from_chat(self, chat: Json, target: Target) -> Json:
        return from_chat(chat)

    def with_own_reasoning(self, body: Json, target: Target) -> Json:
        return {**body, "messages": own_reasoning(body["messages"], target)}

    def with_paired_calls(self, body: Json, rule: IdRule) -> Json:
        return {**body, "messages": paired_calls(body["messages"], rule)}

    def for_provider(self, body: Json, effort: str | None) -> Json:
        return with_effort(body, effort)

    def output(self, reply: Json) -> Output | None:
        blocks = objects(reply.get("content"))
        if blocks != reply.get("content") or not all(isinstance(block.get("type"), str) for block in blocks):
            return None
        calls_tools = any(block["type"] == "tool_use" for block in blocks)
        reason = reply.get("stop_reason") or "end_turn"
        has_more = reason not in PROMISES_AN_ANSWER or any(block["type"] not in PROSE for block in blocks)
        return Output(text_of(blocks), calls_tools, reason in _CUT_SHORT, has_more)

    def read_usage(self, reply: Json) -> Usage | None:
        return Usage.from_anthropic(reply.get("usage"))

    def write_usage(self, usage: Usage) -> Json:
        return usage.to_anthropic()

    def keep_alive(self, request: Json, earlier: int) -> bytes:
        return PING

    def as_stream(self, reply: Json, request: Json, kept_alive: int = 0) -> bytes:
        return whole_stream(reply)

    def error_body(self, status: int, error: Json) -> Json:
        fields = error["error"]
        kind = _ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
        if fields.get("code") == "no_api_key":  # Claude Code would show only that the API is busy
            kind = "api_error"
        if fields.get("code") == "context_length_exceeded" and _TOO_LONG not in fields["message"]:
            fields = {**fields, "message": f"{_TOO_LONG}: {fields['message']}"}
        return {"type": "error", "error": {**fields, "type": kind}}

    def error_event(self, status: int, error: Json, sent: bytes = b"") -> bytes:
        return named_event(self.error_body(status, error))
