"""Settles the effort of a request: the one at its top, and the markers that change it along the history.

A provider's cache is lost when the effort at the top changes, and kept when a marker is added at the end.
"""

from typing import NamedTuple

from router.dialects.dialect import Dialect
from router.dialects.encoding import Json
from router.settings.efforts import can_mark, effort_sent, nearest_effort
from router.settings.pool import Entry
from router.upstream.request import Efforts, Request


class Settled(NamedTuple):
    body: Json
    """Still in the client's dialect."""
    top: str | None
    """The effort that replaces the client's at the top of the request."""
    needs_beta: bool = False
    """It holds a marker that the client has not sent in this form."""


def settle_efforts(request: Request, entry: Entry, may_mark: bool, translated: bool) -> Settled:
    """An entry's effort overrides the client's. Where it has none, the client's markers hold."""
    dialect, history, own = request.dialect, request.history, effort_sent(entry)
    if own is None and may_mark and not translated:
        return Settled(request.body, None)
    marked = dialect.marked_efforts(history)
    if not marked and all(effort == entry.reasoning_effort for _, effort in request.efforts):
        return Settled(request.body, own)
    if own is None:
        changes = tuple((index, nearest_effort(entry, effort)) for index, effort in marked.items())
        top, last = None, changes[-1][1] if changes else None
        efforts = {dialect.effort(request.body) or last, *(effort for _, effort in changes)}
    else:
        (_, top), *later = _ending_in(own, request.efforts, entry, len(history))
        changes, last = tuple(later), own
        efforts = {top, *(effort for _, effort in changes)}
    if not (changes and may_mark and can_mark(entry, efforts)):
        changes, top = (), last
    if not (marked or changes):
        return Settled(request.body, top)
    items = _rewritten(dialect, history, marked, changes, top)
    return Settled({**request.body, dialect.history_key: items}, top, bool(changes))


def _ending_in(own: str, efforts: Efforts, entry: Entry, length: int) -> Efforts:
    """A fallback to the same model at another effort is one more change."""
    known = tuple((index, nearest_effort(entry, effort)) for index, effort in efforts if index <= length)
    return known if known and known[-1][1] == own else (*known, (length, own))


def _rewritten(
    dialect: Dialect, history: list[Json], marked: dict[int, str], changes: Efforts, effort: str | None
) -> list[Json]:
    """Each change goes just before the first reply at or after its index, so it is there on every turn."""
    replies = {_next_reply(dialect, history, index): new for index, new in changes}
    items: list[Json] = []
    start = 0
    for index in sorted({*marked, *replies}):
        items += history[start:index]
        start = index
        if replies.get(index, effort) != effort:
            effort = replies[index]
            dialect.add_marker(items, effort)
        if index in marked:
            items += dialect.without_marker(history[index])
            start += 1
    return items + history[start:]


def _next_reply(dialect: Dialect, history: list[Json], start: int) -> int:
    later = (index for index in range(start, len(history)) if dialect.is_reply(history[index]))
    return next(later, len(history))
