"""Reads and builds chat requests and replies."""

from router.dialects.calls import IdRule, is_forced
from router.dialects.chat.events import CUT_SHORT, ChatWatcher, as_delta, failure_in, wants_usage
from router.dialects.chat.history import own_reasoning, paired_calls
from router.dialects.chat.markers import MARKER_FIELD, effort_marker, marked_effort
from router.dialects.chat.translation import ChatBuilder, ChatReader
from router.dialects.dialect import NO_DEMANDS, Demands, Dialect, Output
from router.dialects.encoding import Json, field_of, load_object, objects, text_of, without
from router.dialects.errors import expect_messages, is_objects, unfinished
from router.dialects.sse import DONE, data_event
from router.dialects.target import Target
from router.dialects.usage import CHAT_WORDS


class Chat(Dialect):
    path = "/chat/completions"
    token_words = CHAT_WORDS
    watcher, reader, builder = ChatWatcher, ChatReader, ChatBuilder

    def check(self, body: Json) -> None:
        super().check(body)
        expect_messages(body.get("messages"))

    def demands(self, body: Json) -> Demands:
        choice, form = body.get("tool_choice"), body.get("response_format")
        last = history[-1] if (history := self.history(body)) and isinstance(history[-1], dict) else {}
        if choice in (None, "auto") and not form and last.get("role") != "assistant" and "prefix" not in last:
            return NO_DEMANDS
        return Demands(
            forced_tool=is_forced(field_of(field_of(choice, "allowed_tools"), "mode") or choice),
            schema=field_of(form, "type") == "json_schema",
            prefill=False,
            last_word=last.get("role") == "assistant",
            prefix=last.get("prefix") is True,
        )

    def effort(self, body: Json) -> str | None:
        return body.get("reasoning_effort")

    def marked_efforts(self, history: list[Json]) -> dict[int, str]:
        return {
            index: effort
            for index, one in enumerate(history)
            if MARKER_FIELD in one and (effort := marked_effort(one))
        }

    def without_marker(self, item: Json) -> list[Json]:
        return [without(item, MARKER_FIELD)] if item.get("content") else []

    def add_marker(self, history: list[Json], effort: str) -> None:
        history.append(effort_marker(effort))

    def to_chat(self, body: Json, target: Target) -> Json:
        return body

    def from_chat(self, chat: Json, target: Target) -> Json:
        return chat

    def with_own_reasoning(self, body: Json, target: Target) -> Json:
        return {**body, "messages": own_reasoning(self.history(body), target)}

    def with_paired_calls(self, body: Json, rule: IdRule) -> Json:
        return {**body, "messages": paired_calls(body["messages"], rule)}

    def for_provider(self, body: Json, effort: str | None) -> Json:
        body = {**body, "reasoning_effort": effort} if effort else dict(body)
        if body.get("stream"):
            body["stream_options"] = {**(body.get("stream_options") or {}), "include_usage": True}
        return body

    def failure(self, reply: Json) -> Json | None:
        return failure_in(reply) or (unfinished() if _has_half_a_call(reply) else None)

    def output(self, reply: Json) -> Output | None:
        choices = reply.get("choices")
        if not (choices and is_objects(choices) and is_objects([one.get("message") for one in choices])):
            return None
        message = choices[0]["message"]
        calls_tools = bool(message.get("tool_calls") or message.get("function_call"))
        cut_short = choices[0].get("finish_reason") in CUT_SHORT
        has_more = len(choices) > 1 or any(map(message.get, ("refusal", "audio", "images")))
        return Output(text_of(message.get("content")), calls_tools, cut_short, has_more)

    def as_stream(self, reply: Json, request: Json, kept_alive: int = 0) -> bytes:
        base = {**without(reply, "usage"), "object": "chat.completion.chunk"}
        chunks = []
        for index, choice in enumerate(reply["choices"]):
            opening = {**without(choice, "message"), "index": index, "delta": as_delta(choice["message"])}
            closing: Json = {
                "index": index,
                "delta": {},
                "finish_reason": choice.get("finish_reason") or "stop",
            }
            chunks += [
                {**base, "choices": [{**opening, "finish_reason": None}]},
                {**base, "choices": [closing]},
            ]
        if wants_usage(request) and reply.get("usage"):
            chunks.append({**base, "choices": [], "usage": reply["usage"]})
        return b"".join(map(data_event, chunks)) + DONE

    def error_event(self, status: int, error: Json, sent: bytes = b"") -> bytes:
        return data_event(error)


def _has_half_a_call(reply: Json) -> bool:
    """A gateway that gathers a broken stream gives what it has, with no reason for ending."""
    return any(
        isinstance(arguments := field_of(call.get("function"), "arguments"), str)
        and arguments.strip()
        and load_object(arguments) is None
        for choice in objects(reply.get("choices"))
        if not choice.get("finish_reason")
        for call in objects(field_of(choice.get("message"), "tool_calls"))
    )
