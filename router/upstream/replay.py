"""A finished reply as a stream, for clients that asked for one."""

from router.upstream.encoding import Json, objects, without
from router.upstream.reply import Reply
from router.upstream.request import Request
from router.upstream.response_events import ResponseEvents
from router.upstream.sse import DONE, chat_event


def as_stream(reply: Reply, request: Request) -> bytes:
    """The whole event stream. `request` is the client's own, which says whether it wants usage."""
    if reply.api == "chat":
        return _chat_stream(reply.body, request.wants_usage)
    events = ResponseEvents()
    events.begin(reply.body)
    for index, item in enumerate(objects(reply.body["output"])):
        events.whole_item(index, item)
    events.end(reply.body)
    return events.take()


def as_delta(message: Json) -> Json:
    """A whole chat message as the one delta that builds it."""
    delta = {"role": "assistant", **message}
    if calls := objects(message.get("tool_calls")):
        delta["tool_calls"] = [{**call, "index": index} for index, call in enumerate(calls)]
    return delta


def _chat_stream(body: Json, with_usage: bool) -> bytes:
    base = {**without(body, "usage"), "object": "chat.completion.chunk"}
    chunks = []
    for index, choice in enumerate(body["choices"]):
        opening = {**without(choice, "message"), "index": index, "delta": as_delta(choice["message"])}
        closing: Json = {"index": index, "delta": {}, "finish_reason": choice.get("finish_reason") or "stop"}
        chunks += [{**base, "choices": [{**opening, "finish_reason": None}]}, {**base, "choices": [closing]}]
    if with_usage and body.get("usage"):
        chunks.append({**base, "choices": [], "usage": body["usage"]})
    return b"".join(map(chat_event, chunks)) + DONE
