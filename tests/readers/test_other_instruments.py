import re
import struct

import numpy as np
import pytest
import spectral

from tests.files import TAKEN_AT, envi_files, opus_file, sed_file, sig_file, zip_file
from tests.readers.support import DARK, NM, SOIL, assert_spectra, ids, noted, read, refusal

COUNTS = {"Norm. DN (Ref.)": np.full(len(NM), 10), "Norm. DN (Target)": 10 * DARK}
WAVENUMBERS = np.linspace(12_000, 4_000, len(SOIL))


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (COUNTS | {"Reflect. %": 100 * SOIL}, SOIL),
        (COUNTS | {"Reflect. [1.0]": SOIL}, SOIL),
        ({"Tgt./Ref. %": 100 * DARK, "Reflect. %": 100 * SOIL}, SOIL),
        ({"Reflect. %": SOIL}, SOIL / 100),
        (COUNTS, DARK),
    ],
)
def test_sed_values_are_not_off_by_100(columns, expected):
    reading = read(sed_file(NM, columns))
    assert_spectra(reading, expected)
    assert (reading.scans[0].instrument, reading.scans[0].taken_at) == ("Spectral Evolution 1234567", TAKEN_AT)


def test_sed_counts_without_a_white_reference_are_refused():
    assert "white reference" in refusal(sed_file(NM, {"Norm. DN (Target)": 1000 * SOIL}))
    assert "white reference" in refusal(sed_file(NM, COUNTS | {"Norm. DN (Ref.)": np.zeros(len(NM))}))


@pytest.mark.parametrize("decimal", ".,")
def test_sig_is_percent(decimal):
    reading = read(sig_file(NM, 100 * SOIL, decimal=decimal))
    assert_spectra(reading, SOIL)
    assert (reading.scans[0].instrument, reading.scans[0].taken_at) == ("SVC 6142041", TAKEN_AT)


def test_an_ambiguous_date_is_left_out():
    assert read(sig_file(NM, 100 * SOIL, time="05/06/2024 14:00:00")).scans[0].taken_at is None


def test_overlapping_detectors_are_cut_and_not_interleaved():
    detectors = np.arange(350, 1021, 10), np.arange(980, 1921, 10), np.arange(1900, 2501, 10)
    percent = np.repeat([10, 20, 30], [len(detector) for detector in detectors])
    (scan,) = read(sig_file(np.concatenate(detectors), percent)).scans
    assert scan.wavelengths.tolist() == list(range(350, 2501, 10))
    assert (np.diff(scan.reflectance) >= 0).all()
    assert scan.splices == (1000, 1910)


def test_a_wavelength_given_by_two_detectors_is_kept_once():
    assert_spectra(read(sig_file(np.insert(NM, 31, NM[30]), np.insert(100 * SOIL, 31, 99))), SOIL)


@pytest.mark.parametrize(
    "whole", [sed_file(NM, {"Reflect. %": 100 * SOIL}), sig_file(NM, 100 * SOIL)], ids=["sed", "sig"]
)
def test_a_text_file_cut_anywhere_is_refused(whole):
    for size in [*range(100, len(whole) - 40, 23), *range(len(whole) - 40, len(whole) - 2)]:
        assert "truncated" in refusal(whole[:size])


def envi(wavelengths=NM, spectra=None, **layout):
    library, header = envi_files(wavelengths, spectra or {"soil": SOIL, "dark soil": DARK}, **layout)
    return {"lib.sli": library, "lib.hdr": header}


def test_envi_as_the_spectral_package_writes_it(tmp_path):
    header = {"wavelength": NM.tolist(), "spectra names": ["a", "b"]}
    spectral.envi.SpectralLibrary(np.array([SOIL, DARK]), header).save(str(tmp_path / "lib"))
    reading = read({path.name: path.read_bytes() for path in tmp_path.iterdir()})
    assert ids(reading) == ["a", "b"]
    assert_spectra(reading, SOIL, DARK)


def test_envi_in_micrometres_inside_an_archive():
    assert_spectra(read(zip_file(envi(NM / 1000, extra="wavelength units = Micrometers"))), SOIL, DARK)


def test_envi_scale_byte_order_and_bad_bands():
    stored = np.round(SOIL * 10_000)
    stored[0] = -1
    extra = f"reflectance scale factor = 10000\ndata ignore value = -1\nbbl = {{{'1, ' * (len(NM) - 1)}0}}"
    reading = read(envi(spectra={"a": stored}, dtype=">i2", extra=extra))
    assert_spectra(reading, stored[1:-1] / 10_000, wavelengths=NM[1:-1])
    assert noted(reading, "dropped")


def test_envi_needs_both_files_whole():
    files = envi()
    assert "lib.sli.hdr" in refusal({"lib.sli": files["lib.sli"]})
    assert ".sli" in refusal({"lib.hdr": files["lib.hdr"]})
    assert "truncated" in refusal(files | {"lib.sli": files["lib.sli"][:-4]})


@pytest.mark.parametrize(("kind", "values"), [("absorbance", -np.log10(SOIL)), ("reflectance", SOIL)])
def test_opus(kind, values):
    reading = read({"soil.0": opus_file(WAVENUMBERS, values, kind=kind)})
    assert_spectra(reading, SOIL, wavelengths=1e7 / WAVENUMBERS)
    scan = reading.scans[0]
    assert (scan.sample_id, scan.instrument, scan.taken_at) == ("soil.0", "Bruker 2593", TAKEN_AT)


def test_opus_single_channel_is_refused():
    assert "background" in refusal(opus_file(WAVENUMBERS, SOIL, kind="single channel"))


def test_opus_that_would_make_the_library_loop_is_refused():
    whole = opus_file(WAVENUMBERS, SOIL)
    looping = whole.replace(struct.pack("<4s2h", b"DPF", 0, 2), struct.pack("<4s2h", b"DPF", 0, -4))
    assert "damaged" in refusal(looping)
    assert "truncated" in refusal(whole[:-4])


def test_opus_derivatives_are_not_the_spectrum():
    reading = read(opus_file(WAVENUMBERS, SOIL, kind="reflectance", derivative=np.gradient(SOIL)))
    assert_spectra(reading, SOIL, wavelengths=1e7 / WAVENUMBERS)
    assert "only a derivative" in refusal(opus_file(WAVENUMBERS, None, derivative=np.gradient(SOIL)))


@pytest.mark.parametrize("kind", ["transmittance", "Kubelka-Munk"])
def test_other_opus_results_are_to_be_converted(kind):
    assert re.search(f"{kind}.*convert it", refusal(opus_file(WAVENUMBERS, SOIL, kind=kind)))


@pytest.mark.parametrize("start", [1908, 1900])
@pytest.mark.parametrize("first_overlap", [40, 0])
def test_an_overlap_of_one_band_is_cut_too(start, first_overlap):
    detectors = np.arange(350, 1011, 10), np.arange(1011 - first_overlap, 1912, 20), np.arange(start, 2521, 20)
    percent = np.repeat([10, 20, 30], [len(detector) for detector in detectors])
    (scan,) = read(sig_file(np.concatenate(detectors), percent)).scans
    assert (np.diff(scan.reflectance) >= 0).all()
    assert scan.splices[-1] == 1891


def test_the_raw_file_beside_a_sed_is_skipped():
    files = {"a.RAW": sed_file(NM, COUNTS), "a.sed": sed_file(NM, {"Reflect. %": 100 * SOIL})}
    assert_spectra(read(files), SOIL)


@pytest.mark.parametrize(
    ("units", "positions", "options"),
    [
        ("Angstroms", 10 * NM, {}),
        ("Millimeters", NM / 1e6, {}),
        ("Nanometers", NM / 1000, {}),
        ("Unknown", NM, {}),
        ("Unknown", 1e7 / NM, {"axis_unit": "cm-1"}),
        ("Index", NM, {"axis_unit": "nm"}),
        ("Wavenumber", 1e7 / NM, {}),
    ],
)
def test_envi_units(units, positions, options):
    assert_spectra(read(envi(positions, extra=f"wavelength units = {units}"), **options), SOIL, DARK)


@pytest.mark.parametrize(
    ("units", "positions", "cause"),
    [("Index", NM, "`axis_unit`"), ("Unknown", 1e7 / NM, "`axis_unit`"), ("Unknown", range(1, 86), "band numbers")],
)
def test_envi_units_that_leave_doubt(units, positions, cause):
    assert cause in refusal(envi(positions, extra=f"wavelength units = {units}"))


@pytest.mark.parametrize("written", ["c(400,401,\n402)", "400:402", "400, 401,\n; the second detector\n402"])
def test_envi_lists_with_comments_or_as_r_writes_them(written):
    files = envi([400, 401, 402], {"a": SOIL[:3]})
    files["lib.hdr"] = b"; by hand\n" + files["lib.hdr"].replace(b"400, 401, 402", written.encode())
    assert_spectra(read(files, quantity="reflectance"), SOIL[:3], wavelengths=[400, 401, 402])


@pytest.mark.parametrize(
    ("name", "start", "make"),
    [
        ("a.SPA", b"Spectral Data File", "Thermo"),
        ("a.sp", b"PEPE2D constant interval DataSet file", "Perkin Elmer"),
        ("a", b"\0K\4\x80\xbc\2\0\0", "Galactic"),
        ("a.nir", b"\1\0\x14\0", "Foss"),
    ],
)
def test_other_makers_binaries_are_refused_with_the_export_to_use(name, start, make):
    assert re.search(f"{make}.*JCAMP-DX", refusal({name: start + bytes(600)}))
