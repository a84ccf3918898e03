"""A streamed reply, in the client's own API."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from router.dialects.bridge import Bridge
from router.dialects.encoding import Json
from router.dialects.errors import ReplyError
from router.dialects.sse import EventAligner
from router.dialects.usage import Usage
from router.dialects.watcher import Watcher
from router.settings.pool import Entry
from router.upstream.cost import cost_of
from router.upstream.errors import BrokenReply, UpstreamError, reported_error
from router.upstream.request import CHARACTERS_PER_TOKEN, Request
from router.upstream.transport import MAX_REPLY_BYTES, EventSource

_WAIT_FOR_CLOSE_SECONDS = 1
# An overload follows the opening event within moments. A model that thinks unseen may take minutes, and a
# client that hears nothing for that long gives up.
_LONGEST_HOLD_SECONDS = 30


class Stream:
    """Yields whole events. A fault never raises: it ends the stream with an error event and sets `error`.

    The caller must `aclose` it, which also ends the upstream call.
    """

    def __init__(
        self,
        entry: Entry,
        request: Request,
        source: EventSource,
        watcher: Watcher,
        bridges: Sequence[Bridge],
    ) -> None:
        self.entry = entry
        self.api = request.reply_api
        self.headers = source.headers
        self.error: UpstreamError | None = None
        self.latency_s = 0.0
        self._request = request
        self._source = source
        self._watcher = watcher
        self._bridges = bridges
        self._aligner = EventAligner()
        self._first = self._last = b""
        self._reading: asyncio.Future[bytes] | None = None
        self._closed = False
        self._started = time.monotonic()
        self._on_error: Callable[[UpstreamError], None] | None = None

    @property
    def finished(self) -> bool:
        """Whether the bytes last yielded were the last ones, be they a clean finish or an error."""
        return self.error is not None or (self._watcher.ended and self._watcher.failure is None)

    @property
    def translated_message(self) -> Json | None:
        """The whole reply, once a stream that is translated for a Messages client has come to a clean end."""
        is_whole = self.api == "messages" and self.finished and not self.error
        return self._bridges[-1].builder.reply if is_whole and self._bridges else None

    @property
    def usage(self) -> Usage | None:
        return self._watcher.usage

    @property
    def billed_usage(self) -> Usage:
        """What the provider has not reported is estimated, so that budgets hold."""
        if self.usage is not None and self._watcher.ended and self._watcher.failure is None:
            return self.usage
        usage = self.usage or Usage(self._request.estimated_tokens())
        written = math.ceil(self._watcher.output_size / CHARACTERS_PER_TOKEN)
        return replace(usage, output_tokens=max(usage.output_tokens, written))

    @property
    def cost_usd(self) -> float:
        return cost_of(self.billed_usage, self.entry)

    async def begin(self, started: float, on_error: Callable[[UpstreamError], None]) -> None:
        """Wait for the first content, and raise if the stream fails while another entry can take over."""
        self._started, self._on_error = started, on_error
        try:
            while b"data:" not in self._first and not self._watcher.ended:
                self._first = self._pass_on(await self._source.read())
            await self._hold_the_opening()
            if self._watcher.failure is not None and not (self._has_content and b"data:" in self._first):
                failure = reported_error(self.entry, self._watcher.failure)
                # Codex knows a full context only by an event, so what no entry can mend stays in the stream.
                if failure.gives_way or b"data:" not in self._first:
                    raise failure
        except BaseException as error:
            await self.aclose()
            if isinstance(error, Exception):
                explained = self._explain(error)
                # A stream that breaks has been taken, and is billed, even before it reports any usage.
                explained.usage = self.billed_usage if isinstance(explained, BrokenReply) else self.usage
                raise explained from None
            raise

    @property
    def _has_content(self) -> bool:
        return self._watcher.answered or self._watcher.output_size > 0

    async def _hold_the_opening(self) -> None:
        until, held, size = time.monotonic() + _LONGEST_HOLD_SECONDS, [self._first], 0
        while not (self._has_content or self._watcher.ended) and size < MAX_REPLY_BYTES:
            # A read that is cancelled would end the stream, so one that outlasts the wait is kept.
            self._reading = asyncio.ensure_future(self._source.read())
            await asyncio.wait([self._reading], timeout=until - time.monotonic())
            if not self._reading.done():
                break
            reading, self._reading = self._reading, None
            held.append(self._pass_on(reading.result()))
            size += len(held[-1])
        self._first = b"".join(held)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        read, watcher = self._source.read, self._watcher
        try:
            yield self._first
            while not watcher.ended:
                chunk, self._reading = await (self._reading or read()), None
                if events := self._pass_on(chunk):
                    self._last = events if b"data:" in events else self._last
                    yield events
            if watcher.failure is not None:
                self.error = reported_error(self.entry, watcher.failure)
        except Exception as error:
            self.error = self._explain(error)
        if self.error is None:
            await self._let_the_connection_return()
        await self.aclose()
        if self.error is not None:
            yield self._report(self.error)

    async def aclose(self) -> None:
        if not self._closed:
            self._closed = True
            self.latency_s = time.monotonic() - self._started
            if self._reading is not None:
                self._reading.cancel()
                await asyncio.gather(self._reading, return_exceptions=True)
            await self._source.close()

    def _pass_on(self, chunk: bytes) -> bytes:
        if chunk.endswith(b"\n\n") and not self._aligner.pending:
            events = self._watcher.feed(chunk)
        elif chunk:
            events = self._watcher.feed(self._aligner.feed(chunk))
            if len(self._aligner.pending) > MAX_REPLY_BYTES:
                raise BrokenReply(self.entry, f"an event is larger than {MAX_REPLY_BYTES >> 20} MiB")
        else:
            events = self._last_events()
        for bridge in self._bridges:
            events = bridge.translate(events, self.finished, self.usage)
        return events

    def _last_events(self) -> bytes:
        events = self._watcher.feed(self._aligner.flush())
        if self._watcher.ended:
            return events
        end = self._watcher.missing_end()
        if end is None:
            raise BrokenReply(self.entry, "the stream ended before the answer was finished")
        return events + self._watcher.feed(end)

    def _explain(self, error: Exception) -> UpstreamError:
        if isinstance(error, ReplyError):
            return BrokenReply(self.entry, str(error))
        return error if isinstance(error, UpstreamError) else self._source.explain(error)

    def _report(self, error: UpstreamError) -> bytes:
        if self._on_error is not None:
            self._on_error(error)
        return self._request.reply_dialect.error_event(
            error.status, error.to_json(), self._first + self._last
        )

    async def _let_the_connection_return(self) -> None:
        # A connection goes back to the pool only once its body has been read to the end.
        with suppress(Exception):
            async with asyncio.timeout(_WAIT_FOR_CLOSE_SECONDS):
                while await self._source.read():
                    pass
