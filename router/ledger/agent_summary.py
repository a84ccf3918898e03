"""Add up agents' episodes: how often each rung went green, and the spend beside the baseline's."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from router.ledger.episodes import RecordedEpisode
from router.ledger.history import RecordedDecision
from router.ledger.task_report import JUDGED_RESULTS
from router.settings.pool import Entry


class AgentSummary:
    def __init__(self, baseline: Entry) -> None:
        self._baseline = baseline
        self._spent_usd = self._baseline_usd = 0.0
        self._weakened_tasks: set[str | None] = set()

    def add(self, decision: RecordedDecision, spent_usd: float, baseline_usd: float) -> None:
        if decision.episode is not None:
            self._spent_usd += spent_usd
            self._baseline_usd += baseline_usd
            if decision.weakened:
                self._weakened_tasks.add(decision.task)

    def to_json(self, episodes: Sequence[RecordedEpisode]) -> dict[str, Any]:
        rungs: dict[tuple[int, str], list[RecordedEpisode]] = defaultdict(list)
        for episode in episodes:
            rungs[episode.rung, episode.entry].append(episode)
        return {
            **_tally(episodes),
            "tasks": len({episode.task for episode in episodes}),
            "tasks_with_weakened_tests": len(self._weakened_tasks),
            "rungs": [
                {"rung": rung, "entry": entry, **_tally(rungs[rung, entry])} for rung, entry in sorted(rungs)
            ],
            "cost_usd": self._spent_usd,
            "default_entry": self._baseline.name,
            "estimated_default_usd": self._baseline_usd if self._baseline.prices else None,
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
