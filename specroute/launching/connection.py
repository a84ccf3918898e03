"""What a client must know of its proxy."""

from typing import NamedTuple

from router.planning.pool_words import agent_start, entries_in_use
from router.service import Router
from router.settings.pool import AUTO, AUTO_BEST, AUTO_CHEAP

KEY_VARIABLE = "SPECROUTE_CLIENT_KEY"

_USUAL_WINDOW = 128_000


class Pool(NamedTuple):
    windows: dict[str, int]
    """The context window of each name that the client can ask for, the policies first."""
    window: int
    """The smallest among the entries that a task can move to, so that its history fits every move."""
    start: str
    """Where a task starts, in words."""
    takes_images: bool
    is_openai: bool
    """Whether every entry can use the tools that OpenAI hosts."""


class Connection(NamedTuple):
    address: str
    """With no path."""
    key: str
    pool: Pool


def describe_pool(router: Router) -> Pool:
    lineup, entries = router.lineup(), router.offered()
    windows = {entry.name: entry.max_input_tokens or _USUAL_WINDOW for entry in entries}
    window = min(windows[entry.name] for entry in entries_in_use(lineup))
    policies = {AUTO: window, AUTO_CHEAP: windows[lineup.cheapest.name], AUTO_BEST: windows[lineup.best.name]}
    return Pool(
        policies | windows,
        window,
        agent_start(lineup),
        any(entry.takes_images for entry in entries),
        all(entry.provider == "openai" and entry.api_base is None for entry in entries),
    )
