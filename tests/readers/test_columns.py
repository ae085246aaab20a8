"""Which column is the id, which a property and which neither."""

import pytest

from tests.files import csv_file, xlsx_file
from tests.readers.support import DARK, NM, SOIL, TABLE, ids, noted, read, refusal, results


@pytest.mark.parametrize(
    "header",
    ["id.sample_local_c", "id.layer_uuid_txt", "id.layer_local_c", "POINTID", "Point_ID", "smp_id", "Batch_labid"],
)
def test_replicates_share_the_id_of_a_library(header):
    rows = [["id.scan_local_c", header, *NM], ["a", 7001, *SOIL], ["b", 7001, *DARK], ["c", 7002, *SOIL]]
    assert ids(read(csv_file(rows))) == ["7001", "7001", "7002"]


@pytest.mark.parametrize(
    ("header", "other", "cells", "expected"),
    [
        ("tube_id", "clay", [20, 20, 30], ["7", "7", "8"]),
        ("tube_id", "clay", [20, 25, 30], ["a", "b", "c"]),
        ("run_id", "site", [1, 1, 2], ["a", "b", "c"]),
        ("point_id", "depth", [10, 30, 10], ["a", "b", "c"]),
    ],
)
def test_another_repeated_id_counts_only_if_its_rows_are_one_sample(header, other, cells, expected):
    rows = [[name, number, cell, *SOIL] for name, number, cell in zip("abc", [7, 7, 8], cells, strict=True)]
    assert ids(read(csv_file([["file", header, other, *NM], *rows]))) == expected


def test_places_row_numbers_and_dates_are_not_properties():
    columns = {
        "S/N": [1, 2, 3, 4],
        "X": [3, 9, 11, 40],
        "POINT_X": [500100, 500137, 500174, 500100],
        "POINT_Y": [4100200] * 4,
        "TH_LONG": [8.6] * 4,
        "E (m)": [1.5] * 4,
        "N (m)": [2.5] * 4,
        "Sampled": [45001] * 4,
        "taken": [45001, 45001, 45030, 45200],
        "prélevé": [20240517] * 4,
        "Clay": [1, 2, 3, 4],
        "Fe": [45001, 45001, 45030, 45200],
        "N": [0.1] * 4,
    }
    reading = read(csv_file([["id", *columns], *zip("ABCD", *columns.values(), strict=True)]))
    assert {reference.property for reference in reading.references} == {"clay", "fe", "n"}
    assert len(reading.metadata["A"]) == len(columns) - 3


@pytest.mark.parametrize(
    "files",
    [
        "id,Ca (mmolc/dm3),Ca\nA,23,0\n",
        "id,SB,Sb\nA,8,7.9\n",
        "id,property,value\nA,SB,8\nA,Sb,7.9\n",
        {"wet.csv": "id,Ca (mmolc/dm3)\nA,23\n", "xrf.csv": "id,Ca\nA,22\n"},
    ],
)
def test_two_analyses_with_one_name_are_never_averaged(files):
    assert "rename one" in refusal(files, duplicates="average")


def test_one_of_two_namesakes_can_be_kept_as_metadata():
    reading = read("id,SB (cmol/kg),Sb\nA,8,0\n", metadata_columns="Sb")
    assert (results(reading), reading.metadata) == ([("A", "sb", 8, "cmol/kg")], {"A": {"sb": "0"}})


def test_headers_that_are_not_properties_may_repeat():
    reading = read("id,SOC,Unit,Remarks,Clay,Unit,Remarks\nA,12,g/kg,wet,20,%,stony\n")
    assert results(reading) == [("A", "soc", 12, "g/kg"), ("A", "clay", 20, "%")]
    assert reading.metadata == {"A": {"remarks": "wet", "remarks (2)": "stony"}}
    assert "More than one column" in refusal("id,property,value,value\nA,soc,1,2\n")


@pytest.mark.parametrize("text", ["id,pH,SOC (Mg/ha)\nA,6,50\n", "id,property,value,unit\nA,pH,6,\nA,SOC,50,Mg/ha\n"])
def test_a_property_keeps_the_lab_s_spelling(text):
    found = [(reference.property, reference.label, reference.unit) for reference in read(text).references]
    assert found == [("ph", "pH", None), ("soc", "SOC", "Mg/ha")]


@pytest.mark.parametrize("others", ["", "B,1\nC,1.5\nD,2\nE,40\n"])
def test_an_id_entered_twice_with_very_different_values(others):
    text = f"id,SOC\nA,1.2\n{others}A,4.5\n"
    assert "'A' has very different values of SOC (1.2, 4.5)" in refusal(text)
    assert results(read(text, duplicates="average"))[-1] == ("A", "soc", 4.5)
    assert results(read(text.replace("4.5", "1.4")))[-1] == ("A", "soc", 1.4)


def test_duplicates_near_zero_may_differ_by_a_large_share():
    assert len(read("id,CaCO3\nA,0\nA,0.1\nB,20\n").references) == 3


@pytest.mark.parametrize(
    "legend",
    [
        [["Nr", "Spalte", "Bedeutung", "Grenze"], [1, "pH", "in Wasser", "keine"], [2, "SOC", "Kohlenstoff", 0.1]],
        [["Parameter", "Description"], ["Organic carbon", "Sieved to 2 mm"], ["Clay", "Below 2 µm"]],
    ],
)
def test_a_sheet_that_explains_the_columns_is_skipped(legend):
    lab = [["sample_id", "pH", "SOC (%)"], ["A", 6.5, 1.2]]
    reading = read(xlsx_file({"Key": legend, "Data": lab}))
    assert results(reading) == [("A", "ph", 6.5), ("A", "soc", 1.2, "%")]
    assert noted(reading, "Key")


def test_a_sheet_of_results_in_columns_is_no_legend():
    across = [["Parameter", "B", "C"], ["pH", 5, 7], ["SOC", 2, 3]]
    reading = read(xlsx_file({"May": [["id", "pH", "SOC"], ["A", 6, 1]], "June": across, "Scans": TABLE}))
    assert [reference.property for reference in reading.references].count("ph") == 3
