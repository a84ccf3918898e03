"""Put every task through the router's own `predict` and `choose`, under each policy and value of a pass."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from benchmarks.evaluation.folds import Fold
from benchmarks.evaluation.parallel import chunks, map_chunks
from benchmarks.evaluation.recorded import NO_CALL, Plans, Recorded
from benchmarks.statistics import Floats
from classifier.model import Classifier
from router.planning.decision import Decision, choose
from router.planning.predictions import RoutingTask, extrapolation, predict
from router.settings.config import Config
from router.settings.pool import AUTO, AUTO_VERIFIED, POLICIES

SWEPT_POLICIES = (AUTO, AUTO_VERIFIED)
_STEPS_OF_A_DECADE = (1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.3, 8)

Plan = tuple[str, ...]


@dataclass(frozen=True)
class Replay:
    p_pass: Floats  # by task and entry; NaN where the classifier makes no prediction
    plans: Mapping[str, Plans]
    expected: Mapping[str, Floats]  # by policy, then task: the chance and the cost that the router expected
    sweeps: Mapping[str, Mapping[float, Plans]]  # by policy and value of a pass
    reasons: Sequence[str]  # of the policy that was asked to explain itself
    borrowed: Mapping[str, str]
    extrapolated: int


@dataclass(frozen=True)
class _Replayed:
    """The part of a replay that one process hands back."""

    rows: Sequence[int]
    p_pass: Floats
    plans: Plans  # by task, then each policy followed by each sweep, then call
    expected: Floats  # by task, then policy
    reasons: Sequence[str]
    borrowed: Mapping[str, str]
    extrapolated: int


def pass_values(config: Config, tasks: Sequence[RoutingTask]) -> list[float]:
    """From a pass that is worth nothing to one that is worth a thousand of the dearest calls."""
    tokens = float(np.mean([task.input_tokens for task in tasks]))
    costs = [cost for entry in config.models if (cost := entry.cost(tokens)) > 0]
    if not costs:
        return [0.0, 1.0]
    low, high = max(min(costs), max(costs) / 1000), max(costs) * 1000
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    values = (float(f"{step}e{decade}") for decade in decades for step in _STEPS_OF_A_DECADE)
    return [0.0, *(value for value in values if low <= value <= high)]


def replay(
    config: Config,
    tasks: Sequence[RoutingTask],
    recorded: Recorded,
    folds: Sequence[Fold],
    explained: str,
    jobs: int,
) -> Replay:
    # No outcome was recorded with an earlier answer's failures shown, so a second try cannot be replayed.
    config = config.model_copy(update={"verify": config.verify.model_copy(update={"feedback": False})})
    values, ran = pass_values(config, tasks), recorded.ran
    calls = (
        ([tasks[row] for row in rows], rows, ran[rows], config, fold.classifier, values, explained)
        for fold in folds
        for rows in chunks(fold.rows)
    )
    p_pass = np.empty_like(recorded.passed)
    width = len(POLICIES) + len(SWEPT_POLICIES) * len(values)
    plans = np.empty((len(tasks), width, _longest_plan(config)), dtype=np.int16)
    expected = np.empty((len(tasks), len(POLICIES), 2))
    reasons = [""] * len(tasks)
    borrowed: dict[str, str] = {}
    extrapolated = 0
    for part in map_chunks(_replay_chunk, calls, len(tasks), "Routing", jobs):
        p_pass[part.rows], plans[part.rows], expected[part.rows] = part.p_pass, part.plans, part.expected
        for row, reason in zip(part.rows, part.reasons, strict=True):
            reasons[row] = reason
        borrowed |= part.borrowed
        extrapolated += part.extrapolated
    columns = iter(plans.swapaxes(0, 1))
    by_policy = {policy: next(columns) for policy in POLICIES}
    sweeps = {policy: {value: next(columns) for value in values} for policy in SWEPT_POLICIES}
    expectations = dict(zip(POLICIES, expected.swapaxes(0, 1), strict=True))
    return Replay(p_pass, by_policy, expectations, sweeps, reasons, borrowed, extrapolated)


def _longest_plan(config: Config) -> int:
    return min(config.verify.max_attempts, len(config.models))


def _replay_chunk(
    tasks: Sequence[RoutingTask],
    rows: Sequence[int],
    ran: NDArray[np.bool_],
    config: Config,
    classifier: Classifier,
    values: Sequence[float],
    explained: str,
) -> _Replayed:
    names = [entry.name for entry in config.models]
    p_pass, plans, expected, reasons, extrapolated = [], [], [], [], 0
    borrowed: dict[str, str] = {}
    for task, has_outcome in zip(tasks, ran.tolist(), strict=True):
        predictions = predict(config, classifier, task)
        allowed = [name for name, recorded in zip(names, has_outcome, strict=True) if recorded]
        decide = partial(choose, config, task, predictions, allowed=allowed)
        far_out = extrapolation(classifier, task)
        decisions = {policy: decide(policy, extrapolation=far_out) for policy in POLICIES}
        swept = (plan for policy in SWEPT_POLICIES for plan in sweep(partial(decide, policy), values))
        plans.append([*(decision.plan for decision in decisions.values()), *swept])
        expected.append([decision.expectation or (math.nan, math.nan) for decision in decisions.values()])
        p_pass.append([predictions[name].p_pass if predictions else math.nan for name in names])
        reasons.append(decisions[explained].reason)
        borrowed |= {name: p.borrowed_from for name, p in predictions.items() if p.borrowed_from}
        extrapolated += far_out is not None
    encoded = _encode(plans, names, _longest_plan(config))
    return _Replayed(rows, np.array(p_pass), encoded, np.array(expected), reasons, borrowed, extrapolated)


def sweep(decide: Callable[..., Decision], values: Sequence[float]) -> list[Plan]:
    """The plan at each of the rising `values`.

    A plan's worth is linear in the value of a pass, so one that wins at both ends of a range wins all
    through it, and only the ranges in which the plan changes are searched.
    """

    def between(low: int, low_plan: Plan, high: int, high_plan: Plan) -> list[Plan]:
        if low_plan == high_plan or high - low == 1:
            return [low_plan] * (high - low)
        middle = (low + high) // 2
        plan = decide(pass_value=values[middle]).plan
        return between(low, low_plan, middle, plan) + between(middle, plan, high, high_plan)

    first, last = decide(pass_value=values[0]).plan, decide(pass_value=values[-1]).plan
    return [*between(0, first, len(values) - 1, last), last]


def _encode(plans: Sequence[Sequence[Plan]], names: Sequence[str], length: int) -> Plans:
    numbers: dict[Plan, int] = {}
    numbered = [[numbers.setdefault(plan, len(numbers)) for plan in row] for row in plans]
    table = [[*map(names.index, plan), *[NO_CALL] * (length - len(plan))] for plan in numbers]
    return np.array(table, dtype=np.int16).take(numbered, axis=0)
