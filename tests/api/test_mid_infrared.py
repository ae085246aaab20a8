"""A mid-infrared data set from upload to report."""

import numpy as np
import pytest

from tests.lab import files, ok, refused
from tests.mid_infrared import WAVENUMBERS, made_up_absorbance, table

ABSORBANCE, CARBON = made_up_absorbance(30)


def test_replies_gain_wavenumbers_and_keep_their_nm(lab):
    ok(lab.upload(table(ABSORBANCE, CARBON)))
    dataset = ok(lab.get("/v1/datasets/soils"))
    assert (dataset["region"], dataset["wavenumber_range"]) == ("mid_infrared", "4000-600 cm-1")
    assert dataset["range"] == "2500-16666.7 nm"
    plotted = ok(lab.get("/v1/datasets/soils/spectra"))
    assert (plotted["wavelengths"][0], plotted["wavenumbers"][0]) == (2500, 4000)

    lab.run()
    version = ok(lab.get("/v1/models/soc/versions/1"))
    assert (version["region"], version["wavenumber_range"]) == ("mid_infrared", "4000-2392, 2278-600 cm-1")
    assert version["wavelength_range"].endswith("16666.7 nm")
    assert version["recipe"][1] == {"step": "mask", "start": 2280, "end": 2390, "unit": "cm-1"}
    for path in ("models/soc/versions/1/tables/importance", "datasets/soils/mean-spectra?property=soc&format=csv"):
        header, first = lab.get(f"/v1/{path}").text.splitlines()[:2]
        assert header.endswith(",wavenumber")
        assert float(first.split(",")[-1]) == 4000
    report = lab.get("/v1/models/soc/report").text
    assert "Wavenumber (cm⁻¹)" in report
    assert "avelength" not in report

    short = files(a_csv=table(ABSORBANCE[:1, :1001], wavenumbers=WAVENUMBERS[:1001]))
    assert "cover 4000-2000 cm-1" in refused(lab.post("/v1/models/soc/predictions", files=short))


@pytest.mark.parametrize("quantity", ["absorbance", "reflectance"])
def test_an_export_is_in_absorbance_and_uploads_again_to_the_same_scans(lab, quantity):
    bands = np.linspace(3999.123456789, 599.87654321, 400)
    absorbance, carbon = made_up_absorbance(5, bands)
    original = table(absorbance if quantity == "absorbance" else (10**-absorbance).round(9), carbon, bands, quantity)
    ok(lab.upload(original))
    ok(lab.upload(table(ABSORBANCE[:1], ids=["resampled"])))
    export = lab.get("/v1/datasets/soils/export").content
    header, first = (line.split(",") for line in export.decode().splitlines()[:2])
    np.testing.assert_allclose([float(band.removesuffix(" cm-1")) for band in header[-400:]], bands, rtol=1e-14)
    np.testing.assert_allclose(np.array(first[-400:], float), absorbance[0], atol=1e-6)

    assert ok(lab.upload(export))["scans_added"] == 0
    assert ok(lab.upload(export, "copy"))["scans_added"] == 6
    assert ok(lab.upload(original, "copy"))["scans_added"] == 0
    old, new = (ok(lab.get(f"/v1/datasets/{name}/samples/M000")) for name in ("soils", "copy"))
    assert old["wavelengths"] == new["wavelengths"]
    np.testing.assert_allclose(old["reflectance"], new["reflectance"], rtol=1e-13)


def test_scans_that_have_no_absorbance_are_exported_as_reflectance(lab):
    reflectance = 10 ** -ABSORBANCE[:2]
    reflectance[1, -1] = -0.001
    ok(lab.upload(table(reflectance, quantity="reflectance")))
    export = lab.get("/v1/datasets/soils/export").content
    assert export.rstrip().endswith(b",-0.001")
    assert ok(lab.upload(export))["scans_added"] == 0


def test_a_nearly_equal_replicate_is_still_a_new_scan(lab):
    ok(lab.upload(table(ABSORBANCE[:1])))
    report = ok(lab.upload(table(ABSORBANCE[:1] + 1e-6)))
    assert (report["scans_added"], report["replicates"][0]["disagreeing"]) == (1, [])
