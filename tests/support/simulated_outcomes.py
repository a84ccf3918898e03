"""Simulated outcomes whose true chances are known, to check that training recovers them."""

import math
import random
from statistics import NormalDist

from classifier.examples import Example
from classifier.features import Features
from classifier.tasks import Outcome

NORMAL = NormalDist()
LOADING = 0.8


def features(events=3, **values):
    return Features({"tests": 2, "tokens": 300, "uses_react": 1, "user_events": events, **values}, True)


def true_chance(level, events):
    return NORMAL.cdf(level + 1.2 - math.log1p(events))


def simulate(levels, tasks, seed=0, loading=LOADING, **values):
    """Tasks get harder with their user events, and share a hidden difficulty between models."""
    draw = random.Random(seed)
    examples = []
    for number in range(tasks):
        events, hidden = draw.randrange(10), draw.gauss(0, 1)
        outcomes = {}
        for model, level in levels.items():
            luck = loading * hidden + math.sqrt(1 - loading**2) * draw.gauss(0, 1)
            outcomes[model] = Outcome(float(NORMAL.cdf(-luck) < true_chance(level, events)))
        examples.append(Example(features(events, **values), f"group {seed}-{number % 20}", outcomes))
    return examples


def until_first_pass(example):
    outcomes = {}
    for model, outcome in example.outcomes.items():
        outcomes[model] = outcome
        if outcome.passed:
            break
    return Example(example.features, example.group, outcomes, escalated=True)
