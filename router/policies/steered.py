"""The user picks the entry for a task, with a word such as `+strong` at either end of a message."""

from agent_session.events import Ask
from router.planning.lineup import Lineup
from router.planning.progress import Moment, PolicyState
from router.policies.moves import moved

_LONGEST_WORD = 80


def split(ask: Ask, lineup: Lineup) -> tuple[str | None, Ask]:
    """The steering word without its plus, and the rest of the request."""
    words = ask.words.strip()
    first, last = words[:_LONGEST_WORD].split()[:1], words[-_LONGEST_WORD:].split()[-1:]
    for word in (*first, *last):
        name = word.rstrip(".,:!")[1:]
        if word.startswith("+") and (name.lower() in ("strong", "best", "cheap") or name in lineup.estimates):
            rest = words.removeprefix(word) if words.startswith(word) else words.removesuffix(word)
            return name, ask._replace(words=rest, starts_task=ask.starts_task and bool(rest.strip()))
    return None, ask


def steer(state: PolicyState, word: str, at: Moment, lineup: Lineup) -> PolicyState:
    """`+strong` sets a floor, and a stall still moves up from it. The other words hold their entry."""
    why, state = f"you asked for +{word}", state._replace(may_move_down=False)
    if word.lower() == "strong":
        entry = lineup.strong
        if lineup.rank(state.entry) >= lineup.rank(entry.name):
            entry = lineup.above(lineup.entry(state.entry)) or lineup.entry(state.entry)
        return moved(state._replace(way="strong_first"), entry.name, "steered", why, at, lineup)
    name = {"best": lineup.best.name, "cheap": lineup.cheap_start.name}.get(word.lower(), word)
    return moved(state._replace(way="steered"), name, "steered", why, at, lineup)
