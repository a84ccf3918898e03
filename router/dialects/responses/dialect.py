"""Reads and builds Responses requests and replies."""

from router.dialects.calls import IdRule, is_forced
from router.dialects.chat.events import wants_usage
from router.dialects.dialect import Demands, Dialect, Output
from router.dialects.encoding import Json, field_of, load_object, objects, text_of, without
from router.dialects.errors import RequestError, expect, expect_content, is_content
from router.dialects.responses.builder import ResponseBuilder, empty_response
from router.dialects.responses.events import ResponseEvents, ResponsesWatcher, is_answer
from router.dialects.responses.from_chat import effort_marker, from_chat
from router.dialects.responses.history import own_reasoning, paired_calls
from router.dialects.responses.reader import ResponsesReader
from router.dialects.responses.to_chat import to_chat
from router.dialects.sse import data_of, named_event, split_events
from router.dialects.target import Target

_UNSTORED_ID = "resp_specroute_unstored"


class Responses(Dialect):
    path = "/responses"
    history_key = "input"
    system_key = "instructions"
    watcher, reader, builder = ResponsesWatcher, ResponsesReader, ResponseBuilder

    def check(self, body: Json) -> None:
        super().check(body)
        # A stored prompt or an earlier response can stand in for the input.
        present = body.get("input") is not None or "prompt" in body or "previous_response_id" in body
        expect(present, "input", "a string or an array of objects")
        expect_content(body.get("input"), "input")
        for index, item in enumerate(self.history(body)):
            if "content" in item and not is_content(item["content"]):
                expect_content(item["content"], f"input[{index}].content")

    def is_stored(self, body: Json) -> bool:
        return bool(body.get("previous_response_id") or body.get("conversation"))

    def demands(self, body: Json) -> Demands:
        choice, last = body.get("tool_choice"), (self.history(body) or [None])[-1]
        return Demands(
            forced_tool=is_forced(field_of(choice, "mode") or choice),
            schema=field_of(field_of(body.get("text"), "format"), "type") == "json_schema",
            prefill=False,
            last_word=field_of(last, "role") == "assistant",
        )

    def effort(self, body: Json) -> str | None:
        effort: str | None = field_of(body.get("reasoning"), "effort")
        return effort

    def is_reply(self, item: Json) -> bool:
        return super().is_reply(item) or str(item.get("type")).endswith(("_call", "reasoning"))

    def marked_efforts(self, history: list[Json]) -> dict[int, str]:
        updates = [(index, one) for index, one in enumerate(history) if "reasoning" in one]
        return {index: effort for index, one in updates if (effort := self.effort(one))}

    def without_marker(self, item: Json) -> list[Json]:
        rest = without(item, "reasoning")
        return [] if rest.keys() <= {"type", "id"} else [rest]

    def add_marker(self, history: list[Json], effort: str) -> None:
        history.append(effort_marker(effort))

    def to_chat(self, body: Json, target: Target) -> Json:
        return to_chat(body, self.history(body), target)

    def from_chat(self, chat: Json, target: Target) -> Json:
        return from_chat(chat, target.model)

    def with_own_reasoning(self, body: Json, target: Target) -> Json:
        if self.is_stored(body) and not target.decrypts(""):
            raise RequestError("the conversation is stored at another provider")
        if not isinstance(body.get("input"), list):
            return body
        return {**body, "input": own_reasoning(body["input"], target)}

    def with_paired_calls(self, body: Json, rule: IdRule) -> Json:
        items = body.get("input")
        if not isinstance(items, list) or self.is_stored(body):
            return body
        return {**body, "input": paired_calls(items, rule)}

    def for_provider(self, body: Json, effort: str | None) -> Json:
        # Cursor asks for usage in chat's way, which this API refuses.
        body = without(body, "stream_options") if wants_usage(body) else dict(body)
        if effort:
            body["reasoning"] = {**(body.get("reasoning") or {}), "effort": effort}
        return body

    def output(self, reply: Json) -> Output | None:
        if not isinstance(reply.get("output"), list):
            return None
        items = objects(reply["output"])
        text = "\n".join(text_of(item.get("content")) for item in items if item.get("type") == "message")
        status = reply.get("status")
        has_more = status in ("queued", "in_progress") or any(map(is_answer, items))
        return Output(text, any("call_id" in item for item in items), status == "incomplete", has_more)

    def keep_alive(self, request: Json, earlier: int) -> bytes:
        # These events give the reply an id of ours, by which the provider could not find a stored one.
        if request.get("store") is not False:
            return super().keep_alive(request, earlier)
        events = ResponseEvents(earlier)
        events.progress({**empty_response(request, request["model"]), "id": _UNSTORED_ID, "tools": []})
        return events.take()

    def as_stream(self, reply: Json, request: Json, kept_alive: int = 0) -> bytes:
        events = ResponseEvents(kept_alive if request.get("store") is False else 0)
        if events.count:
            reply = {**reply, "id": _UNSTORED_ID}
        else:
            events.begin(reply)
        for index, item in enumerate(objects(reply["output"])):
            events.whole_item(index, item)
        events.end(reply)
        return events.take()

    def error_event(self, status: int, error: Json, sent: bytes = b"") -> bytes:
        before = objects([load_object(data_of(event)) for event in split_events(sent)]) or [{}]
        begun, last = before[0].get("response"), before[-1].get("sequence_number")
        failure = {"code": error["error"].get("code") or "server_error", "message": error["error"]["message"]}
        response: Json = {"object": "response", "status": "failed", "error": failure, "output": []}
        response["id"] = begun.get("id") if isinstance(begun, dict) else "resp_failed"
        # OpenAI's SDKs raise on the first of these events, and Codex reads only the second.
        events = [{"type": "error", **failure, **error}, {"type": "response.failed", "response": response}]
        numbers = enumerate(events, last + 1 if isinstance(last, int) else 0)
        return b"".join(named_event({**event, "sequence_number": number}) for number, event in numbers)
