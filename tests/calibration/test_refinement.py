"""The process on an order's errors, against scikit-learn and against literal definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from loamlight.calibration.refinement.kriging import USUAL, ErrorPrior, Neighbourhood, kriged
from loamlight.calibration.refinement.planning import planned

ROWS = np.arange(30)


def neighbourhood(seed, groups=ROWS // 3):
    return Neighbourhood.of(np.random.default_rng(seed).normal(size=(30, 4)), groups)


def test_the_posterior_is_scikit_learns():
    prior = ErrorPrior(hypotheses=[[0.2, 0.5, 0, 0, 0.3]], chances=[1], analyses=4)
    samples, errors = neighbourhood(0), np.random.default_rng(1).normal(1, 2, 8)
    expected, sizes = kriged(samples, ROWS[:8], errors, prior)
    kernel = ConstantKernel(0.2) + 0.5 * Matern(1, nu=1.5) + WhiteKernel(0.3)
    process = GaussianProcessRegressor(kernel, optimizer=None).fit(samples.points[:8], errors)
    mean, deviations = process.predict(samples.points[8:], return_std=True)
    scale = (4 + errors @ process.alpha_) / (4 + 8)
    np.testing.assert_allclose([expected[8:], sizes[8:]], [mean, np.sqrt(scale) * deviations], atol=1e-8)
    for row in range(8):
        others = np.delete(ROWS[:8], row)
        assert process.fit(samples.points[others], errors[others]).predict(samples.points[[row]]) == pytest.approx(
            expected[row]
        )


@given(seed=st.integers(0, 1000), groups=st.sampled_from([None, ROWS // 3]))
def test_the_plan_takes_the_best_sample_each_time_and_foresees_its_gain(seed, groups):
    samples, sizes = neighbourhood(seed, groups), np.random.default_rng(seed).uniform(1, 2, 30)
    plan = planned(samples, ROWS[:2], ROWS[2:], sizes, 3)
    prior = samples.covariance(USUAL, ROWS, ROWS) * np.outer(sizes, sizes)

    def deviations(analysed):
        explained = prior[:, analysed] @ np.linalg.solve(prior[np.ix_(analysed, analysed)], prior[analysed])
        return np.sqrt(np.maximum((prior - explained).diagonal(), 0))

    for count in (1, 2, 3):
        known, last = [0, 1, *plan.rows[: count - 1]], plan.rows[count - 1]
        gains = {
            row: np.delete(deviations(known) ** 2 - deviations([*known, row]) ** 2, row).sum()
            for row in np.setdiff1d(ROWS, known)
        }
        assert gains[last] >= 0.98 * max(gains.values())  # the search adds a little noise of its own
        rest = np.setdiff1d(ROWS, [*known, last])
        share = deviations([*known, last])[rest].sum() / deviations([0, 1])[rest].sum()
        assert plan.remaining[count - 1] == pytest.approx(share)


def test_errors_drawn_from_the_prior_are_covered_whatever_their_scale():
    random, covered = np.random.default_rng(0), []
    for seed in range(150):
        samples = neighbourhood(seed)
        scale = np.sqrt(ErrorPrior.analyses / random.chisquare(ErrorPrior.analyses))
        errors = scale * random.multivariate_normal(np.zeros(30), samples.covariance(USUAL, ROWS, ROWS))
        expected, sizes = kriged(samples, ROWS[::3], errors[::3], ErrorPrior())
        covered.append(np.delete(np.abs(errors - expected) <= 1.645 * sizes, ROWS[::3]))
    assert np.mean(covered) == pytest.approx(0.9, abs=0.04)
