import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter
from scipy.spatial import ConvexHull
from scipy.special import binom
from scipy.stats import zscore

from loamlight.errors import InputError
from loamlight.spectra import PRESETS, Recipe, Spectra, value
from tests.soils import ASD, made_up_soils

SOILS = made_up_soils(5, wavelengths=ASD)[0]
COARSE = made_up_soils(5)[0]
seeds = st.integers(0, 2**32 - 1)


def through(spectra, *steps):
    return Recipe.of([{"step": step} if isinstance(step, str) else step for step in steps]).apply(spectra)


@given(half=st.integers(2, 12), order=st.integers(2, 4), derivative=st.integers(0, 2))
def test_savitzky_golay_equals_scipy(half, order, derivative):
    got = through(COARSE, {"step": "savgol", "window": 2 * half + 1, "order": order, "derivative": derivative})
    np.testing.assert_allclose(
        got.values, savgol_filter(COARSE.values, 2 * half + 1, order, derivative, 10), atol=1e-10
    )


@given(order=st.floats(0, 2))
def test_the_fractional_derivative_equals_the_studys_sum(order):
    row, lags = COARSE.values[0], np.arange(len(COARSE.wavelengths))
    weights = (-1.0) ** lags * binom(order, lags)
    literal = [weights[: band + 1] @ row[band::-1] for band in lags]
    np.testing.assert_allclose(
        through(COARSE, {"step": "fractional_derivative", "order": order}).values[0], literal, atol=1e-9
    )


@pytest.mark.parametrize("order", [0, 1, 2])
def test_whole_orders_are_plain_differences(order):
    got = through(SOILS, {"step": "fractional_derivative", "order": order, "drop": order})
    np.testing.assert_allclose(got.values, np.diff(SOILS.values, order), atol=1e-15)
    assert got.wavelengths[0] == 350 + order


@pytest.mark.parametrize("end", [1400, 1460])
@pytest.mark.parametrize("step", [{"step": "savgol", "derivative": 1}, {"step": "fractional_derivative", "order": 0.7}])
def test_filters_restart_after_a_mask_however_narrow(step, end):
    masked = through(SOILS, {"step": "mask", "start": 1400, "end": end}, step)
    alone = through(SOILS, {"step": "trim", "start": end + 1}, step)
    np.testing.assert_allclose(masked.values[:, masked.wavelengths > end], alone.values, atol=1e-12)


def test_resampling_never_fills_a_gap():
    gapped = through(SOILS, {"step": "mask", "start": 1340, "end": 1460})
    as_uploaded = Spectra.of(gapped.wavelengths, gapped.values)
    resampled = through(as_uploaded, {"step": "resample", "spacing": 7}).wavelengths
    assert not ((resampled >= 1340) & (resampled <= 1460)).any()
    with pytest.raises(InputError, match="350-1339, 1461-2500 nm, but the model needs 350-2500 nm"):
        as_uploaded.on_grid(ASD, "the model")


@given(seeds)
def test_another_grid_is_interpolated_as_numpy_does(seed):
    target = np.sort(np.random.default_rng(seed).uniform(350, 2500, 300))
    expected = [np.interp(target, COARSE.wavelengths, row) for row in COARSE.values]
    np.testing.assert_allclose(COARSE.on_grid(target, "the model").values, expected)


def test_an_uneven_grid_is_resampled_before_filtering_with_a_note():
    wavelengths = 1e7 / np.linspace(10_000, 4_000, 600)
    slope = through(Spectra.of(wavelengths, wavelengths / 5000), {"step": "savgol", "derivative": 1})
    np.testing.assert_allclose(slope.values, 1 / 5000)
    assert "resampled" in slope.notes[0]


def test_each_scan_is_corrected_at_its_own_splices():
    line = 0.2 + ASD / 1e4
    splices = [(1000.0, 1800.0), (1000.0, 1830.0)]
    stepped = [line - 0.03 * (first >= ASD) + 0.02 * (second < ASD) for first, second in splices]
    np.testing.assert_allclose(
        through(Spectra(ASD, np.array(stepped), ["a", "b"], splices), {"step": "splice", "mode": "shift"}).values,
        [line, line],
    )


@given(seeds)
def test_continuum_removal_divides_by_the_convex_hull_over_wavelength(seed):
    rng = np.random.default_rng(seed)
    wavelengths, row = 400 + rng.uniform(1, 20, 60).cumsum(), rng.uniform(0.05, 1, 60)
    corners = ConvexHull([*zip(wavelengths, row, strict=True), (wavelengths[0], 0), (wavelengths[-1], 0)]).vertices
    upper = np.sort(corners[corners < 60])
    expected = row / np.interp(wavelengths, wavelengths[upper], row[upper])
    np.testing.assert_allclose(through(Spectra.of(wavelengths, row), "continuum_removal").values[0], expected)


@pytest.mark.parametrize("step", ["continuum_removal", "absorbance"])
def test_dark_edges_give_numbers_and_a_note(step):
    dark = COARSE.values.copy()
    dark[:, 0], dark[:, -1] = 0, -0.01
    got = through(COARSE.with_values(dark), step)
    assert np.isfinite(got.values).all()
    assert "was raised" in got.notes[0]


def test_snv_msc_and_detrend_equal_their_definitions():
    np.testing.assert_allclose(through(COARSE, "snv").values, zscore(COARSE.values, axis=1, ddof=1))
    gains, offsets = np.polyfit(COARSE.values.mean(axis=0), COARSE.values.T, 1)[:, :, None]
    np.testing.assert_allclose(through(COARSE, "msc").values, (COARSE.values - offsets) / gains)
    trends = [np.polynomial.Polynomial.fit(COARSE.wavelengths, row, 2)(COARSE.wavelengths) for row in COARSE.values]
    np.testing.assert_allclose(through(COARSE, "detrend").values, COARSE.values - trends, atol=1e-12)


def test_a_fitted_recipe_treats_a_row_the_same_alone_or_in_blocks(monkeypatch):
    recipe = Recipe.of([{"step": "savgol"}, {"step": "msc"}]).fit(COARSE)
    whole = recipe.apply(COARSE).values
    monkeypatch.setattr(value, "BLOCK_VALUES", 1)
    np.testing.assert_allclose(recipe.apply(COARSE).values, whole)
    np.testing.assert_allclose(recipe.apply(COARSE[3:4]).values[0], whole[3])


def test_the_presets_bands():
    bands = {name: len(Recipe.of(name).apply(SOILS).wavelengths) for name in PRESETS}
    assert bands == {"soil_carbon": 684, "soil_salinity": 2001, "canopy_nitrogen": 1951 - 121 - 191}


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        (["snv", "absorbance"], "needs reflectance"),
        (["savgol", "splice"], "put splice before"),
        ([{"step": "savgol", "window": 8}], "must be odd"),
        ([{"step": "savgol", "window": 301}], "wider than"),
        ([{"step": "trim", "start": 3000, "end": 4000}], "350-2500 nm"),
        ([{"step": "resample", "spacing": 0.01}], "over the limit"),
        (["smooth"], "savgol"),
    ],
)
def test_a_recipe_that_cannot_work_says_why(steps, cause):
    with pytest.raises(InputError, match=cause):
        through(COARSE, *steps)


def test_splice_correction_leaves_a_leafs_dark_bands_positive():
    bands = np.arange(400.0, 1400)
    leaf = np.interp(bands, [400, 680, 760, 1400], [0.02, 0.03, 0.5, 0.45])
    stepped = Spectra.of(bands, leaf * np.where(bands <= 1000, 1.15, 1), splices=(1000,))
    np.testing.assert_allclose(Recipe.of([{"step": "splice"}]).apply(stepped).values[0], leaf, rtol=1e-3)
    after = Recipe.of([{"step": "absorbance"}, {"step": "splice"}]).apply(stepped)
    np.testing.assert_allclose(after.values[0], -np.log10(leaf), atol=1e-3)
