"""A table that is refused is mended in its preview, and the next one like it is read unasked."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.files import csv_file, soil_like
from tests.lab import ok
from tests.web.browser import choose_files, fits_a_phone, press, row, settle, shows

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("workbench")]

NM = np.arange(740, 1071, 10)


def table(*rows):
    lines = [[*cells, *np.round(-np.log10(soil_like(NM, 0.2 + 0.03 * sum(cells[:2]))), 5)] for cells in rows]
    return csv_file([["Pocket sensor <b>"], ["Tray", "Cup", "C", "Mass", *NM], *lines])


def change(page, label, value):
    control = page.get_by_label(label, exact=True)
    if control.evaluate("element => element.tagName") == "SELECT":
        control.select_option(value)
    else:
        control.fill(value)
        control.blur()
    settle(page)


def test_a_table_is_mapped_once(page, workbench, name):
    ok(workbench.post("/v1/datasets", json={"name": name}))
    page.goto(f"/datasets/{name}/upload")
    choose_files(page, a_csv=table((1, 1, 1.5, 20.5), (1, 2, "2..5", 20.1), (2, 1, 0.9, 19.8)))
    shows(page, "Nothing shows whether")
    settle(page)
    fits_a_phone(page)
    change(page, "Band values", "absorbance")
    page.get_by_label("Row 4, column 3 of a.csv").fill("2.5")
    press(page, "Correct")
    shows(page, "Check how the files were read")
    for label, value in [
        ("The role of Tray", "id_part"),
        ("The role of Cup", "id_part"),
        ("The role of Mass", "ignored"),
        ("The name of C", "SOC"),
        ("The unit of C", "%"),
    ]:
        change(page, label, value)
    press(page, "Confirm and add")
    expect(page.get_by_role("heading", name="Added")).to_be_visible()
    assert ok(workbench.get(f"/v1/datasets/{name}/samples/1 2"))["references"] == {"soc": 2.5}

    choose_files(page, b_csv=table((3, 1, 1.1, 20.0)))
    shows(page, "These roles are as remembered")
    expect(page.get_by_role("rowheader", name="3 1")).to_be_visible()
    page.get_by_text("Remembered mappings").click()
    settle(page)
    row(page, "Tray: Part of the id").get_by_role("button", name="Delete").click()
    expect(row(page, "Tray: Part of the id")).to_have_count(0)


def test_a_refused_prediction_shows_its_table_and_can_be_remembered(page, workbench, name):
    spectra, _ = workbench.stock(30, 25, dataset=name)
    workbench.run(dataset=name, model=name)
    page.goto(f"/predict?model={name}")
    rows = [["Jar", "Depth", *spectra.wavelengths], ["J1", "0-10", *-np.log10(spectra.values[0])]]
    choose_files(page, a_csv=csv_file(rows))
    press(page, "Predict")
    shows(page, "look like absorbance")
    change(page, "Band values", "absorbance")
    change(page, "The role of Jar", "id_part")
    press(page, "Remember for these headers")
    shows(page, "Remembered, also for the watched folder.")
    press(page, "Clear")
    choose_files(page, a_csv=csv_file(rows))
    press(page, "Predict")
    expect(row(page, "J1 0-10")).to_be_visible()
    shows(page, "remembered for these headers, was used")
