import numpy as np
import pytest

from benchmarks.evaluation import baselines
from benchmarks.evaluation.recorded import NO_CALL, Recorded


def recorded(passed, costs):
    passed = np.array(passed, dtype=float)
    return Recorded(list("abcd"[: len(costs)]), passed, np.where(np.isnan(passed), np.nan, costs))


def test_a_plan_pays_only_until_the_first_pass():
    outcomes = recorded([[1, 1], [0, 1], [0, 0], [0.5, 0.5], [1, 1]], [1, 10])
    played = outcomes.play(np.array([[0, 1]] * 4 + [[NO_CALL, NO_CALL]]))
    assert played.passed.tolist() == [1, 1, 0, 0.75, 0]
    assert played.cost.tolist() == [1, 11, 11, 6, 0]


def test_the_oracle_takes_the_cheapest_pass_and_skips_hopeless_tasks():
    outcomes = recorded([[1, 1], [1, 0], [0, 0], [1, np.nan]], [10, 1])
    assert baselines.oracle(outcomes).ravel().tolist() == [1, 0, NO_CALL, 0]


@pytest.mark.parametrize(("cost", "rate"), [(0, 0.2), (1, 0.2), (5.5, 0.5), (10, 0.8), (50, 0.8)])
def test_the_random_mix_uses_only_entries_that_a_mix_of_others_cannot_beat(cost, rate):
    outcomes = recorded([[0.2, 0.3, 0.8, 0.7]], [1, 5, 10, 100])
    assert baselines.blend(baselines.mixable_entries(outcomes), cost).pass_rate == pytest.approx(rate)


def test_an_entry_that_was_lucky_on_a_few_tasks_is_not_the_best():
    outcomes = recorded([[0, 1], *[[1, np.nan]] * 9], [1, 2])
    assert baselines.worth_their_price(outcomes) == [0]


@pytest.mark.parametrize(
    ("rates", "most", "ladder"),
    [
        ([0.2, 0.3, 0.5, 0.8], 3, [0, 1, 3]),
        ([0.8, 0.3, 0.7, 0.5], 3, [0, 2, 3]),
        ([0.2, 0.8, 0.1, 0.5], 9, [0, 1, 2, 3]),
    ],
)
def test_a_plan_fills_its_attempts_even_when_the_cheapest_entry_is_the_best(rates, most, ladder):
    assert baselines.escalation_ladder(recorded([rates], [1, 2, 3, 4]), most) == ladder
