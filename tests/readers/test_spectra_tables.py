import gzip
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.files import csv_file, soil_like
from tests.readers.support import DARK, NM, SOIL, TABLE, assert_spectra, ids, noted, read, refusal, results


def table(*spectra, header=NM):
    return csv_file([["id", *header], *([f"S{row}", *values] for row, values in enumerate(spectra, 1))])


def changed(values, band, cell):
    return [*values[:band], cell, *values[band + 1 :]]


@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from([[], [["Soil scans, May; batch 2"], []], [["Operator", "Ann"], ["Scans", 2]], [["# v1"]]]),
    footer=st.sampled_from([[], [[], ["", "", ""]], [["* dried at 40 C"]]]),
    label=st.sampled_from(["{}", "{}.0", "X{}", "Wave_{}", "nm{}", "spc.{}", "{} nm", "scan_visnir.{}_ref", "R{}"]),
    changes=st.sets(st.sampled_from(["comma", "descending", "percent", "transposed", "gzip", "trailing", "µm"])),
)
def test_a_table_reads_the_same_however_it_was_saved(separator, encoding, newline, title, footer, label, changes):
    def number(value):
        return str(value).replace(".", ",") if "comma" in changes else str(value)

    step, scale = -1 if "descending" in changes else 1, 100 if "percent" in changes else 1
    labels = [number(nm / 1000) if "µm" in changes else label.format(nm) for nm in NM]
    rows = [["sample_id", "SOC (g/kg)", *labels[::step]]]
    rows += [[row[0], number(row[1]), *(number(scale * value) for value in row[2:][::step])] for row in TABLE[1:]]
    rows = [
        [*row, *[""] * ("trailing" in changes)]
        for row in (zip(*rows, strict=True) if "transposed" in changes else rows)
    ]
    content = csv_file(title + rows + footer, separator=separator, encoding=encoding, newline=newline)

    reading = read(gzip.compress(content) if "gzip" in changes else content)
    assert ids(reading) == ["007", "Zürich 2"]
    assert_spectra(reading, SOIL, DARK)
    assert results(reading) == [("007", "soc", 12.5, "g/kg")]
    assert reading.sources[0].quantity == ("percent" if "percent" in changes else "reflectance")


def test_an_axis_in_micrometres_lands_on_whole_nanometres():
    nm = np.arange(350, 2501)
    assert read(table(soil_like(nm), header=nm / 1000)).scans[0].wavelengths.tolist() == nm.tolist()


@pytest.mark.parametrize("mark", [",", ".", "\xa0"])
def test_thousands_in_band_headers(mark):
    assert_spectra(read(table(SOIL, header=[f"{nm:,}".replace(",", mark) for nm in NM])), SOIL)


def test_wavenumbers_must_be_named():
    wavenumbers = 1e7 / NM
    assert "axis_unit" in refusal(table(SOIL, header=wavenumbers))
    assert_spectra(read(table(SOIL, header=wavenumbers), axis_unit="cm-1"), SOIL)
    assert_spectra(read(table(SOIL, header=[f"{value} cm-1" for value in wavenumbers])), SOIL)


def test_numbered_properties_are_not_bands():
    names = ["N15", "pH_2", "Pb206", "Pb207"]
    reading = read(csv_file([["X1", "id", *names, *(f"X{nm}" for nm in NM)], [1, "A", 1, 2, 3, 4, *SOIL]]))
    assert_spectra(reading, SOIL)
    assert {"n15", "ph_2", "pb206", "pb207"} <= {reference.property for reference in reading.references}


@pytest.mark.parametrize("values", [SOIL, 100 * SOIL, np.linspace(0.2, 0.7, 50), 9000 * SOIL[::-1] % 700 + 100])
@pytest.mark.parametrize("first", [[], ["S1"]])
def test_the_first_data_row_is_never_taken_for_a_header(values, first):
    assert "header" in refusal(csv_file([[*first, *values]] * 3))


@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_a_bare_pair_of_columns_keeps_its_first_band(separator):
    reading = read({"core 3.txt": csv_file(zip(NM, SOIL, strict=True), separator=separator)})
    assert ids(reading) == ["core 3"]
    assert_spectra(reading, SOIL)


def test_columns_as_pandas_writes_them():
    reading = read(csv_file([["", "Wavelength (nm)", "a", "b"], *zip(range(len(NM)), NM, SOIL, DARK, strict=True)]))
    assert ids(reading) == ["a", "b"]
    assert_spectra(reading, SOIL, DARK)


@pytest.mark.parametrize("corner", ["Wavelength", "", "sample_id"])
@pytest.mark.parametrize("name", ["{}", "S{}"])
def test_numbered_samples_in_columns_are_not_bands(corner, name):
    spectra = [soil_like(NM, level) for level in np.random.default_rng(0).uniform(0.2, 0.6, 12)]
    names = [name.format(1001 + index) for index in range(12)]
    reading = read(csv_file([[corner, *names], *zip(NM, *spectra, strict=True)]))
    assert ids(reading) == names
    assert_spectra(reading, *spectra)


def test_spectra_in_columns_may_have_a_column_of_units():
    rows = [["nm", "Unit", "a"], ["SOC", "%", 1.5], *([nm, "", value] for nm, value in zip(NM, SOIL, strict=True))]
    reading = read(csv_file(rows))
    assert_spectra(reading, SOIL)
    assert results(reading) == [("a", "soc", 1.5, "%")]


def test_counts_beside_a_reflectance_column_are_not_samples():
    rows = [["Wavelength", "White", "Target", "Reflectance (%)"], *zip(NM, NM, NM, 100 * SOIL, strict=True)]
    assert_spectra(read(csv_file(rows)), SOIL)
    assert noted(read(csv_file(rows)), "skipped: 'White', 'Target'")


def test_row_names_as_r_writes_them():
    header = " ".join(f'"X{nm}"' for nm in NM)
    reading = read(f'{header}\n"plot a" {" ".join(map(str, SOIL))}\n')
    assert ids(reading) == ["plot a"]
    assert_spectra(reading, SOIL)


def test_columns_on_both_sides_of_the_bands_and_line_breaks_in_cells():
    reading = read(csv_file([["remarks", *NM, "id", "soc"], ['wet,\n5" core', *SOIL, "A", 1], ["", *DARK, "B", 2]]))
    assert_spectra(reading, SOIL, DARK)
    assert (results(reading), reading.metadata) == (
        [("A", "soc", 1), ("B", "soc", 2)],
        {"A": {"remarks": 'wet, 5" core'}},
    )


def test_mid_infrared_bands_beside_the_others_are_skipped():
    header = [f"scan_visnir.{nm}_ref" for nm in NM] + [f"scan_mir.{wn}_abs" for wn in range(600, 4001, 100)]
    reading = read(table([*SOIL, *[1.5] * 35], header=header))
    assert_spectra(reading, SOIL)
    assert not reading.references


@pytest.mark.parametrize(
    ("header", "options", "expected"),
    [
        (["site", "name", "Lab No."], {}, ["7", "8"]),
        (["site", "name", "Lab No."], {"id_column": "NAME"}, ["a", "b"]),
        (["site", "name", "clay"], {}, ["a", "b"]),
        (["site", "remarks", "clay"], {}, ["table row 2", "table row 3"]),
    ],
)
def test_where_ids_come_from(header, options, expected):
    rows = [[*header, *NM], ["hill", "a", 7, *SOIL], ["hill", "b", 8, *DARK]]
    assert ids(read(csv_file(rows), **options)) == expected


def test_an_unknown_id_column_is_refused():
    assert "id_column" in refusal(table(SOIL), id_column="barcode")


def test_a_value_repeated_on_replicate_rows_is_one_result():
    rows = [["id", "soc", "clay", "depth", *NM], ["A", 1.5, "", 10, *SOIL], ["A", 1.5, "", 10, *DARK]]
    reading = read(csv_file(rows))
    assert (ids(reading), results(reading), reading.metadata) == (
        ["A", "A"],
        [("A", "soc", 1.5)],
        {"A": {"depth": "10"}},
    )


def test_faults_outside_the_bands_do_not_stop_a_prediction():
    rows = [["id", "soc (%)", "soc (%)", "taken_at", *NM], ["A", "about 3", "1,234", "noon", *SOIL]]
    assert "soc" in refusal(csv_file(rows))
    reading = read({"a.csv": csv_file(rows), "lab.csv": "id,soc\nA,about 3"}, spectra_only=True)
    assert_spectra(reading, SOIL)
    assert not reading.references


@pytest.mark.parametrize("hole", ["", "NA", "NaN", -9999])
def test_bands_missing_everywhere_are_dropped_and_other_holes_refused(hole):
    reading = read(table(changed(SOIL, 4, hole), changed(DARK, 4, hole)))
    assert_spectra(reading, np.delete(SOIL, 4), np.delete(DARK, 4), wavelengths=np.delete(NM, 4))
    assert noted(reading, "500")
    assert "'S2' (row 3) has no value at 500 nm" in refusal(table(SOIL, changed(DARK, 4, hole)))


def test_every_problem_is_reported_with_its_place():
    message = refusal(table(changed(SOIL, 0, "0.1x"), changed(SOIL, 1, ""), [*SOIL, 0.3], SOIL, SOIL[:9]))
    assert "table.csv: row 2, column '400': '0.1x' is not a number" in message
    assert all(part in message for part in ["(row 3) has no value at 425", "Row 4 has 87 cells", "Row 6 ends after 10"])


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (changed(NM, 9, NM[8]), "more than one band at 600"),
        (changed(NM, 0, ""), "Column 2"),
        (changed(NM, 9, "625x"), "625x"),
        (changed(NM, 9, "6Z5"), "6Z5"),
        ([f"V{band + 1}" for band in range(len(NM))], "band numbers"),
    ],
)
def test_faulty_band_headers_are_refused(header, cause):
    assert cause in refusal(table(SOIL, header=header))


def test_bands_in_any_order_are_sorted():
    order = sorted(range(len(NM)), key=lambda band: str(NM[band]))
    assert_spectra(read(table(SOIL[order], header=NM[order])), SOIL)


def test_a_long_table_of_spectra_is_refused():
    rows = [["sample", "wavelength", "reflectance"], *([7, nm, value] for nm, value in zip(NM, SOIL, strict=True))]
    assert "column for each spectrum" in refusal(csv_file(rows))


def test_percent_is_told_by_the_whole_file():
    assert_spectra(read(table(100 * SOIL, 100 * SOIL, SOIL)), SOIL, SOIL, SOIL / 100)
    assert_spectra(read(table(changed(SOIL, 40, 313))), changed(SOIL, 40, 313))
    assert "`quantity`" in refusal(table(np.full(len(NM), 1.5)))


def test_absorbance_is_asked_about_and_a_stated_quantity_is_believed():
    absorbance = -np.log10(SOIL)
    assert "`quantity`" in refusal(table(absorbance))
    assert_spectra(read(table(absorbance), quantity="absorbance"), SOIL)
    assert_spectra(read(table(absorbance), quantity="reflectance"), absorbance)
    assert_spectra(read(table(100 * SOIL), quantity="reflectance"), 100 * SOIL)


def test_noise_in_the_water_bands_is_not_absorbance():
    nm = np.arange(350, 2501)
    wet = (abs(nm - 1410) < 50) | (abs(nm - 1900) < 80)
    for seed in range(10):
        noisy = soil_like(nm) + wet * np.abs(np.random.default_rng(seed).normal(0, 2, len(nm)))
        assert read(table(noisy, header=nm)).sources[0].quantity == "reflectance"


def test_a_large_table_takes_little_more_memory_than_its_numbers():
    nm = np.arange(350, 2501)
    header, row = table(soil_like(nm), header=nm).splitlines(keepends=True)
    content = header + row * 1000
    tracemalloc.start()
    try:
        scans = read(content).scans
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(scans) == 1000
    assert peak < 2 * len(content)


def test_samples_named_above_a_row_of_quantities():
    rows = [["Sample", "a", "b"], ["Wavelength", "Reflectance", "Reflectance"], *zip(NM, SOIL, DARK, strict=True)]
    assert ids(read(csv_file(rows))) == ["a", "b"]
    assert ids(read(csv_file(rows[1:]))) == ["table column 2", "table column 3"]


@pytest.mark.parametrize("separator", [" ", ","])
def test_a_header_as_numpy_writes_it(separator):
    assert_spectra(read(b"# " + csv_file([NM, SOIL], separator=separator)), SOIL)


def test_numbered_samples_in_rows_are_not_bands():
    spectra = [soil_like(NM, level) for level in np.random.default_rng(0).uniform(0.2, 0.6, 120)]
    rows = [["sample_id", *NM], *([1001 + row, *values] for row, values in enumerate(spectra))]
    assert_spectra(read(csv_file(rows)), *spectra)


def test_a_prediction_keeps_every_other_column_as_text():
    rows = [["id", "Profile", "core", "core", "x" * 101, "remarks", *NM], ["A", "07", 1.5, 2, 1, "x" * 2001, *SOIL]]
    files = {"scans.csv": csv_file(rows), "sites.csv": "id,plot\nA,12\n", "broken.csv": "id,plot\n,1\n"}
    expected = {"profile": "07", "core": "1.5", "core (2)": "2", "plot": "12"}
    assert read(files, spectra_only=True).metadata == {"A": expected}


@pytest.mark.parametrize("separator", ["\t", ";", " "])
@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("step", [1, 1.37])
def test_two_columns_with_a_noisy_start(separator, mark, step):
    nm = np.round(178 + step * np.arange(700), 2)
    percent = np.round(100 * soil_like(nm), 3)
    percent[:130] = np.round(np.random.default_rng(0).normal(400, 600, 130), 3)
    lines = [f"{band:.2f}{separator}{value:.3f}".replace(".", mark) for band, value in zip(nm, percent, strict=True)]
    reading = read({"A1.txt": "\n".join(["Date: May 17, 2024", ">>>>>Begin Spectral Data<<<<<", *lines, ""])})
    assert ids(reading) == ["A1"]
    assert_spectra(reading, percent / 100, wavelengths=nm)


@pytest.mark.parametrize(
    "titles",
    [
        ["Sample", "Dark", "Reference", "Reflectance"],
        ["Target", "Dark", "White", "%R"],
        ["Absorbance", "SD", "n", "Reflectance"],
    ],
)
def test_only_the_reflectance_column_of_one_scan_is_read(titles):
    rows = [["Wave", *titles], ["[nm]", *["[counts]"] * 3, "[%]"], *zip(NM, NM, NM, NM, 100 * SOIL, strict=True)]
    assert_spectra(read(csv_file(rows, separator=";")), SOIL)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (range(1, len(NM) + 1), "band numbers"),
        (range(len(NM)), "band numbers"),
        (NM / 10, "ten times too small"),
        (np.linspace(110, 250, len(NM)), "ten times too small"),
    ],
)
def test_an_axis_that_is_not_in_wavelengths_is_refused_with_its_cause(header, cause):
    assert cause in refusal(table(SOIL, header=header))
    assert cause in refusal(table(SOIL, header=header), spectra_only=True)
    assert cause in refusal(csv_file([["", "site", *header], [1, "hill", *SOIL], [2, "hill", *DARK]]))
    assert cause in refusal(csv_file([["Wavelength", "a"], *zip(header, SOIL, strict=True)]))
    assert cause in refusal(csv_file(zip(header, SOIL, strict=True)))


def test_the_shared_range_on_request():
    ragged = table(changed(SOIL, 0, ""), [*DARK[:-2], "", ""])
    assert "`shared_range`" in refusal(ragged)
    assert_spectra(read(ragged, shared_range=True), SOIL[1:-2], DARK[1:-2], wavelengths=NM[1:-2])
    assert "no value at 500 nm; fill" in refusal(table(SOIL, changed(DARK, 4, "")), shared_range=True)


def test_commas_as_both_decimal_mark_and_separator_are_refused():
    text = "".join(f"{nm:.2f},{100 * value:.3f}\n" for nm, value in zip(NM, SOIL, strict=True))
    assert "both the decimal mark and the separator" in refusal(text.replace(".", ","))


def test_a_property_with_a_number_in_its_name_may_stand_beside_the_bands():
    assert results(read(table([1.5, *SOIL], header=["oc_usda.c729_w.pct", *NM]))) == [("S1", "oc_usda.c729_w.pct", 1.5)]


def test_another_separator_in_a_remark_does_not_split_very_long_lines():
    nm = np.linspace(400, 2500, 8401)
    spectra = soil_like(nm) + np.random.default_rng(0).uniform(0, 0.01, (12, len(nm)))
    reading = read(table(*(["dried;sieved", *spectrum] for spectrum in spectra), header=["remark", *nm]))
    assert_spectra(reading, *spectra, wavelengths=nm)
