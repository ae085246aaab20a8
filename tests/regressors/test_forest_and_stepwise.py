import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import f
from sklearn.ensemble import RandomForestRegressor

from loamlight.regressors import Context, Forest, Stepwise
from tests.soils import made_up_soils

SPECTRA, Y = made_up_soils(60)
X = SPECTRA.values


def test_flat_arrays_predict_as_scikit_learns_forest():
    ours = Forest(trees=30, max_features=7).fit(X[:40], Y[:40])
    theirs = RandomForestRegressor(30, max_features=7, min_samples_split=3, random_state=0).fit(X[:40], Y[:40])
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), rtol=1e-12)
    np.testing.assert_allclose(ours.importance()["forest_importance"], theirs.feature_importances_)


def test_tiny_derivatives_still_split():
    forest = Forest(trees=30, max_features=7)
    np.testing.assert_allclose(forest.fit(X / 2**30, Y).predict(X / 2**30), forest.fit(X, Y).predict(X))


def test_the_studys_forest_is_available_by_name():
    chosen = Forest("salinity_study").fit(X[:12], Y[:12]).chosen()
    assert chosen == {"trees": 500, "max_features": 2, "min_samples_split": 3, "seed": 0}


def test_stepwise_reports_the_wavelengths_that_matter():
    rng = np.random.default_rng(0)
    bands = rng.normal(size=(80, 30))
    y = 3 * bands[:, 4] - 2 * bands[:, 17] + rng.normal(0, 0.1, 80)
    model = Stepwise(p_enter=1e-4).fit(bands, y, Context(wavelengths=400.0 + np.arange(30)))
    assert model.details() == {"wavelengths": [404, 417]}
    np.testing.assert_allclose(model.coefficients_[[4, 17]], [3, -2], atol=0.05)


@given(seed=st.integers(0, 1000))
def test_stepwise_stops_where_no_f_test_moves_a_band(seed):
    rng = np.random.default_rng(seed)
    bands = rng.normal(size=(40, 8)) @ rng.normal(size=(8, 8))
    y = bands[:, :3] @ rng.normal(size=3) + rng.normal(size=40)
    chosen = set(Stepwise(most_bands=20).fit(bands, y).bands_)

    def p_value(smaller, larger):
        errors = [
            np.linalg.lstsq(np.column_stack([np.ones(40), bands[:, list(columns)]]), y)[1][0]
            for columns in (smaller, larger)
        ]
        return f.sf((errors[0] - errors[1]) / errors[1] * (39 - len(larger)), 1, 39 - len(larger))

    assert all(p_value(chosen - {band}, chosen) <= 0.10 for band in chosen)
    assert all(p_value(chosen, chosen | {band}) >= 0.05 for band in set(range(8)) - chosen)
