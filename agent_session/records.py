"""What a source of history gives a session: a request, a log on disk or a hook call."""

from collections.abc import Mapping
from typing import Any, NamedTuple

Place = tuple[int, int]
"""Where a text stands in its source: the number of its item or line, then of the text within that."""


class Passage(NamedTuple):
    """One string of a message: its whole content, or one of its text parts."""

    place: Place
    text: str


class Call(NamedTuple):
    name: str
    arguments: str | Mapping[str, Any]
    """As the source has them: an object, the JSON text of one, or a custom tool's free text."""
    id: str = ""


class Tokens(NamedTuple):
    """`input` leaves out what was read from the cache or written to it."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    cache_write_1h: int = 0
    """The part of `cache_write` that is kept for an hour."""


class ToolsOffered(NamedTuple):
    names: tuple[str, ...]


class UserText(NamedTuple):
    """A message in the user's role. The session finds out how much of it the client wrote."""

    passages: tuple[Passage, ...]


class ClientText(NamedTuple):
    """A system prompt, or a message that its source marks as the client's."""

    passages: tuple[Passage, ...]


class Reply(NamedTuple):
    passages: tuple[Passage, ...] = ()
    calls: tuple[Call, ...] = ()
    model: str | None = None
    usage: Tokens | None = None


class ToolResult(NamedTuple):
    call_id: str
    passages: tuple[Passage, ...]
    failed: bool = False
    """The client has flagged it as an error."""


class Compaction(NamedTuple):
    """The client has replaced the history so far. In a request, the session knows that by its words."""

    summary: str = ""


Record = ToolsOffered | UserText | ClientText | Reply | ToolResult | Compaction
