import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ikpls.numpy import PLS
from sklearn.cross_decomposition import PLSRegression

from loamlight.regressors import PLSR
from loamlight.regressors.folds import assign_folds, splits
from loamlight.regressors.plsr_folds import cross_validated_estimates
from tests.soils import made_up_soils


@given(
    seed=st.integers(0, 1000),
    samples=st.integers(15, 60),
    stride=st.sampled_from([1, 20]),
    components=st.integers(1, 10),
)
def test_it_equals_scikit_learn(seed, samples, stride, components):
    spectra, y = made_up_soils(samples, seed)
    X = spectra.values[:, ::stride]
    ours, theirs = PLSR(components).fit(X, y), PLSRegression(components, scale=False).fit(X, y)
    np.testing.assert_allclose(ours.predict(X * 1.01), theirs.predict(X * 1.01), atol=1e-6)

    explained = theirs.y_loadings_[0] ** 2 * (theirs.x_scores_**2).sum(axis=0)
    vip = np.sqrt(X.shape[1] * theirs.x_weights_**2 @ explained / explained.sum())
    np.testing.assert_allclose(ours.importance()["vip"], vip, atol=1e-6)


@pytest.mark.parametrize(("samples", "stride", "folds"), [(70, 1, None), (70, 1, 7), (70, 10, None), (70, 1, 40)])
def test_all_folds_at_once_equal_ikpls_fold_by_fold(samples, stride, folds):
    spectra, y = made_up_soils(samples)
    X, fold_of, expected = spectra.values[:, ::stride], assign_folds(samples, folds), np.empty((samples, 15))
    for train, test in splits(fold_of):
        peer = PLS(algorithm=1, scale_X=False, scale_Y=False)
        peer.fit(X[train], y[train], 15)
        expected[test] = peer.predict(X[test])[:, :, 0].T
    np.testing.assert_allclose(cross_validated_estimates(X, y, fold_of, 15), expected, atol=1e-7)


def test_components_beyond_the_rank_add_nothing():
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(30, 3))
    X, y = factors @ rng.normal(size=(3, 50)), factors[:, 0] + rng.normal(size=30)
    np.testing.assert_allclose(PLSR(10).fit(X, y).predict(X), PLSR(3).fit(X, y).predict(X), atol=1e-8)
    estimates = cross_validated_estimates(X, y, np.arange(30), 10)
    np.testing.assert_allclose(estimates[:, 9], estimates[:, 2], atol=1e-8)


@given(groups=st.lists(st.integers(0, 30), min_size=2, max_size=200), folds=st.integers(2, 12))
def test_folds_keep_groups_whole_and_none_is_empty(groups, folds):
    fold_of = assign_folds(len(groups), folds, np.array(groups))
    assert len(set(zip(groups, fold_of, strict=True))) == len(set(groups))
    assert set(fold_of) == set(range(min(folds, len(set(groups)))))
