import re

import pytest

from loamlight.documents.plot import Axis
from loamlight.documents.words import figure
from loamlight.spectra import Spectra
from tests.lab import ok, refused
from tests.soils import made_up_soils, table

pytestmark = pytest.mark.slow


MARKUP = "<img src=x>"


def report(lab, **query):
    response = lab.get("/v1/models/soc/report", params=query)
    assert response.headers["content-type"].startswith("text/html"), response.text
    return response.text


def test_the_report_holds_the_whole_record_and_needs_no_other_file(lab):
    spectra, carbon = made_up_soils(30)
    named = Spectra.of(spectra.wavelengths, spectra.values, [MARKUP + name for name in spectra.ids])
    ok(lab.upload(table(named, soc=carbon)))
    ok(
        lab.patch(
            "/v1/datasets/soils/properties/soc",
            json={"unit": MARKUP, "classes": {"names": [MARKUP, "high"], "limits": [2]}},
        )
    )
    ok(lab.post("/v1/datasets/soils/exclusions", json={"sample_ids": named.ids[:1], "reason": f"spilt {MARKUP}"}))
    trained = lab.run(recipe="canopy_nitrogen", validation={"scheme": "kennard_stone"})
    version = ok(lab.get("/v1/models/soc/versions/1"))

    html = report(lab)
    assert re.findall("<h2>(.*)</h2>", html) == [
        *("Valid range", "Accuracy", "Validation scheme", "Data", "Exclusions", "Recipe", "Method and parameters"),
        *("Important wavelengths", "Provenance", "Samples"),
    ]
    assert '@top-left { content: "Calibration report: soc, version 1"; }' in html
    assert f"(RMSE) of <strong>{figure(version['expected_error'])} " in html
    for fact in (version["sha256"], version["wavelength_range"], "Kennard-Stone", "Mask bands", "spilt &lt;img"):
        assert fact in html
    assert html.count('class="band"') == 2
    assert html.count('class="line"') == 3 * 3  # VIP, coefficients and correlation, each broken at two gaps
    assert not re.search(r"<script|<img|https?:|url\(|@import", html)

    lines = ok(lab.get("/v1/models/soc/versions/1/fitted-lines"))
    assert lines["validation"]["slope"] == pytest.approx(trained["metrics"]["validation"]["slope"])


def test_the_report_is_of_the_served_version_unless_another_is_asked_for(lab):
    spectra, _ = lab.stock(24, 16)
    lab.run()
    lab.run(method="co_lssvmr", validation={"scheme": "holdout", "sample_ids": spectra.ids[:1]})

    assert "<h1>soc, version 1</h1>" in report(lab)
    assert "Co-training round" in report(lab, version=2)
    assert lab.get("/v1/models/soc/report", headers=lab.bearer("predictor")).is_success
    refused(lab.get("/v1/models/soc/report?version=3"), 404)
    refused(lab.get("/v1/models/soc/report", headers={"Authorization": "Bearer wrong"}), 401)


def test_an_adjusted_version_says_so(lab):
    lab.stock(20, 20)
    lab.run(method="slr")
    checks, carbon = made_up_soils(12, seed=1, prefix="C")
    lab.predict(checks)
    ok(lab.upload(table(checks, soc=carbon + 1)))
    ok(lab.post("/v1/models/soc/versions/1/correct", json={}))

    assert "Version 1 of soc was\n  <strong>corrected for bias</strong>" in report(lab, version=2)


@pytest.mark.parametrize("values", [[0, 0], [5, 5], [-3e-7, 2e-7], [400, 2450], [1e12, 3e12]])
def test_an_axis_has_a_few_ticks_within_its_ends(values):
    axis = Axis.around("x", values)
    assert 2 <= len(axis.ticks()) <= 8
    assert axis.share(axis.ticks()) == pytest.approx([0.5] * len(axis.ticks()), abs=0.5001)
