import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loamlight.calibration import Pools, calibrate
from loamlight.calibration.training.foreign import foreign_scans
from loamlight.calibration.training.validation import KFold
from loamlight.demo.soils import load_soils
from loamlight.studies.comparison import compare
from loamlight.studies.learning_curve import learning_curve
from tests.soils import made_up_soils

FAULTS = {
    "white": lambda values: np.full_like(values, 0.97),
    "reversed": lambda values: values[:, ::-1],
    "absorbance": lambda values: -np.log10(values),
}


@given(seed=st.integers(0, 1000), count=st.integers(0, 10), fault=st.sampled_from(sorted(FAULTS)))
def test_strays_are_found_even_in_company(seed, count, fault):
    spectra = made_up_soils(50, seed)[0]
    spectra.values[:count] = FAULTS[fault](spectra.values[:count])
    assert np.flatnonzero(foreign_scans(spectra)).tolist() == list(range(count))


@pytest.mark.parametrize("name", ["SSP.460", "SL.125", "RP.62"])
def test_no_real_soil_is_a_stray(name):
    assert not foreign_scans(load_soils(name)[0]).any()


def test_a_large_second_material_is_kept():
    spectra = made_up_soils(50)[0]
    spectra.values[:18] = spectra.values[:18, ::-1]
    assert not foreign_scans(spectra).any()


def test_a_labeled_panel_does_not_teach_the_model_to_accept_panels():
    spectra, carbon = made_up_soils(40)
    spectra.values[3] = 0.85
    calibration, assessment = calibrate(Pools.of(spectra, carbon), "plsr")
    assert assessment.strays == ["S003"]
    assert calibration.predict(spectra[3:4]).estimates[0].status == "rejected"


def test_a_model_of_shifted_values_gives_no_confident_number():
    spectra, carbon = made_up_soils(60)
    calibration, assessment = calibrate(Pools.of(spectra, np.roll(carbon, 1)), "plsr")
    assert "hardly better" in assessment.notes[0]
    assert {estimate.status for estimate in calibration.predict(spectra).estimates} == {"review"}


def test_a_panel_among_few_unlabeled_scans_is_left_out_by_training_and_studies_alike():
    spectra, carbon = made_up_soils(34)
    spectra.values[[3, 33]], carbon[30:] = 0.97, np.nan
    pools = Pools.of(spectra, carbon)
    found = calibrate(pools, "co_lssvmr", validation=KFold(folds=3))[1]
    assert found.unlabeled == 3
    for notes in (found.notes, compare(pools, ["plsr"]).notes):
        assert any("left out: S003, S033" in note for note in notes)
    assert any("left out: S003" in note for note in learning_curve(pools, counts=[10]).notes)
