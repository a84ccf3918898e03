import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from benchmarks.evaluation.prediction_scores import auc, brier, calibration, calibration_error, pair_scores


@pytest.fixture
def samples():
    random = np.random.default_rng(0)
    chances = random.random(4000).round(2)
    return chances, random.random((4000, 4)) < chances[:, None]


def test_shares_of_passes_score_as_their_samples_do_in_scikit_learn(samples):
    chances, results = samples
    flat = results.ravel(), chances.repeat(4)
    assert auc(chances, results.mean(axis=1)).value == pytest.approx(roc_auc_score(*flat))
    assert brier(chances, results.mean(axis=1)) == pytest.approx(brier_score_loss(*flat))


def test_the_interval_of_an_auc_matches_its_spread_over_repeats():
    random = np.random.default_rng(0)
    repeats = [auc(chances, 1.0 * (random.random(300) < chances)) for chances in random.random((300, 300))]
    spread = np.std([repeat.value for repeat in repeats])
    assert np.mean([r.high - r.low for r in repeats]) == pytest.approx(2 * 1.96 * spread, rel=0.15)


def test_an_entry_that_always_passes_has_no_auc():
    assert auc(np.array([0.2, 0.9]), np.ones(2)) is None


def test_calibration_tells_true_chances_from_inflated_ones(samples):
    chances, results = samples
    passed = results.mean(axis=1)
    assert sum(part.tasks for part in calibration(chances, passed)) == 4000
    assert calibration_error(calibration(chances, passed)) < 0.02
    assert calibration_error(calibration(np.sqrt(chances), passed)) == pytest.approx(1 / 6, abs=0.02)


def test_a_perfect_router_recovers_the_gap_with_the_fewest_calls():
    gain = np.array([1.0] * 20 + [0.0] * 80)
    scores = pair_scores(gain, gain)
    assert (scores.apgr.value, scores.cpt_50, scores.cpt_80) == pytest.approx((0.9, 0.1, 0.16))


def test_a_router_with_no_opinion_scores_a_half_however_the_file_is_sorted():
    scores = pair_scores(np.zeros(100), np.array([1.0] * 20 + [0.0] * 80))
    assert (scores.apgr.value, scores.cpt_50, scores.cpt_80) == pytest.approx((0.5, 0.5, 0.8))


def test_equal_models_leave_no_gap_to_recover():
    assert pair_scores(np.array([0.1, 0.2]), np.array([1.0, -1.0])) is None
