import numpy as np
import pytest
from scipy import stats

from benchmarks.statistics import (
    bootstrap,
    bootstrap_each,
    bootstrap_mean,
    bootstrap_median,
    fisher_exact,
    paired_test,
    pass_rate,
    wilson,
)


@pytest.mark.parametrize(("successes", "trials"), [(0, 5), (3, 10), (20, 20), (557, 800)])
def test_wilson_agrees_with_scipy(successes, trials):
    ours = wilson(successes, trials)
    theirs = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    assert (ours.low, ours.high) == pytest.approx((theirs.low, theirs.high), abs=1e-6)


def test_a_bootstrap_interval_is_as_wide_as_theory_says_and_repeats():
    values = np.random.default_rng(1).normal(3, 2, 5000)
    estimate = bootstrap_mean(values)
    assert estimate.value == pytest.approx(values.mean())
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.1)
    assert bootstrap_mean(values) == estimate


def test_columns_are_resampled_together():
    values = np.random.default_rng(1).normal(size=200)
    estimate = bootstrap(lambda first, second: first - second, values + 1, values)
    assert (estimate.low, estimate.high) == pytest.approx((1, 1))


def test_a_gap_is_left_out_of_its_own_column_only():
    gappy, full, empty = bootstrap_each([np.array([1, np.nan, 1]), np.array([0, 3, 0]), np.full(3, np.nan)])
    assert (gappy.value, gappy.low, full.value, empty) == (1, 1, 1, None)


def test_no_data_gives_no_estimate():
    results = wilson(0, 0), bootstrap_mean([]), bootstrap_median([]), pass_rate([]), paired_test([], [])
    assert results == (None,) * 5


def test_a_few_passes_do_not_look_certain():
    assert pass_rate([1] * 5).low < 0.6


def test_the_median_ignores_an_outlier():
    estimate = bootstrap_median([*range(1, 101), 1e9])
    assert estimate.value == 51
    assert 38 < estimate.low < 51 < estimate.high < 64


def test_pass_or_fail_pairs_get_mcnemars_exact_test():
    test = paired_test([1] * 8 + [0] + [1] * 50, [0] * 8 + [1] + [1] * 50)
    assert (test.wins, test.losses) == (8, 1)
    assert test.p_value == pytest.approx(2 * 10 / 512)
    assert paired_test([1, 0], [1, 0]).p_value == 1


def test_shares_of_passes_get_close_to_the_permutation_test():
    differences = np.random.default_rng(2).normal(0.05, 0.3, 120)
    reference = stats.permutation_test((differences,), np.mean, permutation_type="samples", rng=0).pvalue
    assert paired_test(differences, np.zeros(120)).p_value == pytest.approx(reference, abs=0.02)


def test_fishers_test_on_the_lady_tasting_tea():
    assert fisher_exact(4, 4, 0, 4) == pytest.approx(2 / 70)
