"""What a transfer and a correction vouch for, on real soils."""

from dataclasses import replace

import numpy as np
import pytest

from loamlight.calibration import Pools, calibrate, file
from loamlight.calibration.adjustment.correction import correct
from loamlight.calibration.adjustment.evidence import spans
from loamlight.calibration.adjustment.monitoring import CheckValues
from loamlight.calibration.adjustment.transfer import mismatched, transfer
from loamlight.demo.soils import load_soils
from loamlight.errors import InputError

SOILS, MATTER = load_soils("SL.125")
RANKED = np.argsort(MATTER)


@pytest.fixture(scope="module")
def model():
    return calibrate(Pools.of(SOILS[::2], MATTER[::2]), "plsr")[0]


def on_second(spectra):
    gains = np.random.default_rng(0).normal(0.9, 0.005, (len(spectra), 1))
    return spectra.with_values(spectra.values * gains + spectra.wavelengths / 1e5)


def beyond_standards(calibration, rows):
    estimates = calibration.predict(on_second(SOILS[rows])).estimates
    return np.mean(["beyond_standards" in estimate.flags for estimate in estimates])


def test_soils_beyond_a_transfers_standards_are_flagged_also_after_a_correction(model):
    standards, alike, rich = RANKED[:60:3], RANKED[1:60:3], RANKED[-8:]
    moved = transfer(model, SOILS[standards], on_second(SOILS[standards]), 0.5)[0]
    values = moved.values(on_second(SOILS[alike]))
    checks = CheckValues(SOILS[alike].ids, [], [""] * 20, values, values + 2, np.ones(20))
    corrected = correct(moved, checks, 0.5, slope=False)[0]
    for calibration in (moved, file.from_bytes(file.to_bytes(corrected))[0]):
        assert beyond_standards(calibration, alike) <= 0.15
        assert beyond_standards(calibration, rich) == 1


def test_a_transfer_to_scans_that_say_nothing_of_the_soils_is_refused(model):
    standards = SOILS[RANKED[::6]]
    blind = standards.with_values(np.tile(standards.values.mean(axis=0), (len(standards), 1)))
    with pytest.raises(InputError, match=r"does not beat chance.*worst pairs are SL-"):
        transfer(model, standards, blind, 0.3)


@pytest.mark.parametrize("seed", range(5))
def test_exactly_the_swapped_pair_is_named(model, seed):
    rows = np.random.default_rng(seed).permutation(len(SOILS))[:15]
    first, second = model.domain.points_of(SOILS[rows]), model.domain.points_of(on_second(SOILS[rows]))
    assert mismatched(first, second) == {}
    assert mismatched(first, second[[1, 0, *range(2, 15)]]) == {0: 1, 1: 0}


def test_random_check_samples_span_the_calibration_and_the_richest_do_not(model):
    def spanned(spectra):
        return spans(model.domain.points_of(model.standardised(spectra)), model.domain.known_points)

    drawn = [SOILS[1::2][np.random.default_rng(seed).permutation(62)[:15]] for seed in range(20)]
    assert np.mean([spanned(spectra) for spectra in drawn]) >= 0.9
    assert not spanned(SOILS[RANKED[-15:]])
    assert not spanned(replace(drawn[0], values=drawn[0].values / 2))
