"""What the two ways of calling a provider, pass-through and litellm, hand back."""

from collections.abc import Awaitable, Callable, Mapping

from msgspec import Struct

from router.settings.pool import Entry
from router.upstream.errors import BrokenReply, UpstreamError

MAX_REPLY_BYTES = 64 * 1024 * 1024


class WholeBody(Struct, frozen=True):
    content: bytes
    headers: Mapping[str, str]


class EventSource(Struct, frozen=True):
    read: Callable[[], Awaitable[bytes]]
    """The next bytes of the event stream, or none at its end."""
    close: Callable[[], Awaitable[None]]
    explain: Callable[[Exception], UpstreamError]
    """Names the fault behind an exception from `read`."""
    headers: Mapping[str, str]


def finished_source(entry: Entry, events: bytes, headers: Mapping[str, str]) -> EventSource:
    """A source for events that are all at hand."""
    unread = [events]

    async def read() -> bytes:
        return unread.pop() if unread else b""

    async def close() -> None:
        unread.clear()

    return EventSource(read, close, lambda error: BrokenReply(entry, str(error)), headers)
