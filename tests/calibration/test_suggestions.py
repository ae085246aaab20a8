import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from loamlight.calibration import suggestions
from loamlight.calibration.suggestions import NOISE, most_informative, suggest
from loamlight.spectra import Spectra
from tests.soils import made_up_soils

WAVELENGTHS = np.arange(400.0, 2400, 20)
SOIL = 2 * made_up_soils(1, wavelengths=WAVELENGTHS)[0].values


def soils(kinds, seed=0):
    """One spectrum for each of `kinds`; those of a kind are alike."""
    kinds, random = np.asarray(kinds)[:, None], np.random.default_rng(seed)
    feature = np.exp(-(((WAVELENGTHS - 700 - 400 * kinds) / 150) ** 2))
    level = 0.2 + 0.1 * kinds + random.normal(0, 0.005, kinds.shape)
    return Spectra.of(WAVELENGTHS, SOIL * level * (1 - random.normal(0.3, 0.01, kinds.shape) * feature))


def test_each_choice_is_the_best_by_literal_refits():
    points, kernel = np.random.default_rng(0).normal(size=(15, 3)), Matern(2, nu=1.5)

    def variances(rows):
        process = GaussianProcessRegressor(kernel, alpha=NOISE, optimizer=None)
        if rows:
            process.fit(points[rows], np.zeros(len(rows)))
        return process.predict(points, return_std=True)[1] ** 2

    expected = []
    for _ in range(6):
        falls = {row: variances(expected) - variances([*expected, row]) for row in range(15) if row not in expected}
        expected.append(max(falls, key=lambda row: np.delete(falls[row], row).sum()))
    assert most_informative(kernel(points), 6).tolist() == expected


def test_every_kind_of_soil_is_covered_first():
    kinds = np.repeat([0, 1, 2, 3], [30, 10, 10, 5])
    assert sorted(kinds[suggest(soils(kinds), 4)]) == [0, 1, 2, 3]


def test_kinds_already_analysed_wait():
    kinds = np.repeat([0, 1, 2], [30, 30, 5])
    assert kinds[suggest(soils(kinds), 1, labeled=soils([0, 0, 1, 1], seed=1))] == [2]


def test_a_stray_scan_is_not_the_first_choice():
    pool = soils(np.linspace(0, 3, 60))
    pool.values[7] = np.random.default_rng(0).uniform(0, 1, len(WAVELENGTHS))
    assert 7 not in suggest(pool, 5)


def test_white_panels_come_last():
    pool = made_up_soils(60)[0]
    pool.values[:6] = np.random.default_rng(0).normal(0.97, 0.003, pool.values[:6].shape)
    assert sorted(suggest(pool, 60)[-6:]) == list(range(6))


@given(kinds=st.lists(st.integers(0, 3), min_size=1, max_size=12), count=st.integers(0, 15))
@settings(max_examples=30, derandomize=True, deadline=None)
def test_a_shorter_list_starts_a_longer_one(kinds, count):
    everything = suggest(soils(kinds), len(kinds))
    assert sorted(everything) == list(range(len(kinds)))
    assert suggest(soils(kinds), count).tolist() == everything[:count].tolist()


@pytest.mark.parametrize("level", [0, 0.4])
def test_identical_spectra_are_each_suggested_once(level):
    assert sorted(suggest(Spectra.of(WAVELENGTHS, np.full((5, len(WAVELENGTHS)), level)), 5)) == [0, 1, 2, 3, 4]


def test_a_large_pool_is_sampled_and_can_still_be_exhausted(monkeypatch):
    monkeypatch.setattr(suggestions, "MOST_CANDIDATES", 30)
    kinds = np.repeat([0, 1, 2], 40)
    order = suggest(soils(kinds), 120)
    assert sorted(kinds[order[:3]]) == [0, 1, 2]
    assert sorted(order) == list(range(120))
