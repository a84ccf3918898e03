"""The filter, on simulated tasks whose true pass rates are known."""

import math
import random

import pytest

from classifier.features import ANY_FILE, Features
from router.planning.decision import choose
from router.planning.learning import Call, Experience, Trial, learn, with_lessons
from router.planning.planner import probit
from router.planning.predictions import Prediction, RoutingTask
from router.settings.config import Config
from tests.support.routing import entry, pool

CONFIG = pool(routing={"pass_value": 0.2}, verify={"feedback": False})
LOADING = 0.8


def believing(*chances):
    pairs = zip(CONFIG.models, chances, strict=True)
    return {
        each.name: Prediction(chance, each.cost(0), loading=LOADING, spread=0.7) for each, chance in pairs
    }


def taught(prior, trials):
    return with_lessons(CONFIG, prior, learn(CONFIG, Experience(trials, {}), lambda _: prior))


def escalate(plan, truth, chance):
    ease, calls = chance.gauss(0, LOADING), []
    for name in plan:
        calls.append(Call(name, probit(truth[name]) + chance.gauss(ease, math.sqrt(1 - LOADING**2)) > 0))
        if calls[-1].passed:
            break
    return Trial(ANY_FILE, calls)


def test_a_later_rung_is_judged_against_the_hard_tasks_that_it_gets():
    chance, truth = random.Random(0), {"cheap": 0.6, "claude": 0.8}
    trials = [escalate(truth, truth, chance) for _ in range(500)]
    left_over = [trial.calls[1].passed for trial in trials if trial.calls[1:]]
    assert sum(left_over) / len(left_over) < 0.67
    learnt = taught(believing(0.9, 0.4, 0.5), trials)
    assert {name: learnt[name].p_pass for name in truth} == pytest.approx(truth, abs=0.05)
    assert learnt["cheap"].spread < learnt["thinker"].spread


@pytest.mark.parametrize("wrong", [(0.97, 0.05, 0.05), (0.05, 0.05, 0.97)], ids=["cheapest", "dearest"])
def test_from_a_wrong_prior_it_finds_the_plan_that_the_truth_gives(wrong):
    def plan(predictions):
        return choose(CONFIG, RoutingTask(ANY_FILE, 0), predictions, "auto-verified").plan

    chance, truth, trials = random.Random(0), {"cheap": 0.5, "claude": 0.8, "thinker": 0.8}, []
    prior, best = believing(*wrong), plan(believing(*truth.values()))
    for _ in range(20):
        current = plan(taught(prior, trials))
        trials += [escalate(current, truth, chance) for _ in range(10)]
    assert plan(prior) != best == plan(taught(prior, trials))


def test_a_few_failures_do_not_drop_an_entry_and_many_do():
    def plan(failures):
        hard = Trial(ANY_FILE, [Call("cheap", False), Call("claude", False)])
        trials = [Trial(ANY_FILE, [Call("cheap", True)])] * (4 * failures) + [hard] * failures
        random.Random(0).shuffle(trials)
        predictions = taught(believing(0.8, 0.6, 0.1), trials)
        return choose(CONFIG, RoutingTask(ANY_FILE, 0), predictions, "auto-verified", pass_value=0.12).plan

    assert (plan(3), plan(100)) == (("cheap", "claude"), ("cheap",))


def test_an_agents_results_are_counted_and_say_nothing_of_single_answers():
    prior, trials = believing(0.5, 0.7, 0.8), [Trial(ANY_FILE, [Call("cheap", True)], by_agent=True)] * 30
    trials.append(Trial(ANY_FILE, [Call("cheap", False)], by_agent=True))
    lesson = learn(CONFIG, Experience(trials, {}), lambda _: prior)["cheap"]
    assert (lesson.episodes_passed, lesson.episodes) == (30, 31)
    assert taught(prior, trials)["cheap"].p_pass == pytest.approx(0.5)


def test_second_tries_unpassable_files_and_unknown_entries_teach_nothing():
    prior, failed = believing(0.5, 0.7, 0.8), Call("cheap", False)
    others = [Trial(Features({"unpassable": 1}, True), [failed]), Trial(ANY_FILE, [Call("gone", True)])]
    assert taught(prior, others) is prior
    twice = Trial(ANY_FILE, [failed, Call("cheap", True, saw_failures=True)])
    assert taught(prior, [twice]) == taught(prior, [Trial(ANY_FILE, [failed])]) != prior


@pytest.mark.parametrize(
    ("config", "tokens"),
    [
        (Config(), 1900),
        (pool(models=[entry("cheap", 0.001, output_tokens=None)]), 875),
        (pool(models=[entry("cheap", 0.001, output_tokens=700)]), 700),
    ],
    ids=["a default", "left out", "set by the user"],
)
def test_measured_lengths_replace_an_assumed_one_and_not_a_setting(config, tokens):
    cheap = config.entry("cheap")
    lessons = learn(config, Experience([], {"cheap": [1000] * 15}), lambda _: {})
    learnt = with_lessons(config, {"cheap": Prediction(0.5, cheap.cost(400))}, lessons)["cheap"]
    assert (learnt.p_pass, learnt.cost_usd) == pytest.approx((0.5, cheap.cost(400, tokens)))
