import numpy as np
import pytest
from pydantic import ValidationError

from loamlight.errors import InputError
from loamlight.readers import JsonSpectrum, ReadOptions, read_json
from tests.readers.support import DARK, NM, SOIL, assert_spectra, ids


def spectrum(sample_id="S1", wavelengths=NM, values=SOIL, **fields):
    return JsonSpectrum(sample_id=sample_id, wavelengths=list(wavelengths), values=list(values), **fields)


def test_the_documented_example_is_valid():
    (example,) = JsonSpectrum.model_json_schema()["examples"]
    assert read_json([JsonSpectrum(**example)]).scans[0].splices == (1000, 1800)


def test_axis_and_quantity_follow_the_rules_of_tables():
    assert_spectra(read_json([spectrum(wavelengths=NM[::-1] / 1000, values=100 * SOIL[::-1])]), SOIL)
    assert_spectra(read_json([spectrum(values=-np.log10(SOIL))], ReadOptions(quantity="absorbance")), SOIL)
    assert_spectra(read_json([spectrum(values=[None, *SOIL[1:]])]), SOIL[1:], wavelengths=NM[1:])


def test_order_is_kept_across_grids_and_equal_grids_are_shared():
    reading = read_json([spectrum("a"), spectrum("b", NM[1:], DARK[1:]), spectrum(7), spectrum("d", NM[::-1])])
    assert ids(reading) == ["a", "b", "7", "d"]
    assert reading.scans[0].wavelengths is reading.scans[2].wavelengths is reading.scans[3].wavelengths


@pytest.mark.parametrize(
    ("spectra", "cause"),
    [
        ([], "no spectra"),
        ([spectrum(values=SOIL[1:])], "85 wavelengths but 84 values"),
        ([spectrum(), spectrum("S2", values=[np.inf, *SOIL[1:]])], "'S2' .* no value at 400 nm"),
        ([spectrum(values=-np.log10(SOIL))], "`quantity`"),
        ([spectrum(wavelengths=[], values=[])], "two bands"),
        ([spectrum(wavelengths=[np.nan, *NM[1:]])], "wavelengths"),
        ([spectrum(wavelengths=[NM[1], *NM[1:]])], "more than one band"),
        ([spectrum("a\0")], "control character"),
        ([spectrum(" ")], "empty"),
    ],
)
def test_refusals(spectra, cause):
    with pytest.raises(InputError, match=cause):
        read_json(spectra)


def test_metadata_is_text_under_lower_case_names():
    spectra = [spectrum(metadata={"Soil  Profile": 12.0, "plot": 7, "site": None}), spectrum(metadata={"plot": "8"})]
    assert read_json([*spectra, spectrum("S2")]).metadata == {"S1": {"soil profile": "12", "plot": "7"}}


@pytest.mark.parametrize(
    "fields",
    [
        {"values": ["x"] * 1000},
        {"wavelengths": ["x"] * 1000},
        {"splices": ["x"] * 1000},
        {"warnings": [[]] * 1000},
        {"metadata": {str(number): [] for number in range(1000)}},
        {"metadata": {"plot": "x" * 2001}},
    ],
)
def test_validation_stops_at_the_first_fault(fields):
    with pytest.raises(ValidationError) as raised:
        spectrum(**fields)
    assert raised.value.error_count() == 1
