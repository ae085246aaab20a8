import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cross_decomposition import PLSRegression
from sklearn.gaussian_process.kernels import Matern

from loamlight.demo.soils import load_soils
from loamlight.regressors import Auto, Context
from loamlight.regressors.auto import process, regressor
from loamlight.regressors.auto.embedding import embeddings
from loamlight.regressors.auto.process import LENGTHS, Modes, fit_process, kernels
from loamlight.regressors.auto.scales import Scales
from loamlight.regressors.auto.views import VIEWS, viewer

WAVELENGTHS = np.arange(1000.0, 1600, 10)
CONTEXT = Context(WAVELENGTHS)


def mixtures(count, wavelengths=WAVELENGTHS, seed=0):
    """Three absorbers on a varying baseline. The target is the one at 1150 nm."""
    random = np.random.default_rng(seed)
    amounts = random.uniform(0.5, 3, (count, 3))
    peaks = np.exp(-(((wavelengths - np.array([[1150], [1300], [1480]])) / 30) ** 2))
    absorbance = random.uniform(0.6, 1, (count, 1)) + 0.1 * amounts @ peaks
    return np.exp(-absorbance) + random.normal(0, 2e-4, absorbance.shape), amounts[:, 0]


def rmse(estimates, y):
    return np.sqrt(np.mean((estimates - y) ** 2))


def estimate(fitted, points):
    return fitted.bias + (kernels(points, fitted.centres) @ fitted.alpha).sum(axis=0)


@pytest.fixture(scope="module")
def model():
    return Auto().fit(*mixtures(40), CONTEXT)


class TestProcess:
    points = np.random.default_rng(1).normal(0, 0.4, (25, 3))
    new = np.random.default_rng(2).normal(0, 0.4, (6, 3))
    y = 5 + np.sin(2 * points[:, 0]) + np.random.default_rng(3).normal(0, 0.1, 25)

    @staticmethod
    def kriging(points, y, new, length, noise):
        """Estimates and the restricted log likelihood, up to a constant, by the textbook formulas."""
        kernel = Matern(length, nu=1.5)
        inverse = np.linalg.inv(kernel(points) + noise * np.eye(len(y)))
        mean = inverse.sum(axis=0) @ y / inverse.sum()
        misfit = (y - mean) @ inverse @ (y - mean)
        likelihood = (np.linalg.slogdet(inverse)[1] - np.log(inverse.sum()) - (len(y) - 1) * np.log(misfit)) / 2
        return mean + kernel(new, points) @ inverse @ (y - mean), likelihood

    def averaged(self, rows, new):
        grid = [(length, noise) for length in LENGTHS for noise in process.NOISES]
        belief = np.exp([self.kriging(self.points, self.y, new, *pair)[1] / process.TEMPERATURE for pair in grid])
        estimates = [self.kriging(self.points[rows], self.y[rows], new, *pair)[0] for pair in grid]
        return np.average(estimates, axis=0, weights=belief)

    def test_is_kriging_averaged_by_likelihood(self):
        fitted = fit_process(Modes.of(self.points), self.y[:, None])
        np.testing.assert_allclose(estimate(fitted, self.new)[:, 0], self.averaged(slice(None), self.new), rtol=1e-6)

    @pytest.mark.parametrize("row", [0, 11, 24])
    def test_held_out_estimates_equal_refits(self, row):
        fitted = fit_process(Modes.of(self.points), self.y[:, None])
        refit = self.averaged(np.arange(25) != row, self.points[[row]])
        np.testing.assert_allclose(fitted.held_out[row], refit, rtol=1e-6)

    def test_held_out_estimates_leave_whole_groups_out(self):
        groups = np.minimum(np.arange(25), 21)
        fitted = fit_process(Modes.of(self.points), self.y[:, None], groups=groups)
        np.testing.assert_allclose(fitted.held_out[21:, 0], self.averaged(groups < 21, self.points[21:]), rtol=1e-5)

    def test_approximation_is_exact_when_every_sample_is_a_centre(self):
        exact, built = (
            fit_process(Modes.of(self.points, centres), self.y[:, None]) for centres in (None, self.points[::-1])
        )
        np.testing.assert_allclose(estimate(built, self.new), estimate(exact, self.new), rtol=1e-4)
        np.testing.assert_allclose(built.held_out, exact.held_out, rtol=1e-4)


class TestViews:
    def test_a_slope_ignores_the_step_across_a_gap_and_uneven_spacing(self):
        bands = np.concatenate([np.geomspace(400, 1300, 400), np.arange(1500.0, 2000, 2)])
        line = 0.1 + bands / 10_000 + 0.3 * (bands > 1400)
        slopes = viewer(bands)(line[None], True)[[view.name for view in VIEWS].index("reflectance slope")]
        np.testing.assert_allclose(slopes, slopes.mean(), rtol=1e-6)

    def test_embeddings_are_centred_and_a_unit_apart(self):
        views = viewer(WAVELENGTHS)(mixtures(30)[0], True)
        for embedding in embeddings(views):
            points = embedding(views)
            np.testing.assert_allclose(points.mean(axis=0), 0, atol=1e-8)
            assert np.mean(np.sum((points[:, None] - points) ** 2, axis=2)) == pytest.approx(1)


@given(st.lists(st.floats(-1e6, 1e6).map(lambda value: round(value, 6)), min_size=1, max_size=20))
@settings(derandomize=True, deadline=None)
def test_every_scale_leads_back_to_the_values(values):
    y = np.array(values)
    scales = Scales.of(y)
    np.testing.assert_allclose(scales.back(scales.forward(y)), np.tile(y[:, None], 3), atol=1e-6)


def test_beats_plsr_on_real_soils():
    spectra, carbon = load_soils("SL.125")
    spectra = Auto().default_recipe(spectra).apply(spectra)
    X, (train, test) = spectra.values, np.split(np.random.default_rng(0).permutation(len(carbon)), [50])
    fitted = Auto().fit(X[train], carbon[train], Context(spectra.wavelengths))
    rivals = [PLSRegression(count, scale=False).fit(X[train], carbon[train]) for count in range(2, 16)]
    assert rmse(fitted.predict(X[test]), carbon[test]) < min(rmse(r.predict(X[test]), carbon[test]) for r in rivals)


@pytest.mark.parametrize(
    "wavelengths",
    [
        np.arange(1000.0, 1600),
        np.arange(1000.0, 1600, 30),
        np.geomspace(1000, 1600, 150),
        np.concatenate([np.arange(1000.0, 1340, 5), [1400], np.arange(1460.0, 1600, 5)]),
    ],
    ids=["dense", "coarse", "uneven", "gaps"],
)
def test_learns_on_any_grid(wavelengths):
    X, y = mixtures(70, wavelengths)
    fitted = Auto().fit(X[:30], y[:30], Context(wavelengths, unlabeled=X[30:50]))
    assert rmse(fitted.predict(X[50:]), y[50:]) < 0.1 * y.std()


@pytest.mark.parametrize(
    "transform",
    [lambda X: -np.log10(X), lambda X: np.diff(np.log(X)) / 1000, lambda X: X - X.mean(axis=1, keepdims=True)],
    ids=["absorbance", "derivative", "centred"],
)
def test_learns_from_transformed_spectra_without_wavelengths(transform):
    X, y = mixtures(60)
    assert Auto().fit(transform(X[:40]), y[:40]).score(transform(X[40:]), y[40:]) > 0.95


@pytest.mark.parametrize(
    "target",
    [lambda y: np.exp(2 * y), lambda y: np.maximum(y - 1.5, 0), lambda y: y - 2, lambda y: -y],
    ids=["skewed", "zeros", "both signs", "negative"],
)
def test_learns_awkward_targets(target):
    X, y = mixtures(80)
    assert Auto().fit(X[:50], target(y[:50]), CONTEXT).score(X[50:], target(y[50:])) > 0.95


def test_many_labels_make_a_model_of_bounded_size(monkeypatch):
    monkeypatch.setattr(regressor, "MOST_SELECTION_LABELS", 30)
    monkeypatch.setattr(regressor, "MOST_CENTRES", 50)
    X, y = mixtures(250)
    fitted = Auto().fit(X[:200], y[:200], CONTEXT)
    assert fitted.centres_.shape[1] == 50
    assert rmse(fitted.predict(X[200:]), y[200:]) < 0.02 * y.std()


@given(
    rows=st.integers(2, 10),
    bands=st.integers(1, 12),
    levels=st.lists(st.sampled_from([-0.1, 0, 0.3, 0.5, 1.2]), min_size=1, max_size=4),
    values=st.lists(st.sampled_from([-3.0, 0, 1e-6, 1, 1e6]), min_size=1, max_size=3),
    seed=st.integers(0, 100),
)
@settings(max_examples=25, derandomize=True, deadline=None)
def test_degenerate_data_gives_bounded_estimates(rows, bands, levels, values, seed):
    random = np.random.default_rng(seed)
    X, y = random.choice(levels, (rows, bands)).astype(float), random.choice(values, rows).astype(float)
    fitted = Auto().fit(X, y)
    estimates = fitted.predict(np.vstack([X, 100 * random.normal(size=(3, bands))]))
    assert (estimates >= y.min() - np.ptp(y) / 2).all()
    assert (estimates <= y.max() + np.ptp(y) / 2).all()
    assert np.isfinite(fitted.importance()["sensitivity"]).all()


def test_estimates_follow_the_unit_of_the_target(model):
    (X, y), new = mixtures(40), mixtures(5, seed=1)[0]
    np.testing.assert_allclose(Auto().fit(X, 1000 * y, CONTEXT).predict(new), 1000 * model.predict(new), rtol=1e-6)


def test_a_row_is_estimated_alike_alone_and_in_a_batch(model):
    X = mixtures(70, seed=1)[0]
    np.testing.assert_allclose(model.predict(X), [model.predict(row[None])[0] for row in X], rtol=1e-7)
    assert model.predict(X[:0]).shape == (0,)


def test_fitting_is_repeatable(model):
    X = mixtures(5, seed=1)[0]
    np.testing.assert_allclose(Auto().fit(*mixtures(40), CONTEXT).predict(X), model.predict(X), rtol=1e-9)


def test_explanations_point_to_the_absorber(model):
    assert WAVELENGTHS[model.importance()["sensitivity"].argmax()] == pytest.approx(1150, abs=60)
    members = json.loads(json.dumps(model.chosen()))["members"]
    assert members[0]["start"] <= 1150 <= members[0]["end"]
    assert sum(member["weight"] for member in members) == pytest.approx(1, abs=1e-3)
