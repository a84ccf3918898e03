"""A scriptable loopback provider. It speaks OpenAI's two APIs and Anthropic's, and can misbehave."""

import asyncio
import re
import socket
import threading
import time
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.upstream_wire import AnthropicMessages, OpenAIChat, OpenAIResponses

PROTOCOLS = {
    "/v1/chat/completions": OpenAIChat,
    "/v1/responses": OpenAIResponses,
    "/v1/messages": AnthropicMessages,
    "/v1/messages/count_tokens": AnthropicMessages,  # script a `Raw` for it
    "/v1/models/{call}": None,  # Gemini's, which needs a `Raw` too
}
_CONTENT = re.compile(rb'"(content|text|delta|name)":"[^"]')


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict | str  # a string makes a custom tool call in the Responses API
    id: str | None = None


@dataclass(frozen=True)
class Say:
    """A model's answer, in whichever protocol was asked for."""

    text: str = ""
    tool_calls: Sequence[ToolCall] = ()
    reasoning: str | None = None
    signature: str = "signed-by-the-provider"
    input_tokens: int = 11
    output_tokens: int = 7
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    hour_write_tokens: int = 0  # those of them that are kept for an hour, in Anthropic's protocol only
    blocks: Sequence[dict] = ()  # further content, in Anthropic's protocol only
    cut_short: bool = False
    delay: float = 0
    chunk_delay: float = 0
    gate: threading.Event | None = None  # holds back what follows a stream's first content until it is set
    break_after: int | None = None  # the number of events that a stream sends before its `ending`
    ending: str = "drop"  # "drop" the connection, "close" it in good order, send an "error", or "hang"
    ending_gate: threading.Event | None = None  # holds back the `ending` until it is set


@dataclass(frozen=True)
class Fail:
    status: int
    message: str = "The provider failed."
    retry_after: float | str | None = None
    param: str | None = None
    code: str | None = None


@dataclass(frozen=True)
class Hang:
    """Accept the request and never answer."""


@dataclass(frozen=True)
class Raw:
    """Exactly these bytes; a list is sent as separate writes."""

    content: bytes | Sequence[bytes]
    status: int = 200
    content_type: str = "application/json"
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Received:
    path: str
    headers: Mapping[str, str]
    body: dict
    client_port: int
    disconnected: threading.Event = field(default_factory=threading.Event)

    @property
    def model(self):
        return self.body.get("model")

    @property
    def text(self):
        """Every text of the prompt, in order."""
        keys = ("system", "instructions", "messages", "input")
        return "\n".join(_texts([self.body.get(key) for key in keys]))


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        yield from _texts([value.get(key) for key in ("content", "text", "output")])


def refused_api_base():
    """The address of a loopback port that was free a moment ago."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}/v1"


class FakeProvider:
    def __init__(self, *, responses=True):
        self._paths = [path for path in PROTOCOLS if responses or path != "/v1/responses"]
        self.reset()

    def reset(self):
        self.requests = []
        self.default = Say("ok")
        self._scripts = defaultdict(deque)

    def script(self, *actions, model=None):
        """Queue actions, or functions from a request to an action, for one model or for any."""
        self._scripts[model].extend(actions)

    def entry(self, name, model=None, **fields):
        """A `[[models]]` row that points here."""
        row = {"name": name, "model": model or f"openai/{name}", "api_base": self.api_base}
        return {**row, "input_price": 1.0, "output_price": 2.0, **fields}

    def wait_for_requests(self, count, timeout=60):
        deadline = time.monotonic() + timeout
        while len(self.requests) < count:
            assert time.monotonic() < deadline, f"got {len(self.requests)} requests, not {count}"
            time.sleep(0.01)
        return self.requests

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *exception):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=2**28)
        app.add_routes([web.post(path, self._handle) for path in self._paths])
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.05, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start()
        self.api_base = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    def _next_action(self, received):
        queue = self._scripts[received.model] or self._scripts[None]
        action = queue.popleft() if queue else self.default
        return action(received) if callable(action) else action

    async def _handle(self, request):
        client_port = request.transport.get_extra_info("peername")[1]
        received = Received(request.path, request.headers, await request.json(), client_port)
        self.requests.append(received)
        try:
            return await _perform(self._next_action(received), request, received.body)
        except (asyncio.CancelledError, ConnectionError):
            received.disconnected.set()
            raise asyncio.CancelledError from None


async def _perform(action, request, body):
    protocol = PROTOCOLS.get(request.path)
    if isinstance(action, Hang):
        await asyncio.Event().wait()
    if isinstance(action, Raw):
        return await _send_raw(action, request)
    if isinstance(action, Fail):
        error = protocol.error(action.status, action.message, param=action.param, code=action.code)
        headers = {} if action.retry_after is None else {"Retry-After": str(action.retry_after)}
        return web.json_response(error, status=action.status, headers=headers)
    await asyncio.sleep(action.delay)
    if body.get("stream"):
        return await _send_stream(action, request, protocol.events(action, body))
    await _wait_for(action.gate)
    if action.break_after is not None:
        return await _send_stream(action, request, [b'{"id":'])
    return web.json_response(protocol.whole(action, body), headers={"x-request-id": "req_1"})


async def _wait_for(gate):
    while gate is not None and not gate.is_set():
        await asyncio.sleep(0.01)


async def _send_raw(raw, request):
    headers = {"Content-Type": raw.content_type, **raw.headers}
    if isinstance(raw.content, bytes):
        return web.Response(body=raw.content, status=raw.status, headers=headers)
    response = web.StreamResponse(status=raw.status, headers=headers)
    await response.prepare(request)
    for piece in raw.content:
        await response.write(piece)
        await asyncio.sleep(0.002)
    return response


async def _send_stream(say, request, events):
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "x-request-id": "req_1"})
    await response.prepare(request)
    for event in events[: say.break_after]:
        await response.write(event)
        if _CONTENT.search(event):
            await _wait_for(say.gate)
        await asyncio.sleep(say.chunk_delay)
    await _wait_for(say.ending_gate)
    if say.break_after is None or say.ending == "close":
        return response
    if say.ending == "error":
        await response.write(PROTOCOLS[request.path].stream_error("The provider broke down."))
    elif say.ending == "hang":
        await asyncio.Event().wait()
    else:
        # A client discards what it has not yet read when the connection drops.
        await asyncio.sleep(0.1 if say.ending_gate else 0.3)
        request.transport.close()
    return response
