"""The checks against later values: their statistics, and how often they raise a false alarm."""

from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from loamlight.calibration.adjustment.monitoring import CheckValues, Expectation, monitor

CERTAIN = Expectation(0.4, 10**12, np.empty(0), np.empty(0))


def checked(predicted, reference, expected, layers=1):
    count = len(predicted)
    moments = [datetime(2026, 1, 1 + row // layers * layers * 5 // count, tzinfo=UTC) for row in range(count)]
    groups = [f"pit {row // layers}" for row in range(count)]
    return monitor(CheckValues([""] * count, moments, groups, predicted, reference, np.ones(count)), expected)


@given(seed=st.integers(0, 2**32 - 1), bias=st.floats(0, 0.5), slope=st.floats(0.7, 1))
def test_against_a_certain_promise_the_tests_are_the_textbooks(seed, bias, slope):
    random = np.random.default_rng(seed)
    predicted = random.normal(size=20)
    reference = slope * predicted - bias + random.uniform(-1, 1, 20)
    found = checked(predicted, reference, CERTAIN)
    assert found.bias.passed == (stats.ttest_rel(predicted, reference).pvalue > 0.0125)
    if stats.kurtosis(predicted - reference) < 0:
        assert found.sep.limit == pytest.approx(0.4 * np.sqrt(stats.chi2.isf(0.0125, 19) / 19), rel=1e-4)
    # HC3 is the jackknife's sum of squares around the full fit.
    left_out = [np.polyfit(np.delete(predicted, row), np.delete(reference, row), 1)[0] for row in range(20)]
    error = np.linalg.norm(left_out - np.polyfit(predicted, reference, 1)[0])
    assert found.slope.limit == pytest.approx(stats.t.isf(0.0125 / 2, 18) * error)
    assert [point.zone == "action" for point in found.points] == list(np.abs(predicted - reference) > 1.2)


def failing_share(errors_of, count, layers=1, trials=250, bias=0, scale=1):
    random, failed = np.random.default_rng(0), 0

    def sampled(size):
        predicted = random.lognormal(0.5, 0.5, size)
        return predicted, errors_of(random, predicted)

    for _ in range(trials):
        estimates, errors = sampled(48)
        expected = Expectation(errors.std(ddof=1), 48, estimates, estimates - errors)
        predicted, errors = sampled(count)
        failed += bool(checked(predicted, predicted - scale * errors - bias, expected, layers).failures())
    return failed / trials


def normal(random, predicted):
    return random.normal(0, 0.3, len(predicted))


def heavy_and_growing(random, predicted):
    return 0.15 * predicted * random.standard_t(5, len(predicted))


def shared_by_profiles(random, predicted):
    return 0.7 * (normal(random, predicted) + normal(random, predicted[::4]).repeat(4))


@pytest.mark.slow
@pytest.mark.parametrize("count", [12, 48])
@pytest.mark.parametrize(("errors_of", "layers"), [(normal, 1), (heavy_and_growing, 1), (shared_by_profiles, 4)])
def test_a_sound_model_fails_about_one_time_in_twenty_at_most(errors_of, layers, count):
    assert failing_share(errors_of, count, layers) <= 0.07  # 5%, and the simulation's own error


@pytest.mark.parametrize("fault", [{"bias": 0.3}, {"scale": 2}])
def test_a_faulty_model_fails(fault):
    assert failing_share(normal, 24, trials=40, **fault) >= 0.8
