import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.files import TAKEN_AT, asd_file, soil_like, viewspec_file
from tests.readers.support import NM, SOIL, assert_spectra, ids, noted, read, refusal


def asd(values=SOIL, **fields):
    return asd_file(values, first=400, step=25, **fields)


@pytest.mark.parametrize("version", range(1, 9))
def test_every_version_gives_reflectance_and_never_raw_counts(version):
    reading = read({"plot 7.asd": asd(version=version)})
    assert_spectra(reading, SOIL)
    scan = reading.scans[0]
    assert (scan.sample_id, scan.instrument, scan.taken_at, scan.warnings) == ("plot 7", "ASD 18001", TAKEN_AT, ())


@settings(max_examples=40, deadline=None)
@given(st.lists(st.floats(-400, 400, allow_subnormal=False), min_size=2, max_size=30), st.binary(max_size=300))
def test_a_description_does_not_shift_the_white_reference(values, description):
    assert read(asd(values, description=description)).scans[0].reflectance.tolist() == values


@pytest.mark.parametrize(("stored", "kept"), [((1000, 1800),) * 2, ((1000, 1830),) * 2, ((2500, -1), ())])
def test_splices_come_from_the_file(stored, kept):
    assert read(asd(splices=stored)).scans[0].splices == kept


@pytest.mark.parametrize("version", [1, 6, 8])
def test_a_scan_without_a_white_reference_is_refused(version):
    assert "white reference" in refusal(asd(version=version, white_reference=False))


@pytest.mark.parametrize("version", [1, 3, 8])
def test_a_file_cut_anywhere_is_refused(version):
    whole = asd(SOIL[:5], version=version)
    assert all("truncated" in refusal({"cut.asd": whole[:size]}) for size in range(4, len(whole), 4))


def test_saturation_is_kept_with_the_scan():
    assert read(asd(alarms=2)).scans[0].warnings == ("The SWIR1 detector was saturated.",)


def test_the_panel_calibration_is_applied_only_on_request():
    file = asd(panel=np.full(len(NM), 0.98))
    assert_spectra(read(file), SOIL)
    assert noted(read(file), "panel_correction")
    assert_spectra(read(file, panel_correction=True), SOIL * 0.98)


def test_a_band_with_a_zero_white_reference_is_dropped():
    reading = read(asd()[:-8] + bytes(8))
    assert_spectra(reading, SOIL[:-1], wavelengths=NM[:-1])
    assert noted(reading, "dropped")


def test_the_files_own_quantity_outranks_the_field():
    assert_spectra(read(asd(), quantity="percent"), SOIL)


def test_ids_lose_known_suffixes_and_keep_scan_numbers():
    names = ["day 1/a.b.ASD", "plot.000", "plot.001", "c.asd.sco", "C:\\scans\\Zu\u0308rich.asd"]
    assert ids(read(dict.fromkeys(names, asd()))) == ["a.b", "plot.000", "plot.001", "c", "Zürich"]


def test_a_table_may_start_like_an_asd_file():
    assert read("ASD name,soc\nA,1.5\n").references[0].value == 1.5


def test_a_text_export_keeps_what_its_header_says():
    reading = read({"plot.asd.txt": viewspec_file(NM, {"scan.asd": SOIL})})
    assert_spectra(reading, SOIL)
    scan = reading.scans[0]
    assert (scan.sample_id, scan.instrument, scan.taken_at, scan.splices) == (
        "plot",
        "ASD 18001",
        TAKEN_AT,
        (1000, 1800),
    )


@pytest.mark.parametrize("header", [True, False])
def test_a_text_export_names_its_scans_by_column(header):
    file = viewspec_file(NM, {"a00001.asd": SOIL, "plot.001": SOIL / 2}, header=header)
    assert ids(read(file)) == ["a00001", "plot.001"]
    assert_spectra(read(file), SOIL, SOIL / 2)


def test_a_text_export_with_decimal_commas():
    lines = [f"{nm}; {value} ".replace(".", ",") for nm, value in zip(NM, SOIL, strict=True)]
    assert_spectra(read("\n".join(["Wavelength;a.asd", *lines])), SOIL)


def test_raw_counts_in_a_text_export_are_not_taken_for_reflectance():
    assert "raw counts" in refusal(viewspec_file(NM, {"a.asd": SOIL * 20_000}, header=False))


def test_a_truncated_text_export_is_refused():
    nm = np.arange(350, 451)
    whole = viewspec_file(nm, {"a.asd": soil_like(nm)})
    assert "truncated" in refusal(whole[: whole.index(b"\r\n420") + 2])
    assert "truncated" in refusal(whole[whole.index(b"Wavelength") : whole.index(b"\r\n420") - 6])


def test_a_version_1_file_of_absorbance_is_asked_about():
    content = bytearray(asd_file([1.0, 2.0], version=1))
    content[186] = 8
    assert "saved as absorbance" in refusal(bytes(content))
    assert read(bytes(content), quantity="absorbance").scans[0].reflectance.tolist() == pytest.approx([0.1, 0.01])
