import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import zscore
from sklearn import svm
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import polynomial_kernel

from loamlight.regressors import LSSVMR, SVR, CoLSSVMR, Context
from loamlight.regressors.lssvmr import held_out_rmse
from tests import definitions
from tests.soils import made_up_soils

SPECTRA, Y = made_up_soils(40)
X = SPECTRA.values
SCALED = zscore(X, ddof=1)


def test_a_linear_kernel_equals_ridge():
    ridge = Ridge(alpha=1 / 0.3).fit(SCALED, Y)
    np.testing.assert_allclose(LSSVMR("linear", gamma=0.3).fit(X, Y).predict(X), ridge.predict(SCALED), atol=1e-8)


@pytest.mark.parametrize("name", ["rbf", "rbf4", "polynomial"])
def test_lssvmr_solves_its_defining_equations(name):
    K = (
        polynomial_kernel(SCALED, degree=3, gamma=1 / 900)
        if name == "polynomial"
        else definitions.kernel_matrix(name, SCALED, SCALED, 900)
    )
    bias, alpha, _ = definitions.lssvm(K, Y, 50)
    np.testing.assert_allclose(LSSVMR(name, 50, 900, degree=3).fit(X, Y).predict(X), K @ alpha + bias, atol=1e-8)


@given(name=st.sampled_from(["rbf", "rbf4"]), gamma=st.floats(0.1, 1e4), sigma2=st.floats(50, 1e5))
def test_the_tuning_error_equals_refitting_without_each_sample(name, gamma, sigma2):
    K, errors = definitions.kernel_matrix(name, SCALED[:15], SCALED[:15], sigma2), []
    for row in range(15):
        others = np.delete(np.arange(15), row)
        bias, alpha, _ = definitions.lssvm(K[np.ix_(others, others)], Y[others], gamma)
        errors.append(K[row, others] @ alpha + bias - Y[row])
    assert held_out_rmse(K, Y[:15], np.array([gamma]))[0] == pytest.approx(definitions.root_mean_square(errors))


@given(
    seed=st.integers(0, 1000),
    pool=st.integers(0, 13),
    gamma=st.sampled_from([3.0, 300.0, 3e4]),
    sigma2=st.sampled_from([500.0, 2e4]),
    criterion=st.sampled_from(["rmsec", "rmsecv"]),
)
def test_co_training_equals_the_literal_nine_steps(seed, pool, gamma, sigma2, criterion):
    spectra, y = made_up_soils(20 + pool, seed)
    labeled, new, unlabeled = np.split(spectra.values, [15, 20])
    expected, histories = definitions.co_lssvmr(labeled, y[:15], unlabeled, new, gamma, sigma2, criterion)
    context = Context(unlabeled=unlabeled, validation=(new, y[15:20]))
    model = CoLSSVMR(gamma, sigma2, criterion, retune_every=0).fit(labeled, y[:15], context)
    np.testing.assert_allclose(model.predict(new), expected, atol=1e-6)
    np.testing.assert_allclose(
        model.supervised().predict(new), np.mean([h[0].estimates[-5:] for h in histories], 0), atol=1e-6
    )

    literal = [
        (state.rmsec, state.rmsecv, definitions.root_mean_square(state.estimates[-5:] - y[15:20]))
        for both in zip(*histories, strict=True)
        for state in both
    ]
    np.testing.assert_allclose([(s["rmsec"], s["rmsecv"], s["rmsev"]) for s in model.trace_], literal, rtol=1e-5)


def test_retuning_changes_only_the_parameters_left_out():
    model = CoLSSVMR(gamma=(10, 20), retune_every=2).fit(X[:15], Y[:15], Context(unlabeled=X[15:]))
    for name, gamma in (("rbf", 10), ("rbf4", 20)):
        states = [state for state in model.trace_ if state["regressor"] == name]
        assert {state["gamma"] for state in states} == {gamma}
        assert states[0]["sigma2"] == states[1]["sigma2"] != states[2]["sigma2"]


def test_svr_equals_libsvms_own_kernel():
    theirs = svm.SVR(C=10, epsilon=0.1, gamma=1 / 1800, tol=1e-6).fit(SCALED, Y)
    np.testing.assert_allclose(SVR(10, 0.1, 900).fit(X, Y).predict(X), theirs.predict(SCALED), atol=5e-3)
