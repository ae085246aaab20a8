"""An order's report as the client gets it on paper."""

import subprocess

import pytest

from tests.lab import ok
from tests.orders.desk import Order, train_panel
from tests.soils import made_up_soils
from tests.web.browser import browsing, find_chromium, find_program

pytestmark = pytest.mark.slow


def sheets_of(page, html, path):
    page.set_content(html)
    page.pdf(path=path, prefer_css_page_size=True)
    text = subprocess.run([find_program("pdftotext"), "-layout", path, "-"], capture_output=True, check=True).stdout
    # Where a line breaks depends on the width of the report's random number.
    return [" ".join(sheet.split()) for sheet in text.decode().split("\f")[:-1]]


@pytest.mark.parametrize("database_kind", ["sqlite"], indirect=True)
def test_every_sheet_is_numbered_and_every_sample_is_printed_once(lab, tmp_path):
    train_panel(lab)
    ok(lab.http.put("/v1/laboratory", json={"name": "Valley Soil Lab", "address": "1 Mill Lane"}))
    with browsing(find_chromium(), "http://127.0.0.1") as (page, faults):
        for count in (3, 300):
            spectra, carbon = made_up_soils(count, seed=2, prefix="N")
            order = Order(lab, f"o{count}", spectra=None)
            order.scan(spectra, field=["The long meadow by the river"] * count)
            number = ok(order.post("reports", metadata=["field"]))["number"]
            sheets = sheets_of(page, order.get("reports/1").text, tmp_path / f"{count}.pdf")
            for place, sheet in enumerate(sheets, 1):
                assert (f"Page {place} of {len(sheets)}" in sheet, number in sheet) == (True, True)
                assert ("Texture" in sheet) == any(name in sheet for name in spectra.ids)  # the header repeats
            assert {" ".join(sheets).replace(number, "").count(name) for name in spectra.ids} == {1}
            assert ("Authorised by" in sheets[-1], "End of report" in sheets[-1]) == (True, True)

            order.analyse(spectra.ids[:1], carbon[:1])
            ok(order.post("reports", reason="carbon was analysed"))
            assert all(
                "SUPERSEDED" in sheet for sheet in sheets_of(page, order.get("reports/1").text, tmp_path / "1.pdf")
            )
            assert "carbon was analysed" in sheets_of(page, order.get("reports/2").text, tmp_path / f"{count}-2.pdf")[0]
    assert faults == []
