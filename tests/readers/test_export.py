import csv
import io
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loamlight.readers import ExportRow, Reference, as_text, write_table
from loamlight.schemas.names import printable
from tests.files import TAKEN_AT
from tests.readers.support import NM, SOIL, ids, noted, read, refusal, results

AWKWARD = [
    "007",
    "=1+1",
    "'=1",
    "'a",
    "-3.2",
    "@x",
    "NA",
    "Total",
    "a,b",
    "a;b;c",
    '5" core',
    "#1",
    "1.0",
    "%",
    "mean",
    "a;=1;",
    "a;'=1",
]
NAMES = [
    "soc",
    "depth",
    "id",
    "value",
    "property",
    "unit",
    "quantity",
    "350",
    "x",
    "y",
    "ph (h2o)",
    "n (%)",
    "soc_unit",
]
texts = st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=8).map(printable).map(
    lambda text: text.strip("\ufeff\u200b ")
).filter(bool)
names = st.lists(st.sampled_from([*NAMES, "=x", "wavelength", "scan_name", "meta:a", "a;b"]), unique=True, max_size=4)


@st.composite
def data_sets(draw):
    wavelengths = draw(st.sampled_from([NM[:3], NM[:12] + 0.1, NM[:12] * 10])).astype(float)
    properties, columns = draw(names), draw(names)
    about = {name: (draw(st.none() | texts), draw(st.none() | texts)) for name in properties}
    values = st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([1.234, -999.0]), max_size=3)
    spectra = st.lists(st.floats(-900, 900), min_size=len(wavelengths), max_size=len(wavelengths))
    rows = []
    for sample_id in draw(st.lists(texts, unique=True, min_size=1, max_size=3)):
        references = [Reference(sample_id, name, value, *about[name]) for name in properties for value in draw(values)]
        metadata = {column: draw(texts) for column in columns}
        scans = draw(st.lists(spectra, min_size=0 if references else 1, max_size=2))
        shared = {"references": references, "metadata": metadata}
        described = {"splices": (wavelengths[1],), "taken_at": TAKEN_AT, "warnings": ("Saturated.", "Too warm.")}
        rows += [
            ExportRow(sample_id, np.array(scan), draw(texts), instrument=draw(texts), **described, **shared)
            for scan in scans
        ] or [ExportRow(sample_id, **shared)]
    return wavelengths, rows, properties, columns


@settings(max_examples=150, deadline=None, derandomize=True)
@given(data_sets())
def test_an_export_uploads_again_unchanged(data_set):
    wavelengths, rows, properties, columns = data_set
    content = b"".join(write_table(wavelengths, iter(rows), properties=properties, metadata=columns))
    reading = read(content, quantity="absorbance")

    def described(scan):
        fields = scan.sample_id, scan.name, scan.splices, scan.instrument, scan.taken_at, scan.warnings
        return *fields, scan.reflectance.tolist()

    assert [described(scan) for scan in reading.scans] == [described(row) for row in rows if row.name]
    assert all(scan.wavelengths.tolist() == wavelengths.tolist() for scan in reading.scans)
    samples = {row.sample_id: row for row in rows}.values()
    assert Counter(reading.references) == Counter(reference for row in samples for reference in row.references)
    assert reading.metadata == {row.sample_id: row.metadata for row in samples if row.metadata}

    for row in csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")):
        for cell in row:
            assert not cell.startswith(("=", "+", "@"))
            assert not cell.startswith("-") or np.isfinite(float(cell))


def test_a_data_set_without_scans():
    rows = [ExportRow("007", references=[Reference("007", "soc", 1.5, "%")] * 2)]
    reading = read(b"".join(write_table(np.empty(0), rows, properties=["soc"])))
    assert (results(reading), reading.metadata) == ([("007", "soc", 1.5, "%")] * 2, {})


def test_a_column_added_to_an_export_is_read():
    header, row = write_table(NM.astype(float), [ExportRow("A", SOIL)])
    assert results(read(header.strip() + b",Clay (%)\n" + row.strip() + b",12\n")) == [("A", "clay", 12, "%")]


def test_a_row_of_means_added_to_an_export_is_no_sample():
    header, row = write_table(NM.astype(float), [ExportRow("Mean", SOIL)])
    reading = read(header + row + row.replace(b"reflectance", b""))
    assert ids(reading) == ["Mean"]
    assert noted(reading, "summary of the samples: 'Mean' in row 3")


@pytest.mark.parametrize("time", ["17/05/2024 09:30", "5/17/2024 9:30", "17.05.2024 09:30:00", "5/17/2024 9:30:00 AM"])
def test_an_export_keeps_its_times_when_a_spreadsheet_has_saved_it(time):
    taken_at = TAKEN_AT.replace(second=0)
    content = b"".join(write_table(NM.astype(float), [ExportRow("A", SOIL, taken_at=taken_at)])).decode()
    saved = content.replace(taken_at.isoformat(), time)
    assert read(saved).scans[0].taken_at == taken_at
    assert "`taken_at`" in refusal(content.replace(taken_at.isoformat(), "05/06/2024 09:30"))


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "'=1"])
def test_formulas_become_text(cell):
    assert as_text(cell) == "'" + cell


@pytest.mark.parametrize("cell", ["a;=1+1;", 'a;"=1+1";', "a; @x", "a\n=1"])
def test_no_formula_appears_when_a_line_is_split_at_semicolons(cell):
    text = io.StringIO()
    csv.writer(text).writerow(["id", as_text(cell)])
    for row in csv.reader(io.StringIO(text.getvalue()), delimiter=";"):
        assert not any(part.lstrip(' "').startswith(("=", "@")) for part in row)


def test_a_thousand_properties_upload_again_with_their_labels():
    labels = ["pH", "SOC", "E", "N", "soc_ppm", "sampleNo", "Wl", *(f"Peak {number}" for number in range(993))]
    rows = [
        ExportRow(name, SOIL, references=[Reference(name, label.lower(), value) for label in labels])
        for value, name in enumerate("ABCD")
    ]
    reading = read(b"".join(write_table(NM.astype(float), rows, properties=labels)))
    assert reading.references == [reference for row in rows for reference in row.references]
    assert [reference.label for reference in reading.references] == labels * len(rows)
