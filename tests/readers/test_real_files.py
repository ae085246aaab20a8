"""Real files against values from independent readers.

LimeSoDa's soils and one short made-up scan are always there, so no test is ever skipped. The real instrument files and
other libraries are added if they lie beside the repository.
"""

import gzip
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from LimeSoDa import load_dataset

from loamlight.errors import InputError
from loamlight.readers import File, ReadOptions, read_files

SHARED = Path(__file__).parents[3] / "shared"


def cases(path):
    return json.loads(path.read_text()) if path.exists() else {}


FILES, SETS = cases(SHARED / "files/expected.json"), cases(SHARED / "data/sets.json")
# Its first two detectors overlap from 960 to 1010 nm, so they meet at 985, and the values are its last column over 100.
SHORT_SCAN = b"""/*** Spectra Vista SIG Data ***/
instrument= HI: 1 (HR-1024i)
data=
400.0  500.00  50.00  10.00
600.0  500.00  75.00  15.00
700.0  500.00  100.00  20.00
980.0  500.00  150.00  30.00
1010.0  500.00  155.00  31.00
960.0  800.00  256.00  32.00
1020.0  800.00  264.00  33.00
1400.0  800.00  288.00  36.00
1800.0  800.00  320.00  40.00
2500.0  800.00  280.00  35.00
"""
FILES["short.sig"] = {"spectra": 1, "reflectance": {"400": 0.1, "980": 0.3, "1020": 0.33}, "splices": [980]}
# As each file's header states them or, where detectors overlap, the last band before the middle of the overlap.
SPLICES = {
    "sig/BNL13001_000.sig": [994.2, 1904.9],
    "sig/BNL13001_000_moc.sig": [970, 1901],
    "sig/250527_0942_R001_T002-de.sig": [990, 1900],
}


def files_of(name):
    if name == "short.sig":
        return [File(name, SHORT_SCAN)]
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
    assert list(first.splices) == case.get("splices", SPLICES.get(name, []))


@pytest.mark.parametrize("name", [name for name in FILES if not name.startswith("tables")])
def test_a_real_file_cut_short_is_refused(name):
    file, *others = files_of(name)
    with pytest.raises(InputError, match=r"truncated|white reference"):
        read_files([File(file.name, file.content[: min(len(file.content) // 2, 20_001)]), *others])


def assert_same_as_pandas(reading, table, bands, quantity, measured):
    values = table[bands].to_numpy(float)
    expected = 10**-values if quantity == "absorbance" else values / (100 if quantity == "percent" else 1)
    assert [scan.sample_id for scan in reading.scans] == list(table["sample_id"])
    np.testing.assert_allclose([scan.reflectance for scan in reading.scans], expected, rtol=1e-9)
    found = {item.sample_id: item.value for item in reading.references if item.property == measured.lower()}
    assert found == pytest.approx(table.set_index("sample_id")[measured].dropna().to_dict())


def limesoda_table(name):
    table = load_dataset(name)["Dataset"].head(40)
    bands = [column for column in table if column.startswith("wl_")]
    return table[["SOM_target", *bands]].assign(sample_id=[f"S{row}" for row in range(len(table))]), bands


@pytest.mark.parametrize("name", ["SL.125", "SP.231"])
@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}])
def test_real_soils_are_read_as_pandas_wrote_them(name, dialect):
    table, bands = limesoda_table(name)
    reading = read_files([File("soils.csv", table.to_csv(index=False, **dialect).encode())])
    assert_same_as_pandas(reading, table, bands, "percent", "SOM_target")


def library(name):
    """Its packed bytes, its quantity and its property."""
    if name in SETS:
        return (SHARED / f"data/{name}.csv.gz").read_bytes(), SETS[name]["quantity"], SETS[name]["property"]
    table, bands = limesoda_table(name)
    table[bands] = -np.log10(table[bands] / 100)
    table = (
        table.copy().rename(columns=lambda column: column.removeprefix("wl_")).assign(depth_top_cm=0, group=1, split=2)
    )
    return gzip.compress(table.to_csv(index=False).encode()), "absorbance", "SOM_target"


@pytest.mark.parametrize("name", ["SL.125", *SETS])
def test_a_real_library_is_read_as_pandas_reads_it(name):
    content, quantity, measured = library(name)
    files = [File(f"{name}.csv.gz", content)]
    if quantity == "absorbance":
        with pytest.raises(InputError, match="`quantity`"):
            read_files(files)
    reading = read_files(files, ReadOptions(quantity=quantity if quantity == "absorbance" else None))
    table = pd.read_csv(io.BytesIO(content), compression="gzip", dtype={"sample_id": str})
    assert_same_as_pandas(reading, table, [band for band in table if band[0].isdigit()], quantity, measured)
    assert not {item.property for item in reading.references} & {"depth_top_cm", "group", "split"}
