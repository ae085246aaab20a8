"""Real files against values from independent readers, where a folder of them lies beside the repository."""

import json
from pathlib import Path

import numpy as np
import pytest

from loamlight.errors import InputError
from loamlight.readers import File, ReadOptions, read_files

SHARED = Path(__file__).parents[3] / "shared"


def cases(path):
    return json.loads(path.read_text()) if path.exists() else {}


FILES, SETS = cases(SHARED / "files/expected.json"), cases(SHARED / "data/sets.json")


def files_of(name):
    paths = [SHARED / "files" / part for part in (name, FILES[name].get("with")) if part]
    return [File(path.name, path.read_bytes()) for path in paths]


@pytest.mark.parametrize("spectra_only", [True, False])
@pytest.mark.parametrize("name", FILES)
def test_a_real_file_gives_the_expected_values(name, spectra_only):
    case = FILES[name]
    options = ReadOptions(quantity=case.get("quantity"))
    if "refusal_mentions" in case:
        with pytest.raises(InputError, match=case["refusal_mentions"]):
            read_files(files_of(name), options, spectra_only=spectra_only)
        return
    scans = read_files(files_of(name), options, spectra_only=spectra_only).scans
    first = scans[0]
    assert len(scans) == case["spectra"]
    assert (np.diff(first.wavelengths) > 0).all()
    for wavelength, expected in case["reflectance"].items():
        band = np.abs(first.wavelengths - float(wavelength)).argmin()
        assert first.wavelengths[band] == pytest.approx(float(wavelength), abs=0.01)
        assert first.reflectance[band] == pytest.approx(expected, rel=1e-4)
    assert list(first.splices) == case.get("splices", list(first.splices))


@pytest.mark.parametrize("name", [name for name in FILES if not name.startswith("tables")])
def test_a_real_file_cut_short_is_refused(name):
    file, *others = files_of(name)
    with pytest.raises(InputError, match=r"truncated|white reference"):
        read_files([File(file.name, file.content[: min(len(file.content) // 2, 20_001)]), *others])


@pytest.mark.parametrize("name", SETS)
def test_the_quantity_of_a_real_library_is_told_or_asked_for(name):
    files = [File(f"{name}.csv.gz", (SHARED / f"data/{name}.csv.gz").read_bytes())]
    if SETS[name]["quantity"] == "absorbance":
        with pytest.raises(InputError, match="`quantity`"):
            read_files(files)
        return
    reading = read_files(files)
    assert reading.sources[0].quantity == SETS[name]["quantity"]
    properties = {reference.property for reference in reading.references}
    assert SETS[name]["property"] in properties
    assert not properties & {"depth_top_cm", "group", "split"}
