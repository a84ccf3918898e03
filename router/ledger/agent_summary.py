"""Add up agents' episodes: how often each rung went green, and the spend beside the default entry's."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from router.dialects.usage import Usage
from router.ledger.attempt import Attempt
from router.ledger.episodes import RecordedEpisode
from router.ledger.history import RecordedDecision
from router.ledger.turn import JUDGED_RESULTS
from router.settings.pool import Entry
from router.upstream.cost import cost_of


def summarize_agents(
    episodes: Sequence[RecordedEpisode], decisions: Iterable[RecordedDecision], default: Entry
) -> dict[str, Any]:
    rungs: dict[tuple[int, str], list[RecordedEpisode]] = defaultdict(list)
    for episode in episodes:
        rungs[episode.rung, episode.entry].append(episode)
    spent_usd = default_usd = 0.0
    weakened = set()
    for decision in decisions:
        if decision.episode is None:
            continue
        if decision.weakened:
            weakened.add(decision.episode.rpartition(".")[0])
        for attempt in decision.attempts:
            spent_usd += attempt.cost_usd
            default_usd += cost_of(_usage_without_moves(attempt, bool(decision.moves)), default)
    return {
        **_tally(episodes),
        "tasks": len({episode.task for episode in episodes}),
        "tasks_with_weakened_tests": len(weakened),
        "rungs": [
            {"rung": rung, "entry": entry, **_tally(rungs[rung, entry])} for rung, entry in sorted(rungs)
        ],
        "cost_usd": spent_usd,
        "default_entry": default.name,
        "estimated_default_usd": default_usd if default.prices else None,
    }


def _tally(episodes: Sequence[RecordedEpisode]) -> dict[str, Any]:
    results = Counter(episode.result for episode in episodes)
    ended = sum(results[result] for result in JUDGED_RESULTS)
    return {
        "count": len(episodes),
        "green": results["green"],
        "stalled": ended - results["green"],
        "handed_down": results["handed_down"],
        "open": results[None],
        "green_share": results["green"] / ended if ended else None,
        "cost_usd": sum(episode.cost_usd for episode in episodes),
    }


def _usage_without_moves(attempt: Attempt, moved: bool) -> Usage:
    """One entry alone would have kept its prompt cache where the ladder lost it."""
    if moved:
        return Usage(attempt.input_tokens, attempt.output_tokens, cached_tokens=attempt.input_tokens)
    return Usage(
        attempt.input_tokens,
        attempt.output_tokens,
        cached_tokens=attempt.cached_tokens,
        cache_write_tokens=attempt.cache_write_tokens,
    )
