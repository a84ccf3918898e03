"""The parts that a pool's entries have in an agent's task, in plain words."""

from router.planning.lineup import Lineup
from router.settings.pool import Entry


def model_words(entry: Entry) -> str:
    model, effort = entry.model.rpartition("/")[2], entry.reasoning_effort
    details = ", ".join(filter(None, (model * (model != entry.name), effort and f"{effort} effort")))
    return f"{entry.name} ({details})" if details else entry.name


def agent_start(lineup: Lineup) -> str:
    start = f"An agent's task starts on {model_words(lineup.strong)}"
    if lineup.cheap_start == lineup.strong:
        return f"{start}."
    return f"{start}, or on {model_words(lineup.cheap_start)} if you ask it to make your tests pass."


def entries_in_use(lineup: Lineup) -> list[Entry]:
    """Those that `auto` can give an agent's task to."""
    return [lineup.cheap_start, *filter(None, [lineup.worker]), lineup.strong, *_above_strong(lineup)]


def parts_of(entry: Entry, lineup: Lineup) -> list[str]:
    parts = {
        "starts a task": entry == lineup.strong,
        "starts if your tests define the task": entry == lineup.cheap_start != lineup.strong,
        "carries on after the first edit": entry == lineup.worker,
        "takes over after a stall": entry in _above_strong(lineup)
        or (entry == lineup.strong and entry != (lineup.worker or lineup.cheap_start)),
        "answers side requests": entry == lineup.cheapest,
    }
    return [part for part, has_it in parts.items() if has_it]


def _above_strong(lineup: Lineup) -> list[Entry]:
    return [rung for rung in lineup.rungs if lineup.rank(rung.name) > lineup.rank(lineup.strong.name)]
