"""Release 0.1.0 treated mid-infrared spectra as any others, in nm. Its models go on doing so."""

from pathlib import Path

import numpy as np
import pytest

from loamlight.calibration import file
from loamlight.lab.models.loading import current
from tests.mid_infrared import WAVENUMBERS, as_spectra, made_up_absorbance

pytestmark = pytest.mark.slow


def test_it_estimates_as_it_did():
    """`auto` after a trim in nm and a filter, trained on the first 12 of these soils. Its record holds its answers."""
    model, record = file.from_bytes((Path(__file__).parent / "0.1.0/mid_infrared.safetensors").read_bytes())
    soils = as_spectra(made_up_absorbance(15, WAVENUMBERS[::32])[0], WAVENUMBERS[::32])
    np.testing.assert_allclose(model.values(soils[12:]), record["estimates"], rtol=1e-6)


def test_its_record_names_the_region():
    record = current({"validation": {}, "recipe": [], "wavelength_range": "2500-16666.7 nm"})
    assert (record["region"], record["wavenumber_range"]) == ("mid_infrared", "4000-600 cm-1")
    assert record["wavelength_range"] == "2500-16666.7 nm"
