"""Add up agents' episodes: how often each rung went green, and the spend beside the baseline's."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from router.ledger.baseline import Baseline
from router.ledger.episodes import RecordedEpisode
from router.ledger.history import RecordedDecision
from router.ledger.turn import JUDGED_RESULTS
from router.settings.pool import Entry


def summarize_agents(
    episodes: Sequence[RecordedEpisode], decisions: Iterable[RecordedDecision], default: Entry
) -> dict[str, Any]:
    rungs: dict[tuple[int, str], list[RecordedEpisode]] = defaultdict(list)
    for episode in episodes:
        rungs[episode.rung, episode.entry].append(episode)
    spent_usd = default_usd = 0.0
    weakened, baseline = set(), Baseline(default)
    for decision in decisions:
        if decision.episode is None:
            continue
        if decision.weakened:
            weakened.add(decision.task)
        spent_usd += sum(attempt.cost_usd for attempt in decision.attempts)
        default_usd += baseline.cost_usd(decision)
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
