import numpy as np
import pytest

from tests.files import csv_file, soil_like
from tests.readers.support import NM, SOIL, assert_spectra, read, refusal

WAVENUMBERS = np.arange(4000, 599, -20)
MID_INFRARED = np.round(
    0.4 + 0.5 * np.exp(-(((WAVENUMBERS - 3450) / 300) ** 2)) + 0.9 * np.exp(-(((WAVENUMBERS - 1300) / 500) ** 2)), 6
)  # absorbance
FEATURELESS_NM = np.arange(1000, 1300, 10)
FEATURELESS = np.linspace(0.5, 0.4, len(FEATURELESS_NM))


def table(header, values):
    return csv_file([["id", *header], ["A", *values]])


@pytest.mark.parametrize(("first", "last"), [(900, 1700), (1600, 2500), (400, 1000)])
@pytest.mark.parametrize("step", [2, 40])
def test_absorbance_on_part_of_the_range_is_asked_about(first, last, step):
    nm = np.arange(first, last + 1, step)
    assert "look like absorbance" in refusal(table(nm, -np.log10(soil_like(nm))))
    assert_spectra(read(table(nm, soil_like(nm))), soil_like(nm), wavelengths=nm)


@pytest.mark.parametrize("first", [4000, 2600, 1800])
def test_mid_infrared_absorbance_is_asked_about(first):
    kept = first >= WAVENUMBERS
    content = table(WAVENUMBERS[kept], MID_INFRARED[kept])
    assert "`quantity`" in refusal(content, axis_unit="cm-1")
    reading = read(content, axis_unit="cm-1", quantity="absorbance")
    assert_spectra(reading, 10 ** -MID_INFRARED[kept], wavelengths=1e7 / WAVENUMBERS[kept])


@pytest.mark.parametrize("scale", [1, 100])
def test_mid_infrared_reflectance_is_known_by_its_dips(scale):
    reading = read(table(WAVENUMBERS, scale * 10**-MID_INFRARED), axis_unit="cm-1")
    assert_spectra(reading, 10**-MID_INFRARED, wavelengths=1e7 / WAVENUMBERS)


@pytest.mark.parametrize(
    "rows",
    [
        [["name (values are absorbance)", *FEATURELESS_NM], ["A", *FEATURELESS]],
        [["Soils of May, log(1/R)"], ["id", *FEATURELESS_NM], ["A", *FEATURELESS]],
        [["id", "mode", *FEATURELESS_NM], ["A", "Absorbance", *FEATURELESS]],
        [["id", *(f"abs_{nm}" for nm in FEATURELESS_NM)], ["A", *FEATURELESS]],
        [["Wavelength (nm)", "Absorbance (AU)"], *zip(FEATURELESS_NM, FEATURELESS, strict=True)],
        [["Wavelength", "A"], ["nm", "Abs"], *zip(FEATURELESS_NM, FEATURELESS, strict=True)],
        [["YUNITS", "ABSORBANCE"], ["NPOINTS", 30], *zip(FEATURELESS_NM, FEATURELESS, strict=True)],
    ],
)
def test_a_table_that_says_absorbance_is_believed(rows):
    assert_spectra(read(csv_file(rows)), 10**-FEATURELESS, wavelengths=FEATURELESS_NM)


def test_a_mention_of_absorbance_does_not_overrule_the_values():
    assert "look like reflectance" in refusal(b"For the absorbance study\n" + table(NM, SOIL))
    assert_spectra(read(b"Reflectance, from absorbance\n" + table(NM, SOIL)), SOIL)
    assert_spectra(read(csv_file([["Absorbance of extract", "id", *NM], [0.5, "A", *SOIL]])), SOIL)


@pytest.mark.parametrize("values", [np.gradient(SOIL, NM), np.gradient(100 * SOIL, NM), SOIL - SOIL.mean()])
def test_derivatives_and_centred_spectra_are_refused(values):
    assert "derivatives" in refusal(table(NM, values))


@pytest.mark.parametrize("name", ["Transmittance", "Kubelka-Munk", "1st derivative"])
def test_other_quantities_are_refused_by_name(name):
    content = csv_file([["Wavelength", name], *zip(NM, SOIL, strict=True)])
    assert "calls its values" in refusal(content)
    assert_spectra(read(content, quantity="reflectance"), SOIL)
