"""Moist scans, on real dry soils that are wetted by another theory than the one that Loamlight learns from."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loamlight.calibration import KFold, Pools, calibrate, file
from loamlight.calibration.metrics import rmse
from loamlight.calibration.moisture.learning import names_water
from loamlight.calibration.moisture.wetting import under_film, water_absorption
from loamlight.demo.soils import load_soils
from loamlight.regressors import METHODS
from loamlight.spectra import Spectra
from tests.mid_infrared import as_spectra, made_up_absorbance
from tests.soils import COARSE, made_up_soils, soaked

SOILS, CARBON = load_soils()
KNOWN, NEW = np.split(np.random.default_rng(0).permutation(len(SOILS))[:200], [80])
LEAF = np.interp(
    COARSE, [350, 680, 760, 1300, 1450, 1650, 1930, 2200, 2500], [0.03, 0.04, 0.48, 0.45, 0.15, 0.33, 0.04, 0.17, 0.03]
)


def trained(spectra, values, method="plsr", **options):
    return calibrate(Pools.of(spectra, values), method, validation=KFold(folds=2), **options)[0]


@pytest.fixture(scope="module")
def model():
    return trained(SOILS[KNOWN], CARBON[KNOWN], "lssvmr")


def test_waters_bands_lie_where_the_textbooks_put_them():
    for start, end, peak, least, most in (
        (900, 1100, 975, 0.4, 0.55),
        (1300, 1700, 1450, 27, 33),
        (1800, 2200, 1930, 110, 140),
    ):
        absorption = water_absorption(bands := np.arange(start, end, 1.0))
        assert bands[absorption.argmax()] == pytest.approx(peak, abs=15)
        assert least < absorption.max() < most


@given(st.floats(0, 0.9), st.floats(0, 1), st.floats(0, 0.6))
def test_a_film_returns_the_sum_of_all_its_reflections(soil, transmittance, inner):
    trip = soil * transmittance
    assert under_film(soil, transmittance, inner) == pytest.approx(
        sum(trip * (inner * trip) ** n * (1 - inner) for n in range(60))
    )


def test_wet_soils_are_estimated_as_if_dry_and_stay_ok(model):
    wet = soaked(SOILS[NEW])
    estimates, dry = model.predict(wet).estimates, model.predict(SOILS[NEW]).estimates
    assert all("moist" in estimate.flags for estimate in estimates)
    assert np.mean([estimate.status == "ok" for estimate in estimates]) > 0.8
    assert (
        np.mean([each.lower <= truth <= each.upper for each, truth in zip(estimates, CARBON[NEW], strict=True)]) > 0.85
    )
    assert np.median([(a.upper - a.value) / (b.upper - b.value) for a, b in zip(estimates, dry, strict=True)]) > 1.1
    undried = replace(model, dryer=None).values(wet)
    assert rmse(model.values(wet), CARBON[NEW]) < 0.8 * rmse(undried, CARBON[NEW])


def test_a_scan_gets_the_same_result_alone_and_from_the_models_file(model):
    scans = Spectra.stack([soaked(SOILS[NEW[:1]]), SOILS[NEW[1:2]]])
    loaded = file.from_bytes(file.to_bytes(model))[0]
    for row, together in enumerate(model.predict(scans).estimates):
        (alone,) = loaded.predict(scans[row : row + 1]).estimates
        assert (alone.flags, [alone.value, alone.upper]) == (
            together.flags,
            pytest.approx([together.value, together.upper]),
        )


def test_dry_scans_keep_their_results_but_for_a_few(model):
    pairs = zip(*(each.predict(SOILS[NEW]).estimates for each in (model, replace(model, dryer=None))), strict=True)
    kept = [(now, before) for now, before in pairs if "moist" not in now.flags]
    assert len(kept) > 0.94 * len(NEW)
    assert all(now == before for now, before in kept)


def test_dry_soils_from_another_instrument_are_seldom_taken_for_moist():
    others = load_soils("SL.125")[0]
    known = SOILS[KNOWN]
    shared = (known.wavelengths > 430) & (known.wavelengths < 2450)
    moved = trained(Spectra.of(known.wavelengths[shared], known.values[:, shared]), CARBON[KNOWN])
    assert np.mean(["moist" in estimate.flags for estimate in moved.predict(others).estimates]) < 0.1


def test_a_soil_under_standing_water_is_for_review(model):
    estimates = model.predict(soaked(SOILS[NEW[:20]], water_cm=0.06)).estimates
    assert {("too_wet" in estimate.flags, estimate.status) for estimate in estimates} == {(True, "review")}


def test_a_leaf_or_a_shutter_is_not_dried_into_a_soil(model):
    others = Spectra.of(COARSE, [LEAF, np.zeros_like(LEAF)])
    for estimate in model.predict(others).estimates:
        assert (estimate.status, {"moist", "too_wet"} & set(estimate.flags)) == ("rejected", set())


@pytest.mark.parametrize("method", METHODS)
def test_every_method_recognises_a_moist_scan(method):
    spectra, carbon = made_up_soils(21)
    parameters = {"trees": 30} if method == "rf" else {}
    model = trained(spectra[:20], carbon[:20], method, parameters=parameters)
    assert "moist" in model.predict(soaked(spectra[20:])).estimates[0].flags


def test_only_a_calibration_of_dry_soils_with_waters_band_dries():
    spectra, carbon = made_up_soils(20)
    short = Spectra.of(COARSE[:136], spectra.values[:, :136])
    others = {
        "leaves": spectra.with_values(LEAF * spectra.values / spectra.values.mean(axis=0)),
        "mid-infrared": as_spectra(made_up_absorbance(20)[0]),
        "a short range": short,
        "wet soils": soaked(spectra, 0.006),
        "dry and wet soils": Spectra.stack([spectra[:14], soaked(spectra[14:], 0.006)]),
    }
    assert trained(spectra, carbon).dryer
    assert not trained(spectra, carbon, recipe=[{"step": "trim", "end": 1800}]).dryer
    assert [name for name, scans in others.items() if trained(scans, carbon).dryer] == []


def test_a_calibration_of_damp_soils_takes_damp_scans_as_they_are():
    damp = soaked(SOILS, 0.0005)
    estimates = trained(damp[KNOWN], CARBON[KNOWN]).predict(damp[NEW]).estimates
    assert np.mean(["moist" in estimate.flags for estimate in estimates]) < 0.06


def test_water_is_known_by_its_name_and_ph_in_water_is_not():
    assert all(map(names_water, ["moisture", "Soil water content", "gravimetric_water", "VWC", "Wassergehalt"]))
    assert not any(map(names_water, ["ph water", "ph_h2o", "water holding capacity", "water-stable aggregates"]))


def test_an_empty_recipe_leaves_dry_scans_exactly_as_they_are_and_still_dries_wet_ones():
    model = trained(SOILS[KNOWN], CARBON[KNOWN], recipe=[])
    assert not model.dryer.dry(SOILS[NEW], model.domain).moist.any()
    assert model.dryer.dry(soaked(SOILS[NEW]), model.domain).moist.mean() > 0.9
