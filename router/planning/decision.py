"""The decision function. The proxy, `specroute route` and the offline evaluation all come through here."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from classifier.features import Features
from classifier.recent import USUAL_REPAIR
from linter.diagnostics import Diagnostic
from router.planning.planner import AT_WORST_HOPELESS, Option, Plan, best_plan, expectation, hopeful
from router.planning.predictions import Prediction, RoutingTask, for_single_answers
from router.planning.progress import Activity, Progress
from router.settings.config import Config
from router.settings.efforts import effort_sent
from router.settings.pool import AUTO, AUTO_BEST, AUTO_CHEAP, AUTO_VERIFIED, POLICIES

CHEAP_PASS_VALUE = 0.05
_NO_ACTIVITY = Activity()
_RUN_KEYS = ("runner", "verdict", "passed", "failed", "after_edit", "failing", "doubt")


class Forecast(NamedTuple):
    task: RoutingTask
    predictions: Mapping[str, Prediction]
    extrapolation: str | None = None


class Choice(NamedTuple):
    """One that rests on the entries' parts in a whole task, not on a test file's chances."""

    plan: tuple[str, ...]
    fallbacks: tuple[str, ...]
    reason: str
    progress: Progress | None = None


@dataclass(frozen=True)
class Decision:
    policy: str
    plan: tuple[str, ...]
    """The entries to call, in order: one, several for a verified plan, or none when rejected."""
    reason: str
    task: RoutingTask
    predictions: Mapping[str, Prediction]
    fallbacks: tuple[str, ...] = ()
    """Where to turn when the first entry's provider fails, best first."""
    verified: bool = False
    """Each answer of the plan is to be run against the tests."""
    unverified_reason: str | None = None
    extrapolation: str | None = None
    id: str = field(default_factory=lambda: os.urandom(12).hex(), compare=False)
    expected: Plan | None = None
    """What a verified plan should give."""
    unavailable: frozenset[str] = frozenset()
    """The entries that lack their key."""
    activity: Activity = _NO_ACTIVITY
    progress: Progress | None = None
    """In an agent's task, `plan` is the entry that answers, then those that its stalls would lead to."""
    target: tuple[str, str | None] | None = None
    """The first entry's model, and the effort that it is sent."""

    @property
    def model(self) -> str | None:
        return self.plan[0] if self.plan else None

    @property
    def rejected(self) -> bool:
        return not self.plan

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return self.task.diagnostics

    @property
    def features(self) -> Features | None:
        return self.task.features

    @property
    def expectation(self) -> tuple[float, float] | None:
        """The whole plan's chance and expected cost, or None when nothing predicts them."""
        if not self.plan:
            return 0.0, 0.0
        if self.expected and self.expected.entries == self.plan:
            return self.expected.p_pass, self.expected.expected_cost_usd
        only = self.predictions.get(self.plan[0])
        return (only.p_pass, only.cost_usd) if only else None

    def to_json(self) -> dict[str, Any]:
        features = self.features
        return {
            "model": self.model,
            "plan": list(self.plan),
            "policy": self.policy,
            "reason": self.reason,
            "extrapolating": self.extrapolation is not None,
            "diagnostics": [diagnostic.to_json() for diagnostic in self.diagnostics],
            "features": dict(features.values) if features and features.has_test_file else None,
            "predictions": self.predictions_json(),
            "expected": self._expected_json(),
            "target": self.target and {"model": self.target[0], "effort": self.target[1]},
            "test_runs": [{key: getattr(run, key) for key in _RUN_KEYS} for run in self.activity.test_runs],
            "test_changed": self.activity.test_changed,
            "stalls": self.activity.stalls,
            "moves": [move.to_json() for move in self.progress.state.moves] if self.progress else [],
            "ladder": self.progress and self.progress.to_json(),
        }

    def predictions_json(self) -> dict[str, dict[str, Any]]:
        return {
            name: prediction.to_json() | {"available": name not in self.unavailable}
            for name, prediction in self.predictions.items()
        }

    def _expected_json(self) -> dict[str, float | None]:
        p_pass, cost_usd = self.expectation or (None, None)
        return {"p_pass": p_pass, "cost_usd": cost_usd}


def choose(
    config: Config,
    task: RoutingTask,
    predictions: Mapping[str, Prediction],
    policy: str = AUTO,
    *,
    pass_value: float | None = None,
    allowed: Sequence[str] | None = None,
    unverifiable: str | None = None,
    extrapolation: str | None = None,
    unavailable: frozenset[str] = frozenset(),
    activity: Activity = _NO_ACTIVITY,
    choice: Choice | None = None,
    asked_effort: str | None = None,
) -> Decision:
    """Apply a policy, or take the entry that `policy` names, or the `choice` that has been made.

    `allowed` narrows the pool, and `unverifiable` says why no answer to this request can be tested.
    """
    names = () if choice else for_single_answers(config, allowed or [entry.name for entry in config.models])
    named = None if policy in POLICIES else config.entry(policy).name
    if policy == AUTO_CHEAP:
        pass_value = CHEAP_PASS_VALUE
    elif pass_value is None:
        pass_value = config.routing.pass_value
    if policy == AUTO_VERIFIED and unverifiable is None:
        unverifiable = _why_unverifiable(task, predictions)
    verified = policy == AUTO_VERIFIED and unverifiable is None

    ranking: Sequence[str] = ()
    expected = None
    plan: tuple[str, ...]
    if config.lint.on_unpassable == "reject" and task.unpassable:
        plan, reason, verified = (), f"No model is called, because {_first_proof(task)}", False
    elif named is not None:
        plan, reason = (named,), f"{named} answers, because the request names it."
    elif choice is not None:
        plan, ranking, reason, _ = choice
    elif not predictions:
        ranking = _default_first(config, names)
        plan, reason = (
            (ranking[0],),
            no_test_file_reason(ranking[0]),
        )
    else:
        ranking = _rank(predictions, names, None if policy == AUTO_BEST else pass_value)
        if verified:
            expected = verified_plan(config, _options(config, predictions, names), pass_value)
            plan, reason = expected.entries, _plan_reason(expected, pass_value)
        else:
            plan, reason = (ranking[0],), _one_call_reason(predictions, ranking, policy, pass_value)
        reason += _caveats(config, task, predictions, plan, extrapolation)
    unverified_reason = unverifiable if policy == AUTO_VERIFIED and plan else None
    if unverified_reason:
        reason += f" The answer is not tested, because {unverified_reason}."
    fallbacks = tuple([name for name in ranking if name != plan[0]])
    entry = config.entry(plan[0]) if plan else None
    return Decision(
        policy,
        plan,
        reason,
        task,
        predictions,
        fallbacks,
        verified,
        unverified_reason,
        extrapolation,
        expected=expected,
        unavailable=unavailable,
        activity=activity,
        progress=choice.progress if choice and plan else None,
        target=(entry.model, effort_sent(entry, asked_effort)) if entry else None,
    )


def no_test_file_reason(entry: str) -> str:
    return f"{entry} answers as the default entry, because there is no test file to choose by."


def _why_unverifiable(task: RoutingTask, predictions: Mapping[str, Prediction]) -> str | None:
    if not predictions:
        return "there is no test file"
    return "no answer can pass the file" if task.unpassable else None


def _first_proof(task: RoutingTask) -> str:
    proof = next(diagnostic for diagnostic in task.diagnostics if diagnostic.unpassable)
    # The message quotes the file, and reasons are stored, so only the rule is named.
    return f"no answer can pass this file ({proof.rule}, line {proof.line})."


def _default_first(config: Config, names: Sequence[str]) -> list[str]:
    default = config.routing.default and config.entry(config.routing.default).name
    return sorted(names, key=lambda name: name != default)


def _rank(predictions: Mapping[str, Prediction], names: Sequence[str], pass_value: float | None) -> list[str]:
    def shortfall(name: str) -> tuple[float, float]:
        p_pass, cost_usd, borrowed_from, *_ = predictions[name]
        if pass_value is None:
            # Between equal chances that are only borrowed, the price is the last hint of the better model.
            return -p_pass, -cost_usd if borrowed_from else cost_usd
        return cost_usd - p_pass * pass_value, cost_usd

    return sorted(names, key=shortfall)


def percent(chance: float) -> str:
    """No chance is shown as a certainty."""
    return f"{min(chance, 0.99):.0%}"


def _one_call_reason(
    predictions: Mapping[str, Prediction], ranking: Sequence[str], policy: str, pass_value: float
) -> str:
    def offer(name: str) -> str:
        return f"{percent(predictions[name].p_pass)} for ${predictions[name].cost_usd:.4f}"

    chosen = ranking[0]
    if len(ranking) == 1:
        return f"{chosen} is the only entry that can answer, and its chance of passing is {offer(chosen)}."
    merit = "is the likeliest to pass" if policy == AUTO_BEST else f"is {_best_value(pass_value)}"
    return f"{chosen} {merit}: its chance is {offer(chosen)}, against {offer(ranking[1])} with {ranking[1]}."


def _best_value(pass_value: float) -> str:
    return f"the best value if passing the tests is worth ${pass_value:g}"


def _options(config: Config, predictions: Mapping[str, Prediction], names: Sequence[str]) -> list[Option]:
    # With no published rate of repairs, a second try is assumed to pay only when there is no other entry.
    assumed = USUAL_REPAIR if len(names) == 1 else 0.0
    return [
        Option(
            name,
            each.p_pass,
            each.cost_usd,
            each.loading,
            (each.repair or assumed) * config.verify.feedback,
            each.hope,
        )
        for name, each in predictions.items()
        if name in names
    ]


def verified_plan(config: Config, options: Sequence[Option], pass_value: float) -> Plan:
    """Each call must be worth its price even in a hard category. The plan's figures are for a usual one."""
    limits = config.verify
    chosen = best_plan(
        hopeful(options), pass_value, limits.max_attempts, limits.max_cost_usd, AT_WORST_HOPELESS
    )
    return expectation(tuple(options), chosen.entries)


def _plan_reason(plan: Plan, pass_value: float) -> str:
    calls = [name + " again" * (name in plan.entries[:place]) for place, name in enumerate(plan.entries)]
    return (
        f"Trying {', then '.join(calls)} is {_best_value(pass_value)}: the chance that an answer passes is "
        f"{percent(plan.p_pass)}, for about ${plan.expected_cost_usd:.4f}."
    )


def _caveats(
    config: Config,
    task: RoutingTask,
    predictions: Mapping[str, Prediction],
    plan: Sequence[str],
    extrapolation: str | None,
) -> str:
    caveats = [
        f" {name} has no known price and counts as free."
        for name in dict.fromkeys(plan)
        if not predictions[name].cost_usd and config.entry(name).prices is None
    ]
    if extrapolation:
        caveats.append(
            f" This is less sure, as the classifier is extrapolating: {extrapolation.rstrip('.')}."
        )
    if task.unpassable:
        caveats.append(f" Only one call is made, because {_first_proof(task)}")
    return "".join(caveats)
