"""Short ways to read files and to look at the outcome."""

import numpy as np
import pytest

from loamlight.errors import InputError
from loamlight.readers import File, ReadOptions, read_files
from tests.files import soil_like

NM = np.arange(400, 2501, 25)
SOIL, DARK = soil_like(NM), soil_like(NM, 0.2)
TABLE = [["sample_id", "SOC (g/kg)", *NM.tolist()], ["007", 12.5, *SOIL.tolist()], ["Zürich 2", "", *DARK.tolist()]]


def read(files, *, spectra_only=False, **options):
    """`files` is the content of one file, or contents by name."""
    files = files if isinstance(files, dict) else {"table.csv": files}
    sent = [File(name, content.encode() if isinstance(content, str) else content) for name, content in files.items()]
    return read_files(sent, ReadOptions(**options), spectra_only=spectra_only)


def refusal(files, **options):
    with pytest.raises(InputError) as raised:
        read(files, **options)
    return str(raised.value)


def ids(reading):
    return [scan.sample_id for scan in reading.scans]


def results(reading):
    return [(r.sample_id, r.property, r.value, *filter(None, (r.unit, r.method))) for r in reading.references]


def noted(reading, text):
    return any(text in note for note in reading.notes)


def assert_spectra(reading, *spectra, wavelengths=NM):
    assert len(reading.scans) == len(spectra)
    for scan, spectrum in zip(reading.scans, spectra, strict=True):
        np.testing.assert_allclose(scan.wavelengths, wavelengths, rtol=1e-9)
        np.testing.assert_allclose(scan.reflectance, spectrum, rtol=1e-6)
