"""Order entries into an escalation plan, allowing for models that fail on the same tasks.

What the features leave unexplained is modelled as one hidden difficulty that all entries share (a one-factor
Gaussian copula), with one more level for tasks that nobody passes. Each failure is evidence of a hard task,
so it lowers the chances of the calls after it.
"""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from operator import mul
from statistics import NormalDist
from typing import NamedTuple

# Of the tasks that the best entry fails, the share that nobody passes: as a rule, and in a hard category.
USUALLY_HOPELESS = 0.2
AT_WORST_HOPELESS = 0.6

# Up to five entries with no retries the search is exhaustive; beyond, it extends only this many plans.
_BEAM_WIDTH = 12


class Option(NamedTuple):
    name: str
    p_pass: float
    cost_usd: float
    loading: float
    """How far the entry's result follows the shared difficulty, from 0 (not at all) to below 1."""
    repair: float = 0.0
    """The chance that a second try, shown the failures, passes. At 0 the entry is called once at most."""
    hope: float = 0.0
    """What a plan adds to the chance, in probits, so that an entry with few verdicts goes on getting some."""


class Plan(NamedTuple):
    entries: tuple[str, ...]
    p_pass: float
    expected_cost_usd: float
    worst_cost_usd: float


class _Call(NamedTuple):
    option: Option
    failures: Sequence[float]
    """Its chance of failing at each level of difficulty."""


class _Partial(NamedTuple):
    plan: Plan
    unsolved: Sequence[float]
    """For each level of difficulty, the chance of that level and of every call so far having failed."""

    def then(self, call: _Call) -> "_Partial":
        (entries, p_pass, cost, worst_cost), option = self.plan, call.option
        unsolved = list(map(mul, self.unsolved, call.failures))
        cost += (1 - p_pass) * option.cost_usd
        return _Partial(
            Plan((*entries, option.name), 1 - sum(unsolved), cost, worst_cost + option.cost_usd), unsolved
        )


def probit(chance: float) -> float:
    return NormalDist().inv_cdf(min(max(chance, 1e-300), 1 - 1e-15))


def from_probit(margin: float) -> float:
    return math.erfc(-margin / math.sqrt(2)) / 2


def hopeful(options: Sequence[Option]) -> list[Option]:
    """Hope lifts no entry above the best one."""
    best = max(option.p_pass for option in options)
    return [
        option._replace(p_pass=min(from_probit(probit(option.p_pass) + option.hope), best))
        if option.hope
        else option
        for option in options
    ]


def best_plan(
    options: Sequence[Option], pass_value: float, max_attempts: int, max_cost_usd: float, hopeless: float = 0
) -> Plan:
    """The plan with the highest `chance × pass_value − expected cost`. It always makes one call."""
    return max(
        _candidate_plans(tuple(options), max_attempts, max_cost_usd, hopeless),
        key=lambda plan: plan.p_pass * pass_value - plan.expected_cost_usd,
    )


@lru_cache(maxsize=1024)
def expectation(options: tuple[Option, ...], entries: tuple[str, ...]) -> Plan:
    """What calling `entries` in order, until one passes, is expected to give."""
    partial, by_name = _start(options, USUALLY_HOPELESS), {option.name: option for option in options}
    start = partial.unsolved
    for name in entries:
        call = _first_try(by_name[name], start)
        partial = partial.then(_second_try(call, start) if name in partial.plan.entries else call)
    return partial.plan


@cache
def _difficulty_levels() -> tuple[list[float], list[float]]:
    levels = [step * 0.4 for step in range(-10, 11)]
    densities = [math.exp(-level * level / 2) for level in levels]
    return levels, [density / sum(densities) for density in densities]


def _start(options: Sequence[Option], hopeless: float) -> _Partial:
    nobody = hopeless * (1 - max(option.p_pass for option in options))
    shares = [share * (1 - nobody) for share in _difficulty_levels()[1]]
    return _Partial(Plan((), 0.0, 0.0, 0.0), [*shares, nobody])


def _first_try(option: Option, start: Sequence[float]) -> _Call:
    threshold = probit(option.p_pass / (1 - start[-1]))
    spread = math.sqrt(2 * (1 - option.loading**2))
    levels = _difficulty_levels()[0]
    return _Call(option, [*(math.erfc((threshold - option.loading * at) / spread) / 2 for at in levels), 1.0])


def _second_try(first: _Call, start: Sequence[float]) -> _Call:
    """A new try on the same task, made no likelier to pass than the entry's rate of repairs."""
    failed = list(map(mul, start, first.failures))
    allowed = first.option.repair * sum(failed)
    fresh = sum(failed) - sum(map(mul, failed, first.failures))
    scale = allowed / fresh if allowed < fresh else 1.0
    return _Call(first.option, [1 - scale * (1 - failure) for failure in first.failures])


# The candidates do not depend on the value of a pass, so a sweep over that value searches once.
@lru_cache(maxsize=1024)
def _candidate_plans(
    options: tuple[Option, ...], max_attempts: int, max_cost_usd: float, hopeless: float
) -> list[Plan]:
    affordable = [option for option in options if option.cost_usd <= max_cost_usd]
    if not affordable:
        only = min(options, key=lambda option: option.cost_usd)
        return [Plan((only.name,), only.p_pass, only.cost_usd, only.cost_usd)]
    start = _start(options, hopeless)
    firsts = [_first_try(option, start.unsolved) for option in affordable]
    steps = [[call] for call in firsts]
    steps += [[call, _second_try(call, start.unsolved)] for call in firsts if call.option.repair]
    candidates: list[Plan] = []
    beam = [start]
    while longer := _extend(beam, steps, max_attempts, max_cost_usd):
        candidates.extend(partial.plan for partial in longer)
        beam = _prune(longer)
    return candidates


def _extend(
    beam: Sequence[_Partial], steps: Sequence[Sequence[_Call]], max_attempts: int, max_cost_usd: float
) -> list[_Partial]:
    """A step is an entry's first try, with or without its second."""
    # Every order of the same calls passes equally often, so only the cheapest order is kept.
    cheapest: dict[tuple[str, ...], tuple[float, _Partial, _Call]] = {}
    for partial in beam:
        plan = partial.plan
        for step in steps:
            option = step[0].option
            if (
                option.name in plan.entries
                or len(plan.entries) + len(step) > max_attempts
                or plan.worst_cost_usd + len(step) * option.cost_usd > max_cost_usd
            ):
                continue
            before = partial.then(step[0]) if len(step) > 1 else partial
            cost = before.plan.expected_cost_usd + (1 - before.plan.p_pass) * option.cost_usd
            members = tuple(sorted((*before.plan.entries, option.name)))
            if members not in cheapest or cost < cheapest[members][0]:
                cheapest[members] = cost, before, step[-1]
    return [before.then(call) for _, before, call in cheapest.values()]


def _prune(partials: list[_Partial]) -> list[_Partial]:
    """Keep plans that no cheaper plan beats, spread from the cheapest to the surest."""
    if len(partials) <= _BEAM_WIDTH:
        return partials
    frontier: list[_Partial] = []
    for partial in sorted(partials, key=lambda partial: partial.plan.expected_cost_usd):
        if not frontier or partial.plan.p_pass > frontier[-1].plan.p_pass:
            frontier.append(partial)
    if len(frontier) <= _BEAM_WIDTH:
        return frontier
    return [frontier[place * (len(frontier) - 1) // (_BEAM_WIDTH - 1)] for place in range(_BEAM_WIDTH)]
