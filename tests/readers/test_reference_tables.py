from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loamlight.errors import TooLargeError
from tests.files import csv_file, xlsx_file, zip_file
from tests.readers.support import DARK, SOIL, TABLE, assert_spectra, noted, read, refusal, results

BOTH = [("A", "soc", 1.5, "%"), ("A", "ph", 6), ("B", "soc", 2.5, "%"), ("B", "ph", 7)]


@pytest.mark.parametrize(
    "text",
    [
        "sample_id,SOC (%),pH\nA,1.5,6\nB,2.5,7\n",
        "Report, May 2024\n\nProbe;SOC, %;pH\nA;1,5;6\nB;2,5;7\n;;\nMean;2;6,5\n",
        "Client,Hill Farm\nLab no,1234\nSample Name,SOC [%],pH,,\n A ,1.5,6\nB,2.5,7",
        "sep=;\nid;SOC;pH\n;%;-\nA;1.5;6\nB;2.5;7\n",
        "Sample,Results,\n,SOC%,pH\nA,1.5,6\nB,2.5,7\n",
        '"","core","SOC","pH"\n"1","A",1.5%,6\n"2","B",2.5 %,7\n',
        "id,soc,soc_unit,ph\nA,1.5,%,6\nid,soc,soc_unit,ph\nB,2.5,%,7\n",
        "sample,parameter,result,units\nA,SOC,1.5,%\nA,pH,6,-\nB,soc,2.5,%\nB,PH,7,\n",
        "sample_id,A,B\nSOC (%),1.5,2.5\npH,6,7\n",
        "sample_id,A,B\nSOC (%),1.5,2.5,rechecked\npH,6,7\n",
        "Parameter\tUnit\tA\tB\nSOC\t%\t1,5\t2,5\npH\t\t6\t7\n",
    ],
)
def test_layouts(text):
    assert results(read(text)) == BOTH


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("CEC (cmol(+)/kg)", ("cec", 1, "cmol(+)/kg")),
        ("pH (H2O)", ("ph (h2o)", 1)),
        ("EC (1:5) [dS/m]", ("ec (1:5)", 1, "dS/m")),
        ("SOC (Walkley-Black) (G/KG)", ("soc", 1, "g/kg", "Walkley-Black")),
        ("Total N mg kg-1", ("total n", 1, "mg kg-1")),
        ("EC (µS/cm)", ("ec", 1, "µS/cm")),
        ("% clay", ("clay", 1, "%")),
        ("C/N", ("c/n", 1)),
        ("Field capacity", ("field capacity", 1)),
        ("y", ("y", 1)),
        ("value:depth", ("depth", 1)),
    ],
)
def test_what_a_header_says(header, expected):
    assert results(read(csv_file([["id", header], ["A", 1]]))) == [("A", *expected)]


def test_site_depth_and_the_like_are_metadata_even_as_numbers():
    names = ["site", "Depth (cm)", "depth_top_cm", "year", "Plot No", "x", "y", "lat", "tin", "texture", "weight"]
    reading = read(csv_file([["id", "soc", *names], ["A", 1, *range(8), "007", "loam", 9]]), metadata_columns="Weight")
    assert results(reading) == [("A", "soc", 1)]
    assert list(reading.metadata["A"]) == [name.lower() for name in names]


def test_repeated_rows_are_duplicate_analyses():
    assert results(read("id,soc,method\nA,1.5,LOI\nA,1.5,LOI\n")) == [("A", "soc", 1.5, "LOI")] * 2


@pytest.mark.parametrize("header", ["sample_id,soc", "Lab No,glomalin"])
def test_sample_numbers_are_not_wavelengths(header):
    values = np.random.default_rng(1).uniform(1, 3, 60)
    reading = read("\n".join([header, *(f"{401 + row},{value}" for row, value in enumerate(values))]))
    assert (len(reading.scans), len(reading.references)) == (0, 60)


@pytest.mark.parametrize(
    "cell", ["", "NA", "n.d.", "-", "#N/A", "-9999", "<0.1", "<LOD", "<  LOD", "<\xa0L.Q.", ">100"]
)
def test_cells_without_a_value(cell):
    reading = read(f"id,soc\nA,{cell}\nB,2\n")
    assert results(reading) == [("B", "soc", 2)]
    assert noted(reading, "row 2") == cell.startswith(("<", ">", "-9"))


@pytest.mark.parametrize(("rule", "value"), [("half", 0.05), ("limit", 0.1), ("zero", 0)])
def test_a_result_below_the_limit_on_request(rule, value):
    reading = read("id;soc\nA;< 0,1\n", below_limit=rule)
    assert results(reading) == [("A", "soc", value)]
    assert noted(reading, "'< 0,1' in row 2")


@settings(max_examples=60, deadline=None)
@given(
    st.lists(
        st.integers(-(10**9), 10**9).filter(lambda cents: cents not in (-99900, -999900, -9999900)),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from([",.", ".,", " ,", "\xa0,", "'.", "_.", "_,"]),
    st.sampled_from(["-", "\u2212"]),
)
def test_number_spellings(cents, marks, minus):
    spelling = str.maketrans({",": marks[0].strip("_"), ".": marks[1], "-": minus})
    rows = [["id", "ca"], *([f"A{row}", f"{value / 100:,.2f}".translate(spelling)] for row, value in enumerate(cents))]
    assert [r.value for r in read(csv_file(rows, separator=";")).references] == [value / 100 for value in cents]


@pytest.mark.parametrize(
    ("text", "options", "value"),
    [
        ("id;ca\nA;1,234\nB;2,5", {}, 1.234),
        ("id,ca\nA,1.234", {}, 1.234),
        ('id,ca\nA,"1,234"\nB,"2,000.5"', {}, 1234),
        ("id;ca\nA;1.234\nB;2,5", {"decimal": "comma"}, 1234),
        ("id;ca\nA;1.234\nB;2,5", {"decimal": "point"}, 1.234),
    ],
)
def test_the_other_cells_settle_a_number_like_1_234(text, options, value):
    assert read(text, **options).references[0].value == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id;ca\nA;1.234\nB;2,5", "`decimal`"),
        ('id,ca\nA,"1,234"\nB,980', "`decimal`"),
        ("id,soc\nA,1,5\n", "Row 2 has 3 cells"),
        ("Parameter,A,B\npH,6,5,7\n", "Row 2 has 4 cells"),
        ("id,soc\nA,about 3\nB,2\n", "row 2, column 'soc'"),
        ("id,d13c\nA,(25.1)\n", "not a number"),
        ("id,soc\nA,inf\nB,1\n", "not a number"),
        ("id,soc\nA,1e999\n", "too large"),
        ("id,soc,SOC\nA,1,2\n", "More than one column"),
        ("id,soc (%),soc (g/kg)\nA,1,10\n", "More than one column"),
        ("id,property,value,unit\nA,soc,1,%\nB,soc,10,g/kg\n", "more than one unit"),
        ("id,soc (%)\nA,10 g/kg\n", "one unit"),
        ("id,property,value,method\nA,soc,1,LOI\nB,soc,1,Dumas\n", "more than one method"),
        ("id,soc\n,1\n", "row 2, column 'id': The sample id is empty"),
        ('id,soc\n"A\nB",1\n', "control character"),
        (f"id,soc\n{'A' * 201},1\n", "200 characters"),
        ("clay,soc\n1,2\n", "id_column"),
        ("A,1.5\nB,2.5\n", "header"),
        ("id,soc\n", "no rows"),
        ("id,soc,ph\nA,1,6\nB,2", "truncated"),
        ('id,soc\n"A,1\n', "never closed"),
    ],
)
def test_refusals_name_the_cause(text, cause):
    assert cause in refusal(text)


def test_another_code_page_can_be_named():
    content = "id,soc\nПоле,1\nЛес,2\n".encode("cp1251")  # noqa: RUF001
    assert noted(read(content), "`encoding`")
    assert read(content, encoding="cp1251").references[0].sample_id == "Поле"


def test_a_workbook_with_notes_spectra_and_results():
    lab = [["Lab No", "pH", "date"], [12, 6.125, date(2024, 5, 17)], ["007", "7,5", None]]
    sheets = {"Read me": [["Operator", "Ann"], ["Scans", 2]], "Scans": TABLE, "Lab": lab, "Old": TABLE, "Empty": []}
    reading = read(xlsx_file(sheets, hidden=["Old"]))
    assert_spectra(reading, SOIL, DARK)
    assert results(reading) == [("007", "soc", 12.5, "g/kg"), ("12", "ph", 6.125), ("007", "ph", 7.5)]
    assert reading.metadata == {"12": {"date": "2024-05-17"}}
    assert noted(reading, "Read me")


def test_sheets_about_the_same_samples_need_a_choice():
    book = xlsx_file({"Raw": TABLE, "Smoothed": TABLE})
    assert "`sheet`" in refusal(book)
    assert "'Raw', 'Smoothed'" in refusal(book, sheet="Other")
    assert_spectra(read(book, sheet="raw"), SOIL, DARK)


def test_a_fault_in_a_workbook_is_placed_as_the_user_sees_it():
    book = xlsx_file({"Lab": [["id", "soc"], ["A", 1], ["B", "lost"]]}, corner=(3, 2))
    assert "sheet 'Lab': row 6, column 'soc'" in refusal(book)


def test_a_damaged_workbook_is_refused():
    assert "damaged" in refusal(zip_file({"xl/workbook.xml": "<"}))


def test_cells_in_opposite_corners_do_not_take_the_service_down():
    rows = [["id"], *[[]] * 1_000_000, [*[None] * 16_000, 1]]
    with pytest.raises(TooLargeError, match="far from the table"):
        read(xlsx_file({"Sheet": rows}))


def test_samples_named_like_properties_stay_samples():
    reading = read("id,glomalin\nClay pit,1\nSand dune,2\n\nAnalyst:,Ann\n")
    assert results(reading) == [("Clay pit", "glomalin", 1), ("Sand dune", "glomalin", 2)]
