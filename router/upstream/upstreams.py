"""Makes one call to one pool entry, in time, and remembers which entries are at fault."""

import asyncio
import time
from typing import Self

from msgspec.structs import replace

from router.settings.config import Config
from router.settings.pool import Entry
from router.upstream.adapter import Adapter
from router.upstream.errors import UpstreamError, UpstreamTimeout
from router.upstream.passthrough import PassThrough
from router.upstream.reasoning import Issuers
from router.upstream.reply import Reply
from router.upstream.request import Request
from router.upstream.stream import Stream
from router.upstream.translated import Translator

_LONGEST_RETRY_AFTER_SECONDS = 900
_TIMEOUTS_OF_PINGS = 5


class Upstreams:
    """An async context manager for one event loop. Its calls raise only `UpstreamError`."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._translator = Translator(config.routing)
        self._issuers = Issuers()
        self._adapters: dict[tuple[str, str | None], Adapter] = {}
        self._cooling_until: dict[str, float] = {}

    async def __aenter__(self) -> Self:
        self._direct = PassThrough(self._config.routing)
        if any(entry.has_key() and self._adapter(entry).needs_litellm for entry in self._config.models):
            self._translator.start_loading()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._direct.aclose()
        await self._translator.aclose()

    async def count_tokens(self, entry: Entry, request: Request) -> int | None:
        """The provider's own count of a Messages request, which costs nothing."""
        return await self._adapter(entry).count_tokens(request)

    def is_cooling(self, entry: Entry) -> bool:
        return self._cooling_until.get(entry.name, 0.0) > time.monotonic()

    async def call(self, entry: Entry, request: Request, chosen: Entry) -> Reply | Stream:
        """A `Stream` if the request asks for one, once its first content has arrived; otherwise a `Reply`."""
        adapter = self._adapter(entry)
        if adapter.needs_litellm:
            await self._translator.wait_until_loaded()
        try:
            return await self._call_in_time(adapter, request, chosen)
        except UpstreamError as error:
            self._cool_down(error)
            raise

    async def _call_in_time(self, adapter: Adapter, request: Request, chosen: Entry) -> Reply | Stream:
        started, limit = time.monotonic(), self._config.routing.timeout_seconds
        try:
            async with asyncio.timeout(limit):
                reply = await adapter.call(request, chosen)
            if isinstance(reply, Reply):
                return replace(reply, latency_s=time.monotonic() - started)
            # The transport ends a silent stream. One that pings is alive, but may be stuck in a queue.
            async with asyncio.timeout(limit := limit * _TIMEOUTS_OF_PINGS):
                await reply.begin(started, self._cool_down)
            return reply
        except TimeoutError:
            raise UpstreamTimeout(adapter.entry, f"no answer in {limit:g} s") from None

    def _cool_down(self, error: UpstreamError) -> None:
        if not error.blames_entry:
            return
        seconds = self._config.routing.cooldown_seconds
        if error.retry_after is not None:
            seconds = min(error.retry_after, _LONGEST_RETRY_AFTER_SECONDS)
        self._cooling_until[error.entry] = time.monotonic() + seconds

    def _adapter(self, entry: Entry) -> Adapter:
        key = entry.name, entry.reasoning_effort
        adapter = self._adapters.get(key)
        if adapter is None or (adapter.entry is not entry and adapter.entry != entry):
            adapter = self._adapters[key] = Adapter(entry, self._direct, self._translator, self._issuers)
        return adapter
