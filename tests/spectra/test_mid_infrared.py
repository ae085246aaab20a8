"""Recipes, defaults and limits in wavenumbers and absorbance."""

import numpy as np
import pytest
from scipy.signal import detrend, savgol_filter

from loamlight.calibration import calibrate, file
from loamlight.calibration.pools import Pools
from loamlight.errors import InputError
from loamlight.regressors import METHODS
from loamlight.spectra import Recipe
from loamlight.spectra.region import MID_INFRARED, coverage, region_in_text, region_of
from loamlight.spectra.replicates import agreement
from tests.mid_infrared import WAVENUMBERS, as_spectra, made_up_absorbance

ABSORBANCE, CARBON = made_up_absorbance(60)
SOILS = as_spectra(ABSORBANCE)


def through(*steps, spectra=SOILS):
    return Recipe.of([{"step": "absorbance"}, *steps]).apply(spectra)


@pytest.mark.parametrize(
    ("first", "last", "name"),
    [(350, 2500, "vis_nir"), (800, 2780, "vis_nir"), (2500, 3570, "mid_infrared"), (350, 16667, "mid_infrared")],
)
def test_the_region_follows_from_the_range(first, last, name):
    assert region_of(np.linspace(first, last, 500)).name == region_in_text(f"{first}-{last} nm")[0] == name


def test_a_recorded_range_in_nm_gives_its_wavenumbers():
    assert region_in_text("2500-4166.67, 5000-16666.7 nm")[1] == "4000-2400, 2000-600 cm-1"


@pytest.mark.parametrize(("start", "end"), [(3000, 700), (700, 3000)])
def test_ranges_are_in_either_order_and_include_their_ends(start, end):
    limits = {"start": start, "end": end, "unit": "cm-1"}
    assert coverage(through({"step": "trim", **limits}).wavelengths) == "3000-700 cm-1"
    assert coverage(through({"step": "mask", **limits}).wavelengths) == "4000-3002, 698-600 cm-1"


def test_a_range_without_a_unit_is_in_nm():
    assert coverage(through({"step": "trim", "start": 2500, "end": 4000}).wavelengths) == "4000-2500 cm-1"
    with pytest.raises(InputError, match=r"400-2450 nm.*4000-600 cm-1.*`unit`"):
        Recipe.of("soil_carbon").apply(SOILS)


def test_resampling_is_numpys_interpolation():
    found, wanted = through({"step": "resample", "spacing": 7, "unit": "cm-1"}), np.arange(4000, 599, -7)
    np.testing.assert_allclose(1e7 / found.wavelengths, wanted)
    np.testing.assert_allclose(found.values[0], np.interp(wanted, WAVENUMBERS[::-1], ABSORBANCE[0, ::-1]))


@pytest.mark.parametrize("derivative", [0, 1, 2])
def test_filters_are_scipys_on_each_side_of_a_mask(derivative):
    mask = {"step": "mask", "start": 2000, "end": 2000, "unit": "cm-1"}
    found = through(mask, {"step": "savgol", "window": 11, "derivative": derivative})
    sides = (ABSORBANCE[:, side][:, ::-1] for side in (WAVENUMBERS > 2000, WAVENUMBERS < 2000))
    wanted = np.hstack([savgol_filter(side, 11, 2, derivative, delta=2)[:, ::-1] for side in sides])
    np.testing.assert_allclose(found.values, wanted, atol=1e-10)
    assert not found.notes


def test_a_filter_keeps_bands_that_were_resampled_in_nm():
    found = through({"step": "resample", "spacing": 20}, {"step": "savgol"})
    np.testing.assert_allclose(np.diff(found.wavelengths), 20)


def test_detrending_is_scipys():
    found = through({"step": "detrend", "order": 1, "unit": "cm-1"})
    np.testing.assert_allclose(found.values, detrend(ABSORBANCE), atol=1e-10)


@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_no_filter_adds_bands_however_the_headers_were_rounded(decimals):
    bands = np.arange(7498, 400, -1.92867).round(decimals)
    spectra = as_spectra(made_up_absorbance(3, bands)[0], bands)
    recipes = [method().default_recipe(spectra) for method in METHODS.values()]
    assert all(step.unit == "cm-1" for recipe in recipes for step in recipe.steps if hasattr(step, "unit"))
    for recipe in (*recipes, Recipe.of([{"step": "savgol"}, {"step": "fractional_derivative", "order": 0.5}])):
        assert len(recipe.apply(spectra).wavelengths) <= len(bands)


def test_defaults_drop_the_noisy_end_and_carbon_dioxide_but_keep_the_near_infrared():
    bands = np.arange(7500.0, 399, -2)
    spectra = as_spectra(made_up_absorbance(3, bands)[0], bands)
    kept = METHODS["auto"]().default_recipe(spectra).needed_bands(spectra.wavelengths)
    assert coverage(kept) == "7500-2392, 2278-600 cm-1"


@pytest.mark.parametrize(
    ("levels", "apart"),
    [((2, 1.75), [0, 1]), ((2, 2.01, 1.75), [2]), ((2, 1.92), []), ((0.5, 0.57), []), ((0.5, 0.7), [0, 1])],
)
def test_replicates_are_compared_in_absorbance(levels, apart):
    found = agreement(10.0 ** -np.repeat(np.array(levels)[:, None], 50, axis=1), MID_INFRARED)
    assert found.disagreeing == apart
    assert found.absorbance_spread == pytest.approx(np.std(levels, ddof=1))


@pytest.fixture(scope="module")
def model():
    return file.from_bytes(file.to_bytes(calibrate(Pools.of(SOILS[:45], CARBON[:45]))[0]))[0]


def test_new_soils_are_ok_whatever_the_carbon_dioxide(model):
    breath = 0.3 * np.exp(-(((WAVENUMBERS - 2345) / 12) ** 2))
    estimates = model.predict(as_spectra(ABSORBANCE[45:] + breath)).estimates
    assert np.mean([result.status == "ok" for result in estimates]) >= 0.8
    assert np.std([result.value for result in estimates] - CARBON[45:]) < 0.2 * CARBON.std()


REFLECTANCE = SOILS.values[50:51]
WRONG = {
    "blank": 1 + np.random.default_rng(0).normal(0, 0.002, REFLECTANCE.shape),
    "background": 0.5 * np.exp(-(((WAVENUMBERS[None] - 2000) / 1300) ** 2)),
    "reversed": REFLECTANCE[:, ::-1],
    "absorbance as reflectance": ABSORBANCE[50:51],
    "reflectance as absorbance": 10**-REFLECTANCE,
    "percent as a fraction": 100 * REFLECTANCE,
    "a fraction as percent": REFLECTANCE / 100,
}


@pytest.mark.parametrize("name", WRONG)
def test_what_is_no_soil_scan_is_rejected(model, name):
    assert model.predict(SOILS[:1].with_values(WRONG[name])).estimates[0].status == "rejected"


def test_a_model_spells_out_the_unit_of_its_filters():
    calibration, _ = calibrate(Pools.of(SOILS, CARBON), "plsr", recipe=[{"step": "savgol"}])
    assert file.from_bytes(file.to_bytes(calibration))[0].recipe.steps[0].unit == "cm-1"
