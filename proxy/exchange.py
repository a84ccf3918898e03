"""One request and its response, with what the log and the metrics will say about them."""

import asyncio
import time
from collections.abc import Coroutine, Mapping
from typing import Any

from starlette.types import Message, Receive, Scope, Send

from plumbing.terminal import printable
from proxy.errors import ClientLeftError, HttpError
from router.dialects.encoding import dumps
from router.dialects.registry import DIALECTS
from router.ledger.attempt import Attempt
from router.planning.decision import Decision

_STREAM_HEADERS = {
    "content-type": "text/event-stream; charset=utf-8",
    "cache-control": "no-cache",
    "x-accel-buffering": "no",  # nginx would otherwise hold the events back
}


def header_text(text: str) -> str:
    """Words that may quote a user's file, as one short line."""
    return printable(text[:300]).strip()


class Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.started_at = time.monotonic()
        self.method: str = scope["method"]
        self.path: str = scope["path"]
        self.headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        if "anthropic-beta" in self.headers:  # some SDKs send a line for each
            betas = (value for name, value in scope["headers"] if name == b"anthropic-beta")
            self.headers["anthropic-beta"] = b",".join(betas).decode("latin-1")
        self.receive = receive
        self._send = send
        self._streaming = False
        self._answered = False

        self.response_headers: dict[str, str] = {}
        """Ours, which go out with an answer and with an error alike."""
        self.status: int | None = None
        self.decision: Decision | None = None
        self.entry: str | None = None
        self.verdict: str | None = None
        self.attempts: list[Attempt] = []
        self.error: str | None = None

    def name_answer(self, entry: str, verdict: str) -> None:
        self.entry = self.response_headers["x-specroute-model"] = entry
        self.verdict = self.response_headers["x-specroute-verdict"] = verdict

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
        elif not message.get("more_body"):
            self._answered = True
        await self._send(message)

    async def respond(self, status: int, content: bytes, headers: Mapping[str, str]) -> None:
        framing = {"content-type": "application/json", "content-length": str(len(content))}
        await self._start(status, {**headers, **framing})
        await self.finish(content)

    async def start_stream(self, headers: Mapping[str, str]) -> None:
        self._streaming = True
        await self._start(200, {**headers, **_STREAM_HEADERS})

    async def write(self, events: bytes) -> None:
        await self._send({"type": "http.response.body", "body": events, "more_body": True})

    async def finish(self, content: bytes = b"") -> None:
        if not self._answered:
            await self.send({"type": "http.response.body", "body": content})

    async def fail(self, error: HttpError) -> None:
        """Answer with the error, as a last event when it is too late for a status."""
        self.error = error.code
        dialect = next((one for one in DIALECTS.values() if self.path.startswith(f"/v1{one.path}")), None)
        if self.status is None:
            body = dialect.error_body(error.status, error.body) if dialect else error.body
            await self.respond(error.status, dumps(body), error.headers)
        elif dialect and self._streaming:
            await self.finish(dialect.error_event(error.status, error.body))

    async def while_connected(self, work: Coroutine[Any, Any, None]) -> None:
        """Run `work`, and cancel it as soon as the client leaves. The body must have been read."""
        task = asyncio.current_task()
        assert task is not None
        client_left = False

        async def watch() -> None:
            nonlocal client_left
            await self.receive()
            if not self._answered:
                client_left = True
                task.cancel()

        watcher = asyncio.create_task(watch())
        try:
            await work
        except asyncio.CancelledError:
            if client_left and task.uncancel() == 0:
                raise ClientLeftError from None
            raise
        finally:
            if not self._answered:  # else the server ends its wait, which costs less than an exception
                watcher.cancel()

    async def _start(self, status: int, headers: dict[str, str]) -> None:
        pairs = (headers | self.response_headers).items()
        encoded = [(name.encode(), value.encode("ascii", "backslashreplace")) for name, value in pairs]
        await self.send({"type": "http.response.start", "status": status, "headers": encoded})
