"""Tables as labs really keep them: horizons, odd ids, percent cells, and sheets about different things."""

import io
import shutil
import subprocess

import numpy as np
import pytest
import xlsxwriter

from tests.files import csv_file, soil_like, xlsx_file, zip_file
from tests.readers.support import DARK, NM, SOIL, assert_spectra, ids, read, refusal, results

LAYERS = [(profile, top, bottom) for profile in ("G0", "G1") for top, bottom in ((0, 15), (15, 60))]
LAYER_IDS = ["G0 0-15", "G0 15-60", "G1 0-15", "G1 15-60"]


def samples(reading):
    return list(dict.fromkeys(item.sample_id for item in reading.references))


@pytest.mark.parametrize(
    ("header", "group"),
    [
        (["id", "top", "bottom"], "profile"),
        (["Profile", "Upper depth (cm)", "Lower depth (cm)"], "profile"),
        (["pedon_key", "hzn_top", "hzn_bot"], "pedon_key"),
        (["Site", "BTOP", "BBOT"], "site"),
        (["Point_ID", "from", "to"], "point_id"),
        (["Borehole", "Top (m)", "Base (m)"], "borehole"),
        (["pit", "hzdept_r", "hzdepb_r"], "pit"),
    ],
)
def test_a_horizon_table_loads_unasked(header, group):
    reading = read(csv_file([[*header, "clay"], *([*layer, 9 + 7 * row] for row, layer in enumerate(LAYERS))]))
    assert results(reading) == [(name, "clay", 9 + 7 * row) for row, name in enumerate(LAYER_IDS)]
    assert reading.metadata["G1 15-60"] == {
        "profile": "G1",
        group: "G1",
        header[1].lower(): "15",
        header[2].lower(): "60",
    }


@pytest.mark.parametrize("span", ["{}-{}", "{} - {} cm", "{},0\u2013{},0", "{}.00 to {}.00"])
def test_scans_and_a_lab_sheet_spell_a_depth_alike(span):
    rows = [[profile, span.format(top, bottom), *SOIL] for profile, top, bottom in LAYERS for _ in range(2)]
    assert ids(read(csv_file([["sample", "Depth (cm)", *NM], *rows], separator=";"))) == sorted(2 * LAYER_IDS)


def test_a_layer_is_not_named_for_its_colour():
    assert samples(read("Pit,Top,Bottom,Colour,clay\n1,0,20,10YR 3/2,12\n1,20,50,5YR 4/6,22\n")) == [
        "1 0-20",
        "1 20-50",
    ]


def test_profiles_that_are_numbered_within_their_sites_stay_apart():
    rows = [[site, 1, depth, 9] for site in ("Hill", "Dale") for depth in ("0-10", "10-30")]
    metadata = read(csv_file([["Site", "Profile", "Depth", "clay"], *rows])).metadata
    assert [entries["profile"] for entries in metadata.values()] == ["Hill 1", "Hill 1", "Dale 1", "Dale 1"]


@pytest.mark.parametrize(
    "text",
    ["Site,Sample,clay\nHill,1,12\n,2,22\nDale,1,14\n,2,23\n", "Profile,Depth,clay\nP1,0-20,12\n,20-50,22\n"],
)
def test_merged_cells_in_an_id_are_asked_about(text):
    assert "below merged cells" in refusal(text)


def test_one_id_at_two_depths_in_two_files_is_not_averaged():
    files = {"top.csv": "id,depth,soc\nA,0-10,2\n", "sub.csv": "id,depth,soc\nA,10-30,1.8\n"}
    assert "'A' differs in 'depth' between top.csv and sub.csv" in refusal(files)
    assert samples(read(files, columns={"id": "id_part"})) == ["A 0-10", "A 10-30"]
    assert samples(read(files, columns={"depth": "metadata"})) == ["A"]
    assert samples(read(files | {"sub.csv": "id,depth,soc\nA,0 - 10 cm,1.8\n"})) == ["A"]


def test_a_lab_sheet_may_have_another_date_than_the_scans():
    files = {"a.csv": csv_file([["id", "date", *NM], ["A", "2024-05-01", *SOIL]]), "b.csv": "id,date,soc\nA,2.6.24,1\n"}
    assert samples(read(files)) == ["A"]


def test_a_long_horizon_table():
    rows = [[*layer, name, 5] for layer in LAYERS for name in ("pH", "clay")]
    assert samples(read(csv_file([["site", "top", "bottom", "property", "value"], *rows]))) == LAYER_IDS


@pytest.mark.parametrize("spectra_only", [False, True])
@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("Date", ["2024-05-01", "2025-05-01"], ["A 2024-05-01", "A 2025-05-01"]),
        ("Date", ["2024-05-01 00:00:00", "2025-05-01 0:00"], ["A 2024-05-01 00:00:00", "A 2025-05-01 0:00"]),
        ("year", [2024, 2025], ["A 2024", "A 2025"]),
        ("Plot", ["N", "S"], ["A N", "A S"]),
        ("Scan date", ["2024-05-01", "2024-05-02"], ["A", "A"]),
        ("date", ["2024-05-01 09:00", "2024-05-01 09:01"], ["A", "A"]),
        ("depth", ["0-10", ""], ["A", "A"]),
    ],
)
def test_one_id_on_two_dates_or_in_two_places_is_two_samples(header, cells, expected, spectra_only):
    rows = [["id", header, *NM], ["A", cells[0], *SOIL], ["A", cells[1], *DARK]]
    assert ids(read(csv_file(rows), spectra_only=spectra_only)) == expected


def test_one_id_among_many_at_two_depths_is_asked_about():
    text = "id,depth,soc\nA,10,1\nB,10,2\nC,10,3\nD,10,4\nD,30,4.1\n"
    assert "'D' differ in 'depth'" in refusal(text)
    assert samples(read(text, columns={"id": "id_part"}))[-2:] == ["D 10", "D 30"]
    assert samples(read(text, columns={"depth": "metadata"})) == list("ABCD")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Plot,Sample,Lab Number,C\nN,5,501,1.1\nN,15,502,2.9\nS,5,503,4.4\nS,15,504,3\n",
            ["501", "502", "503", "504"],
        ),
        ("Sample name,Other ID,C\n,F0,1.5\nX1,F1,1.7\n,F2,2\n", ["F0", "F1", "F2"]),
        ("layer_key,pedon_key,hzn_top,hzn_bot,C\nL0,U0,2,14,1.5\nL1,U0,14,41,1\n", ["L0", "L1"]),
        ("植株,处理,全氮\n序号,,g/kg\n1,A,8.5\n2,B,8.7\n,B,\n3,A,9\n4,B,9.2\n", ["1", "2", "3", "4"]),
        ("old no.,Sample no,C\n6431,6431,1.5\n6432a,6432a,2\n6435,6435,3\n", ["6431", "6432a", "6435"]),
    ],
)
def test_the_column_that_tells_samples_apart_is_the_id(text, expected):
    assert [item.sample_id for item in read(text).references] == expected


def test_one_missing_id_does_not_change_the_id_column():
    assert "row 3, column 'Sample': The sample id is empty" in refusal("Sample,Bag ID,C\nA,1,1.5\n,2,2\nC,3,3\nD,4,4\n")


def test_a_row_entered_twice_leaves_the_ids_alone():
    rows = [["Scan", "Bag", *NM], ["Y0", "b", *SOIL], ["Y1", "b", *DARK], ["Y1", "b", *DARK]]
    assert ids(read(csv_file(rows))) == ["Y0", "Y1", "Y1"]


@pytest.mark.parametrize("header", ["Na", "NA"])
def test_sodium_may_stand_beside_the_bands(header):
    assert results(read(csv_file([["id", header, *NM], ["A", 0.07, *SOIL]]))) == [("A", "na", 0.07)]


def test_a_background_is_no_replicate():
    content = csv_file([["id", "Type", *NM], ["H1", "BACKGROUND", *SOIL], ["H1", "SAMPLE", *DARK]])
    assert "background scan" in refusal(content)
    assert_spectra(read(content, cells=[{"table": "table.csv", "row": 2}]), DARK)


PITS = [["id", "pit", "litter"], [1, "T1", 107], [2, "T2", 114]]
PIT_LAYERS = [["pit", "layerID", "clay"], ["T1", 1, 18], ["T1", 2, 19], ["T2", 3, 20]]


@pytest.mark.parametrize(
    "files",
    [
        xlsx_file({"pits": PITS, "layers": PIT_LAYERS}),
        {"pits.csv": csv_file(PITS), "layers.csv": csv_file([["pit", "id", "clay"], *PIT_LAYERS[1:]])},
        {"pits.csv": "pitID,litter\n1,107\n2,114\n", "layers.csv": "layerID,clay\n1,18\n2,19\n3,20\n"},
    ],
    ids=["sheets", "one header", "no place"],
)
def test_tables_that_number_different_things_are_not_merged(files):
    assert "number different things" in refusal(files)


def test_tables_that_number_the_same_samples_are():
    reading = read({"a.csv": "ID,clay\n1,18\n2,19\n3,20\n", "b.csv": "Lab No,pH\n1,5.5\n"})
    assert results(reading)[-1] == ("1", "ph", 5.5)


def percent_workbook():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.add_worksheet("Cover")
        sheet = book.add_worksheet("Lab")
        sheet.write_row(2, 27, ["id", "Clay (%)", "Silt", "N (%)", "pH", *NM.tolist()])
        sheet.write(3, 27, "A")
        for column, (value, code) in enumerate([(0.13, "0%"), (0.07125, "0.000 %"), (0.2, '0.0"%"'), (6, "0.0")], 28):
            sheet.write(3, column, value, book.add_format({"num_format": code}))
        sheet.write_row(3, 32, SOIL.tolist(), book.add_format({"num_format": 10}))
    return content.getvalue()


def assert_read_as_shown(content):
    reading = read(content, quantity="percent")
    assert results(reading) == [("A", "clay", 13, "%"), ("A", "silt", 7.125, "%"), ("A", "n", 0.2, "%"), ("A", "ph", 6)]
    assert_spectra(reading, SOIL)


def test_cells_in_percent_format_are_read_as_shown():
    assert_read_as_shown(percent_workbook())


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice writes these formats")
@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_percent_cells_in_other_workbooks(suffix, tmp_path):
    (tmp_path / "lab.xlsx").write_bytes(percent_workbook())
    command = [
        "soffice",
        f"-env:UserInstallation={tmp_path.as_uri()}",
        "--headless",
        "--convert-to",
        suffix,
        "lab.xlsx",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert_read_as_shown((tmp_path / f"lab.{suffix}").read_bytes())


@pytest.mark.parametrize(("first", "last"), [(740, 1070), (1560, 1800)])
def test_values_that_may_be_either_quantity_are_asked_about(first, last):
    nm = np.arange(first, last, 10)
    content = csv_file([["id", *nm], ["A", *-np.log10(soil_like(nm))]])
    assert "Nothing shows" in refusal(content)
    assert_spectra(read(content, quantity="absorbance"), soil_like(nm), wavelengths=nm)
    assert_spectra(read(csv_file([["id", *nm], ["A", *100 * soil_like(nm)]])), soil_like(nm), wavelengths=nm)


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"RDX3\nX\n\0\0\0\3", "write.csv"),
        (b"MATLAB 5.0 MAT-file, Platform: posix".ljust(124) + b"\0\1IM", "writetable"),
        (b"PE IR                   SPECTRUM    BINARY      PEDS        \r\n\xf0v>?", "JCAMP-DX"),
        (np.random.default_rng(0).random(600).astype("f4").tobytes(), "export the data as CSV"),
    ],
)
def test_other_programs_files_are_told_what_to_export(content, advice):
    assert advice in refusal(zip_file({"scans": content}))
