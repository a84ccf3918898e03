import random
from itertools import permutations
from statistics import NormalDist

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router.planning.planner import Option, best_plan, expectation


def test_cheap_goes_first_and_a_dear_entry_joins_only_when_a_pass_is_worth_it():
    options = [Option("dear", 0.9, 0.2, 0.5), Option("cheap", 0.7, 0.001, 0.5)]
    assert best_plan(options, 1, 4, 10).entries == ("cheap", "dear")
    assert best_plan(options, 0.1, 4, 10).entries == ("cheap",)


def test_entries_that_fail_on_the_same_tasks_are_not_worth_a_second_call():
    def plan(loading):
        return best_plan([Option("a", 0.7, 0.1, loading), Option("b", 0.7, 0.3, loading)], 1, 4, 10)

    assert plan(0).entries == ("a", "b")
    assert plan(0).p_pass == pytest.approx(0.91)
    assert plan(0.97).entries == ("a",)


def test_effort_is_raised_before_the_model_changes_when_that_is_cheaper():
    options = [Option("other", 0.8, 0.2, 0.7), Option("high", 0.8, 0.03, 0.8), Option("low", 0.6, 0.01, 0.8)]
    assert best_plan(options, 2, 4, 10).entries == ("low", "high", "other")


def test_caps_hold_but_one_call_is_always_made():
    options = [Option(name, 0.5, cost, 0) for name, cost in [("a", 0.1), ("b", 0.2), ("c", 0.3)]]
    assert best_plan(options, 100, 2, 10).entries == ("a", "b")
    assert best_plan(options, 100, 4, 0.35).entries == ("a", "b")
    assert best_plan(options, 100, 4, 0.01).entries == ("a",)
    assert best_plan(options, 0, 4, 10).entries == ("a",)


def test_the_chance_matches_a_simulation_of_the_shared_difficulty():
    options = [Option("a", 0.5, 0, 0.9), Option("b", 0.7, 0, 0.8), Option("c", 0.4, 0, 0.6)]
    chance, passes = random.Random(0), 0
    for _ in range(20_000):
        shared = chance.gauss()
        passes += any(
            each.loading * shared + (1 - each.loading**2) ** 0.5 * chance.gauss()
            < NormalDist().inv_cdf(each.p_pass)
            for each in options
        )
    assert best_plan(options, 1, 3, 1).p_pass == pytest.approx(passes / 20_000, abs=0.01)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 0.5)), min_size=1, max_size=5))
def test_no_order_of_independent_entries_beats_the_plan(offers):
    options = [Option(str(number), p_pass, cost, 0) for number, (p_pass, cost) in enumerate(offers)]

    def value(order):
        return order[0].p_pass - order[0].cost_usd + (1 - order[0].p_pass) * value(order[1:]) if order else 0

    best = max(
        value(order) for length in range(1, len(options) + 1) for order in permutations(options, length)
    )
    plan = best_plan(options, 1, 5, 10)
    assert plan.p_pass - plan.expected_cost_usd == pytest.approx(best, abs=1e-6)


def test_a_large_pool_still_escalates_from_its_best_bargain():
    options = [Option(f"m{rank}", 0.3 + rank / 50, 0.002 * 1.2**rank, 0.6) for rank in range(30)]
    plan = best_plan([*options, Option("bargain", 0.8, 0.001, 0.6)], 5, 4, 10)
    assert (plan.entries[0], len(plan.entries)) == ("bargain", 4)


def test_tasks_that_nobody_passes_cap_a_plan_and_drop_its_dear_last_step():
    options = [Option("a", 0.8, 0.001, 0.5), Option("b", 0.8, 0.01, 0.5), Option("dear", 0.8, 0.13, 0.5)]
    assert best_plan(options, 1, 4, 10).entries == ("a", "b", "dear")
    assert best_plan(options, 1, 4, 10, hopeless=0.6).entries == ("a", "b")
    assert best_plan(options, 1000, 4, 10, hopeless=0.6).p_pass < 1 - 0.6 * 0.2
    assert best_plan(options, 1, 1, 10, hopeless=0.6).p_pass == pytest.approx(0.8, abs=1e-3)


@pytest.mark.parametrize(("repair", "second"), [(0.5, "a"), (0.01, "b"), (0, "b")])
def test_an_entry_is_tried_again_only_where_that_beats_moving_up(repair, second):
    options = [Option("a", 0.7, 0.01, 0.5, repair), Option("b", 0.8, 0.3, 0.5)]
    assert best_plan(options, 1, 2, 10).entries == ("a", second)


def test_a_second_try_repairs_at_the_published_rate_and_there_is_no_third():
    only = Option("a", 0.7, 0.01, 0.5, repair=0.2)
    plan = best_plan([only], 1, 4, 10)
    assert plan.entries == ("a", "a")
    assert (plan.p_pass, plan.expected_cost_usd) == pytest.approx((0.7 + 0.3 * 0.2, 0.013), abs=1e-3)
    assert expectation((only,), plan.entries).p_pass == pytest.approx(plan.p_pass, abs=1e-3)
    assert best_plan([only], 1, 4, 0.015).entries == ("a",)
