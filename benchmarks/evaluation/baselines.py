"""The policies that need no classifier, against which the router is judged."""

import itertools
from collections.abc import Sequence

import numpy as np

from benchmarks.evaluation.recorded import NO_CALL, Plans, Played, Recorded
from classifier.tasks import model_key
from router.planning.predictions import RoutingTask
from router.settings.config import Config
from router.settings.pool import Entry

_COMBINED_TESTS = 4


def contenders(recorded: Recorded) -> list[int]:
    """The entries, cheapest first, that ran often enough for their pass rate to stand for the whole set."""
    counts = recorded.ran.sum(axis=0)
    columns = map(int, np.flatnonzero(2 * counts >= counts.max()))
    return sorted(columns, key=lambda c: (recorded.always(c).mean_cost, -recorded.always(c).pass_rate))


def worth_their_price(recorded: Recorded) -> list[int]:
    """The entries that pass more often than every cheaper one. The last is the best single entry."""
    ladder: list[int] = []
    for column in contenders(recorded):
        if not ladder or recorded.always(column).pass_rate > recorded.always(ladder[-1]).pass_rate:
            ladder.append(column)
    return ladder


def blend(rungs: Sequence[Played], cost: float) -> Played:
    """Toss a coin between the two rungs on either side of `cost`. Beyond either end, take that end."""
    for cheaper, dearer in itertools.pairwise(rungs):
        if cheaper.mean_cost < cost < dearer.mean_cost:
            share = (cost - cheaper.mean_cost) / (dearer.mean_cost - cheaper.mean_cost)
            passed = cheaper.passed + share * (dearer.passed - cheaper.passed)
            if not np.isnan(passed).all():
                return Played(passed, cheaper.cost + share * (dearer.cost - cheaper.cost))
    return min(rungs, key=lambda rung: abs(rung.mean_cost - cost))


def mixable_entries(recorded: Recorded) -> list[Played]:
    """The entries that the best random mix draws on: the upper convex hull of cost and pass rate."""
    hull: list[Played] = []
    for entry in map(recorded.always, worth_their_price(recorded)):
        while len(hull) > 1 and _slope(hull[-2], hull[-1]) <= _slope(hull[-1], entry):
            hull.pop()
        hull.append(entry)
    return hull


def _slope(cheaper: Played, dearer: Played) -> float:
    return (dearer.pass_rate - cheaper.pass_rate) / (dearer.mean_cost - cheaper.mean_cost)


def oracle(recorded: Recorded) -> Plans:
    """With hindsight, one call: the cheapest of the entries that did best, or none if all failed."""
    best = np.nanmax(recorded.passed, axis=1, keepdims=True)
    cheapest = np.where(recorded.passed == best, recorded.cost, np.inf).argmin(axis=1, keepdims=True)
    return np.where(best > 0, cheapest, NO_CALL).astype(np.int16)


def heuristic(config: Config, tasks: Sequence[RoutingTask]) -> Plans | None:
    """The WebApp1K paper's rule: four tests or more, or a raw file, go to Claude and the rest to o1-preview.

    None when the pool lacks either role or no prompt holds a test file.
    """
    reasoning = _role(config.models, ("o1-preview",))
    claude = _role(config.models, ("claude-3-5-sonnet", "claude"))
    files = [task.features.values if task.features and task.features.has_test_file else {} for task in tasks]
    if reasoning is None or claude is None or not any(files):
        return None
    combined = [file.get("tests", 0) >= _COMBINED_TESTS or bool(file.get("raw_imports")) for file in files]
    return np.where(combined, claude, reasoning).astype(np.int16)[:, None]


def _role(entries: Sequence[Entry], marks: Sequence[str]) -> int | None:
    for mark in marks:
        for column, entry in enumerate(entries):
            if any(mark in model_key(name) for name in (*entry.ref.keys, entry.model, entry.prior or "")):
                return column
    return None


def escalation_ladder(recorded: Recorded, most: int) -> list[int]:
    """Up to `most` entries, cheapest first: the best, then others worth their price, then the next best."""
    *cheaper, best = worth_their_price(recorded)
    by_cost = contenders(recorded)
    by_pass_rate = sorted(by_cost, key=lambda column: -recorded.always(column).pass_rate)
    chosen = list(dict.fromkeys([best, *cheaper, *by_pass_rate]))[:most]
    return [column for column in by_cost if column in chosen]


def escalations(config: Config, tasks: Sequence[RoutingTask], recorded: Recorded) -> dict[str, Plans]:
    """Fixed plans of each length, cheapest entry first. They treat unpassable files as the proxy does."""
    ladder = escalation_ladder(recorded, config.verify.max_attempts)
    unpassable = np.array([task.unpassable for task in tasks])
    calls_if_unpassable = 0 if config.lint.on_unpassable == "reject" else 1
    plans = {}
    for length in range(2, len(ladder) + 1):
        order = ladder[:length]
        plan = np.where(recorded.ran[:, order], order, NO_CALL).astype(np.int16)
        plan[unpassable[:, None] & (recorded.ran[:, order].cumsum(axis=1) > calls_if_unpassable)] = NO_CALL
        if not recorded.ran[:, order].any(axis=1).all():
            continue  # a task that none of these entries ran would count as a failure
        plans["escalate:" + ">".join(recorded.names[column] for column in order)] = plan
    return plans
