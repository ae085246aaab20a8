"""A mapping settles whatever the reader would decide or refuse."""

import numpy as np
import pytest
from pydantic import ValidationError

from loamlight.errors import InputError
from loamlight.readers import File, ReadOptions, read_files
from loamlight.spectra import Spectra
from tests.files import csv_file, soil_like, xlsx_file
from tests.readers import fuzz
from tests.readers.support import DARK, NM, SOIL, assert_spectra, ids, noted, read, refusal, results


def test_every_role():
    header = ["Farm", "Bag", "cm", "C", "u", "Mass", "Old", "", *NM[1:]]
    content = csv_file([header, ["Hill", 7, "0-10", 1.5, "LOI", 20.5, 3, *SOIL]])
    columns = {
        "farm": "id_part",
        "Bag": "id_part",
        "cm": "depth",
        "C": {"role": "property", "name": "SOC", "unit": "%"},
        "u": "method",
        "Mass": "metadata",
        "Old": "ignored",
        "column 8": {"role": "band", "wavelength": 400},
        "2500": "ignored",
    }
    reading = read(content, columns=columns)
    assert results(reading) == [("Hill 7 0-10", "soc", 1.5, "%", "LOI")]
    assert reading.metadata == {
        "Hill 7 0-10": {"farm": "Hill", "bag": "7", "cm": "0-10", "mass": "20.5", "profile": "Hill 7"}
    }
    assert_spectra(reading, SOIL[:-1], wavelengths=NM[:-1])


@pytest.mark.parametrize("upload", [seed for seed in fuzz.seeds() if not seed[0].content.startswith(b"sample_id\tA")])
def test_the_proposed_mapping_reads_the_same_when_it_is_sent(upload):
    options = {"quantity": "reflectance", "decimal": "comma", "duplicates": "average"}
    proposed = read_files(upload, ReadOptions(**options))
    sent = read_files(upload, ReadOptions(columns=proposed.columns, **options))
    assert (ids(sent), sent.references, sent.metadata) == (ids(proposed), proposed.references, proposed.metadata)


def test_a_mapping_settles_refusals():
    assert results(read("id,soc,soc\nA,1,2\n", columns={"soc (2)": "ignored"})) == [("A", "soc", 1)]
    assert results(read("a,soc\n12,1.5\n", columns={"a": "id"})) == [("12", "soc", 1.5)]
    assert results(read("id,year\nA,3\n", columns={"year": "property"})) == [("A", "year", 3)]
    long = {"what": "property_name", "x": "property", "in": "unit"}
    assert results(read("id,what,x,in\nA,SOC,1.5,%\n", columns=long)) == [("A", "soc", 1.5, "%")]


def test_slips_in_a_mapping_are_refused():
    assert "No table has a column 'sox'" in refusal("id,soc\nA,1\n", columns={"sox": "ignored"})
    assert "No table is called 'a.csv'" in refusal("id,soc\nA,1\n", cells=[{"table": "a.csv", "row": 2}])
    assert "`header_row`" in refusal("id,soc\nA,1\n", header_row=7)
    for bad in ('{"a": "key"}', "{", '["id"]', '{"a": {"role": "id", "colour": 1}}'):
        with pytest.raises(ValidationError):
            ReadOptions(columns=bad)


@pytest.mark.parametrize("header_row", [3, "3", '{"table.csv": 3}'])
def test_the_header_row_can_be_named(header_row):
    text = "Sample,May,batch,2\nby,Ann,at,noon\nbag,C\nA,1.5\nB,2\n"
    assert results(read(text, header_row=header_row)) == [("A", "c", 1.5), ("B", "c", 2)]


@pytest.mark.parametrize(
    "content",
    [
        "Title\n\nid;soc;ph\nA;1,5;6\nB;lost;7\n",
        "Parameter,A,B\npH,6,7\n\nSOC,1.5,lost\n",
        csv_file([["Wavelength", "A", "B"], ["SOC", 1.5, "lost"], *zip(NM, SOIL, DARK, strict=True)]),
        xlsx_file({"Lab": [["id", "remarks", "soc"], ["A", "wet,\nstony", 1.5], ["B", "", "lost"]]}, corner=(2, 1)),
    ],
    ids=["rows", "columns", "beside spectra", "workbook"],
)
def test_a_refused_cell_can_be_corrected_or_skipped_where_the_refusal_places_it(content):
    with pytest.raises(InputError) as raised:
        read(content)
    (problem,) = raised.value.problems
    assert (problem.code, problem.values["cell"]) == ("unreadable_cell", "lost")
    place = {name: problem.values[name] for name in ("table", "row", "column")}
    corrected, skipped = read(content, cells=[place | {"text": "2"}]), read(content, cells=[place])
    assert [item for item in results(corrected) if item[1] == "soc"] == [("A", "soc", 1.5), ("B", "soc", 2)]
    assert [item for item in results(skipped) if item[1] == "soc"] == [("A", "soc", 1.5)]
    assert noted(corrected, "read as '2'")


def test_a_row_can_be_made_a_band_where_samples_run_in_columns():
    content = csv_file([["nm", "A"], *zip([400, "4Z5", *NM[2:]], SOIL, strict=True)])
    assert "Row 3 stands beside the bands" in refusal(content)
    assert_spectra(read(content, columns={"4Z5": {"role": "band", "wavelength": 425}}), SOIL)


def test_a_named_header_row_keeps_what_the_title_says():
    assert "transmittance" in refusal(csv_file([["Transmittance"], ["id", *NM], ["A", *SOIL]]), header_row=2)


def test_a_band_can_be_corrected():
    content = csv_file([["id", *NM], ["A", "0.l", *SOIL[1:]]])
    assert_spectra(read(content, cells=[{"table": "table.csv", "row": 2, "column": 2, "text": str(SOIL[0])}]), SOIL)


def test_a_refused_table_is_still_shown():
    absorbance, shown = -np.log10(SOIL), []
    files = [File(name, csv_file([["Title"], ["id", "soc", *NM], ["A", "lost", *absorbance]])) for name in "ab"]
    with pytest.raises(InputError):
        read_files(files, previews=shown)
    (table,) = shown
    assert (table.header_row, table.sample_ids, table.quantity) == (2, ["A"], None)
    assert table.order == ["id", "soc", "400", "425", "450", "2500"]
    assert table.rows[0][:3] == ["A", "lost", f"{absorbance[0]:.6g}"]
    assert (table.positions, table.spectra) == (NM.tolist(), [absorbance.tolist()])


def test_known_spectra_show_the_quantity():
    nm = np.arange(740, 1071, 10)
    known = Spectra.of(NM, [SOIL, DARK])

    def sent(values):
        return read_files([File("a.csv", csv_file([["id", *nm], ["A", *values]]))], known=known)

    assert_spectra(sent(soil_like(nm, 0.3)), soil_like(nm, 0.3), wavelengths=nm)
    with pytest.raises(InputError, match="look like absorbance"):
        sent(-np.log10(soil_like(nm, 0.3)))
