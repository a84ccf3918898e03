"""A loopback stand-in for a model, in OpenAI's chat protocol and Anthropic's. It repeats a request's tag."""

import asyncio
import re
import sys
from collections.abc import Iterator
from typing import Any

import msgspec
import uvloop
from aiohttp import web

_TAG = re.compile(rb"answer-(\d+)-in-(\d+)-with-(\d+)")
_STREAMED = re.compile(rb'"stream": ?true')
# Like a real model, it leaves time between chunks, so that a gateway gets them one by one.
_CHUNK_SECONDS = 0.01
_USAGE = {"prompt_tokens": 8000, "completion_tokens": 500, "total_tokens": 8500}
_CHAT = {"id": "chatcmpl-1", "created": 1, "model": "model"}
_MESSAGE = {"id": "msg_1", "type": "message", "role": "assistant", "model": "model"}
_MESSAGE_USAGE = {"input_tokens": 8000, "output_tokens": 500}


def _chat_reply(text: str) -> dict[str, Any]:
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return {**_CHAT, "object": "chat.completion", "choices": [choice], "usage": _USAGE}


def _chat_events(texts: list[str]) -> Iterator[bytes]:
    def event(choices: list[dict[str, Any]], usage: dict[str, int] | None = None) -> bytes:
        chunk = {**_CHAT, "object": "chat.completion.chunk", "choices": choices, "usage": usage}
        return b"data: %b\n\n" % msgspec.json.encode(chunk)

    for text in texts:
        yield event([{"index": 0, "delta": {"content": text}, "finish_reason": None}])
    yield (
        event([{"index": 0, "delta": {}, "finish_reason": "stop"}]) + event([], _USAGE) + b"data: [DONE]\n\n"
    )


def _anthropic_reply(text: str) -> dict[str, Any]:
    content = [{"type": "text", "text": text}]
    return {**_MESSAGE, "content": content, "stop_reason": "end_turn", "usage": _MESSAGE_USAGE}


def _anthropic_events(texts: list[str]) -> Iterator[bytes]:
    def event(kind: str, **fields: Any) -> bytes:
        return b"event: %b\ndata: %b\n\n" % (kind.encode(), msgspec.json.encode({"type": kind, **fields}))

    yield event("message_start", message={**_MESSAGE, "content": [], "usage": _MESSAGE_USAGE})
    yield event("content_block_start", index=0, content_block={"type": "text", "text": ""})
    for text in texts:
        yield event("content_block_delta", index=0, delta={"type": "text_delta", "text": text})
    yield event("content_block_stop", index=0)
    yield event("message_delta", delta={"stop_reason": "end_turn"}, usage=_MESSAGE_USAGE) + event(
        "message_stop"
    )


class _Model:
    def __init__(self) -> None:
        self._barriers: dict[int, asyncio.Barrier] = {}

    async def answer(self, request: web.Request) -> web.StreamResponse:
        body = await request.read()
        tag = _TAG.search(body)
        if tag is None:
            raise web.HTTPBadRequest(text="the request has no tag")
        text, chunks, together = f"<{int(tag[1])}>", int(tag[2]), int(tag[3])
        chat = request.path.endswith("/chat/completions")
        if not _STREAMED.search(body):
            reply = (_chat_reply if chat else _anthropic_reply)(text + " word" * 400)
            return web.Response(body=msgspec.json.encode(reply), content_type="application/json")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for number, event in enumerate((_chat_events if chat else _anthropic_events)([text] * chunks)):
            await response.write(event)
            if number == 0:
                await self._barriers.setdefault(together, asyncio.Barrier(together)).wait()
            await asyncio.sleep(_CHUNK_SECONDS)
        return response


def main() -> None:
    app = web.Application()
    app.router.add_post("/{path:.*}", _Model().answer)
    port = int(sys.argv[1])
    web.run_app(app, host="127.0.0.1", port=port, backlog=2048, access_log=None, loop=uvloop.new_event_loop())


if __name__ == "__main__":
    main()
