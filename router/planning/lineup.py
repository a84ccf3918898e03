"""Give the entries of a pool their parts in an agent's task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from router.planning.learning import NO_LESSONS, Lessons, with_episodes
from router.planning.task_figures import Estimate, effort_of, estimate, reading_usd, usual_task_usd
from router.settings.config import RoutingSettings
from router.settings.efforts import LEVELS, keeps_cache
from router.settings.pool import Entry

# However dear the others are, no task starts on an entry with under this share of the best chance.
_STARTER_LEAST_SHARE = 0.5
# A worker must pass nearly two tasks in three by itself, and not many fewer than the entry that it relieves.
_WORKER_LEAST_CHANCE, _WORKER_MOST_GAP = 0.64, 0.1
# A smaller saving is lost in the doubt about the figures.
_WORKER_MOST_COST = 0.6
# In NVIDIA Switchyard's runs, handing down at the first edit saved 80% of the difference in cost.
WORKER_SHARE = 0.8
_SIDE_REQUEST_TOKENS = 2000

_Strength = tuple[float, float, int, bool, int]


@dataclass(frozen=True, eq=False)
class Lineup:
    rungs: tuple[Entry, ...]
    """From the weakest to the strongest. An entry that a stronger one beats on cost too is left out."""
    strong: Entry
    """Starts an ordinary task."""
    worker: Entry | None
    """A cheaper entry that published runs show can carry on an ordinary task."""
    cheap_start: Entry
    """Starts a task that the user's own tests define."""
    cheapest: Entry
    estimates: Mapping[str, Estimate]
    ordered: tuple[Entry, ...]
    """Every entry, from the weakest to the strongest."""

    @property
    def best(self) -> Entry:
        return self.rungs[-1]

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {entry.name: rank for rank, entry in enumerate(self.ordered)}

    def rank(self, name: str) -> int:
        """Higher is stronger. An entry that is not in the lineup ranks below all that are."""
        return self._ranks.get(name, -1)

    @cached_property
    def rung_names(self) -> tuple[str, ...]:
        return tuple(rung.name for rung in self.rungs)

    @cached_property
    def _rung_numbers(self) -> dict[str, int]:
        return {
            name: sum(self.rank(rung) <= rank for rung in self.rung_names)
            for name, rank in self._ranks.items()
        }

    def rung(self, name: str) -> int:
        """The highest rung that the entry reaches, from 1."""
        return self._rung_numbers.get(name) or 1

    def entry(self, name: str) -> Entry:
        return self.ordered[self._ranks[name]]

    def above(self, entry: Entry) -> Entry | None:
        """Where a stall moves. Each move loses a cache and some context, so none stops short of `strong`."""
        rank = self.rank(entry.name)
        if rank < self.rank(self.strong.name):
            return self.strong
        return next((rung for rung in self.rungs if self.rank(rung.name) > rank), None)

    def climb(self, name: str) -> tuple[str, ...]:
        """The entry, and those that its stalls lead to."""
        above = self.above(self.entry(name))
        return (name, *self.climb(above.name)) if above else (name,)

    def keeps_cache(self, source: str, target: str) -> bool:
        return source in self._ranks and keeps_cache(self.entry(source), self.entry(target))

    def move_usd(self, source: str, target: str, context_tokens: int) -> float:
        """What it costs to write the context to the target's cache, over reading it from there."""
        if self.keeps_cache(source, target):
            return 0.0
        entry = self.entry(target)
        return reading_usd(entry, context_tokens, warm=False) - reading_usd(entry, context_tokens, warm=True)

    def hand_down_pays(self, context_tokens: int) -> bool:
        """Whether the saving outweighs the move down, and the move back if the worker stalls."""
        if self.worker is None:
            return False
        strong, worker = self.strong.name, self.worker.name
        saving = WORKER_SHARE * (self.estimates[strong].cost_usd - self.estimates[worker].cost_usd)
        stalls = 1 - (self.estimates[worker].chance or 0.0)
        down, back = (
            self.move_usd(strong, worker, context_tokens),
            self.move_usd(worker, strong, context_tokens),
        )
        return saving > down + stalls * back


def line_up(
    entries: Sequence[Entry],
    routing: RoutingSettings,
    learnt: Lessons = NO_LESSONS,
    published: Mapping[str, Estimate] | None = None,
) -> Lineup:
    """`entries` are those that may serve, in the pool's order. `published` replaces the shipped figures.

    What was learnt can change who starts and who carries on, but never which entry is the stronger.
    """
    published = published or {entry.name: estimate(entry) for entry in entries}
    estimates = {
        entry.name: with_episodes(published[entry.name], learnt.get(entry.name)) for entry in entries
    }
    strengths = _strengths(entries, published)
    ordered = sorted(entries, key=lambda entry: strengths[entry.name])
    rungs = _rungs(ordered, published)
    strong = _strong(entries, ordered, rungs, estimates, routing)
    weaker = ordered[: ordered.index(strong)]
    worker = _worker(weaker, estimates[strong.name], estimates, routing)
    savers = [rung for rung in rungs if rung in weaker and _saves(rung, strong, estimates)]
    return Lineup(
        rungs=tuple(entry for entry in ordered if entry in (*rungs, strong, worker)),
        strong=strong,
        worker=worker,
        cheap_start=worker or _cheap_start(savers, strong, estimates),
        cheapest=min(ordered, key=_side_request_usd),
        estimates=estimates,
        ordered=tuple(ordered),
    )


def _side_request_usd(entry: Entry) -> float:
    """A title or a summary should not wait for the longest thinking, unless that is much the cheapest."""
    return entry.cost(_SIDE_REQUEST_TOKENS) * (2 if effort_of(entry) == "max" else 1)


def _strengths(entries: Sequence[Entry], estimates: Mapping[str, Estimate]) -> dict[str, _Strength]:
    prices = {entry.name: _price_and_effort(entry) for entry in entries}
    known = {name: chance for name in prices if (chance := estimates[name].chance) is not None}

    def by_price(name: str) -> float:
        """Just above the best of the cheaper entries, but never above the best of the dearer ones."""
        cheaper = max((known[other] for other in known if prices[other] < prices[name]), default=-1.0)
        return min(
            cheaper, max((known[other] for other in known if prices[other] > prices[name]), default=1.0)
        )

    # Where nothing has a price, the documented name `cheap` is all that there is to go by.
    return {
        name: (known[name] if name in known else by_price(name), *price, name != "cheap", place)
        for place, (name, price) in enumerate(prices.items())
    }


def _price_and_effort(entry: Entry) -> tuple[float, int]:
    effort = effort_of(entry)
    return usual_task_usd(entry), LEVELS.index(effort) if effort in LEVELS else 0


def _rungs(ordered: Sequence[Entry], estimates: Mapping[str, Estimate]) -> list[Entry]:
    """Between two entries that have figures, one that has none is no proven step up."""
    known = [place for place, entry in enumerate(ordered) if estimates[entry.name].chance is not None]
    return [
        entry
        for place, entry in enumerate(ordered)
        if not known
        or not known[0] <= place <= known[-1]
        or (
            place in known
            and all(
                estimates[entry.name].cost_usd < estimates[ordered[later].name].cost_usd
                for later in known
                if later > place
            )
        )
    ]


def _worth(estimate: Estimate, routing: RoutingSettings) -> float:
    return (estimate.chance or 0.0) * routing.task_value - estimate.cost_usd


def _strong(
    entries: Sequence[Entry],
    ordered: Sequence[Entry],
    rungs: Sequence[Entry],
    estimates: Mapping[str, Estimate],
    routing: RoutingSettings,
) -> Entry:
    for entry in entries:
        if routing.default in (entry.name, *entry.aliases):
            return entry
    first = entries[0]
    known = [rung for rung in rungs if estimates[rung.name].chance is not None]
    if not known:
        return first
    least_chance = _STARTER_LEAST_SHARE * max(estimates[rung.name].chance or 0.0 for rung in known)
    able = [rung for rung in known if (estimates[rung.name].chance or 0.0) >= least_chance]
    worthiest = max(able, key=lambda entry: _worth(estimates[entry.name], routing))
    # No figure says that the user's first choice is worse, and its price says that it is better.
    is_unmeasured_above = estimates[first.name].chance is None and ordered.index(first) > ordered.index(
        worthiest
    )
    return first if is_unmeasured_above else worthiest


def _worker(
    weaker: Sequence[Entry], strong: Estimate, estimates: Mapping[str, Estimate], routing: RoutingSettings
) -> Entry | None:
    least_chance = max(_WORKER_LEAST_CHANCE, (strong.chance or 0.0) - _WORKER_MOST_GAP)
    able = [
        entry
        for entry in weaker
        if (estimates[entry.name].chance or 0.0) >= least_chance
        and estimates[entry.name].cost_usd < _WORKER_MOST_COST * strong.cost_usd
    ]
    return max(able, key=lambda entry: _worth(estimates[entry.name], routing), default=None)


def _saves(entry: Entry, strong: Entry, estimates: Mapping[str, Estimate]) -> bool:
    if None in (estimates[entry.name].chance, estimates[strong.name].chance):
        return usual_task_usd(entry) <= usual_task_usd(strong)
    return estimates[entry.name].cost_usd < estimates[strong.name].cost_usd


def _cheap_start(savers: Sequence[Entry], strong: Entry, estimates: Mapping[str, Estimate]) -> Entry:
    """The user's tests catch a failure, so the start that costs least with `strong` behind it is the best."""

    def expected_usd(entry: Entry) -> float:
        chance, _, cost_usd, _ = estimates[entry.name]
        return cost_usd + (1 - (0.5 if chance is None else chance)) * estimates[strong.name].cost_usd

    return min(savers, key=expected_usd, default=strong)
