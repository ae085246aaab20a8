"""A new user's way from a folder of scans to results, in a real browser."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from loamlight.spectra import Spectra
from tests.databases import POSTGRES
from tests.files import csv_file
from tests.lab import ok
from tests.soils import made_up_soils, table
from tests.web.browser import browsing, downloaded, enter_key, find_chromium, follow, press, settle, shows

pytestmark = pytest.mark.slow


# Markup to a browser and to plotly, a template to plotly, and the end of a path.
ODD_ID = "<b>odd</b> %{x} &amp; <img src=x>#?"
ODD_FILE = "<i>scans %{y} &lt;.csv"
ODD_UNIT = "<b>%{x}</b>"
LABELED = 30


@pytest.fixture
def database_kind():
    """Once is enough, since the other browser tests run on SQLite."""
    return "postgres" if POSTGRES else "sqlite"


def test_from_a_folder_of_scans_to_results(service, tmp_path):
    chromium = find_chromium()
    service.start()
    with browsing(chromium, service.url) as (page, faults):
        sign_in(page)
        add_data(page, scans_folder(tmp_path))
        assert "status of 422" in faults.pop(0)  # Chromium logs the damaged file's refusal
        describe_the_property(page)
        explore(page)
        exclude_an_outlier(page)
        choose_samples(page)
        train(page)
        run_studies(page)
        promote(page)
        predict(page)
        check_the_served_model(page, service)
        cancel_a_training(page)
        read_the_api_docs(page)
    assert faults == []


def scans_folder(parent):
    spectra, carbon = made_up_soils(40)
    odd = Spectra.of(spectra.wavelengths, 1.5 * spectra.values[0] + 0.03 * np.sin(spectra.wavelengths / 50), [ODD_ID])
    sheet = [["sample", "SOC"], *zip(spectra.ids[1:LABELED], carbon[1:], strict=False), ["s000", carbon[0]], ["X9", 1]]
    folder = parent / "scans"
    (folder / "monday").mkdir(parents=True)
    (folder / "monday" / ODD_FILE).write_bytes(table(Spectra.stack([spectra, odd])))
    (folder / "lab.csv").write_bytes(csv_file(sheet))
    (folder / "cut short.asd").write_bytes(b"as7")
    return folder


def sign_in(page):
    page.goto("/")
    enter_key(page)
    shows(page, "No orders yet")
    follow(page, "Go to the data sets")
    shows(page, "No data sets yet")


def add_data(page, folder):
    page.get_by_label("Name").fill("field soils")
    page.keyboard.press("Enter")
    box = page.locator(".dropzone").bounding_box()
    drag = {
        "x": box["x"] + 20,
        "y": box["y"] + 20,
        "data": {"items": [], "files": [str(folder)], "dragOperationsMask": 1},
    }
    devtools = page.context.new_cdp_session(page)
    for stage in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": stage, **drag})

    expect(page.get_by_role("alert")).to_contain_text("cut short.asd")
    press(page, "Leave out the 1 refused file")
    expect(page.get_by_role("cell", name=ODD_FILE)).to_be_visible()
    expect(page.get_by_role("row", name="s000 S000", exact=True)).to_be_visible()
    press(page, "Join the similar ids")
    shows(page, "Joined although their ids differ")
    expect(page.locator("#summary")).to_have_text("0 samples")
    press(page, "Confirm and add")
    shows(page, f"Stored 41 scans and {LABELED + 1} reference values.")


def describe_the_property(page):
    follow(page, "Settings")
    page.get_by_label("Unit").fill(ODD_UNIT)
    page.get_by_label("Classes").select_option("own")
    page.get_by_label("Class names").fill("<i>low</i>\nhigh")
    page.get_by_label("Limits between them").fill("1.5")
    press(page, "Save")
    shows(page, "Saved.")


def explore(page):
    follow(page, "Explore")
    expect(page.locator(".cbtitle")).to_have_text(f"SOC ({ODD_UNIT})")
    page.get_by_label("Colour by").select_option("class")
    expect(page.locator(".legendtext").get_by_text("<i>low</i>", exact=True)).to_be_visible()
    page.get_by_label("Step to add").select_option("absorbance")
    press(page, "Add")
    expect(page.locator(".ytitle").first).to_contain_text("Absorbance")


def exclude_an_outlier(page):
    follow(page, "Outliers")
    press(page, "Screen for outliers")
    shows(page, "most extreme first")
    settle(page)
    farthest = min(page.locator(".scatterlayer .point").all(), key=lambda point: point.bounding_box()["y"])
    farthest.hover(force=True)
    expect(page.locator(".hovertext")).to_have_text(ODD_ID)
    farthest.click(force=True)
    expect(page.get_by_role("heading", name=ODD_ID)).to_be_visible()
    expect(page.locator(".legendtext").get_by_text(ODD_ID)).to_be_visible()
    press(page, "Exclude")
    shows(page, "1 excluded")

    follow(page, "Samples")
    page.get_by_label("Show").select_option("Excluded")
    press(page, "Restore")
    shows(page, "No such samples")


def choose_samples(page):
    follow(page, "Analyse next")
    page.get_by_label("Number of analyses").fill("5")
    press(page, "Suggest samples")
    shows(page, "5 of 11 unlabeled samples")
    assert len(downloaded(page, "Download the work list").splitlines()) == 1 + 5


def train(page):
    follow(page, "Train")
    press(page, "Train")
    shows(page, "Version 1 of soc is trained")
    train_with(page, "co_lssvmr", "kennard_stone")
    shows(page, "Version 2 of soc is trained")


def train_with(page, method, scheme):
    page.goto("/datasets/field soils/train")
    page.get_by_text("Choose the method").click()
    page.get_by_label("Method", exact=True).select_option(method)
    page.get_by_label("Recipe", exact=True).select_option("soil_carbon")
    page.get_by_label("Validation", exact=True).select_option(scheme)
    press(page, "Train")


def run_studies(page):
    def run(study, plots, *unticked):
        page.goto("/datasets/field soils/studies")
        for method in unticked:
            page.locator("form", has_text=study).get_by_label(method, exact=True).uncheck()
        if plots == 4:
            page.get_by_label("Question").select_option("labeled_share")
        press(page, study)
        expect(page.locator(".js-plotly-plot")).to_have_count(plots)
        assert "metrics." in downloaded(page, "Download CSV")

    run("Draw learning curves", 4)
    run("Compare the methods", 2, "SVR", "LSSVMR")
    run("Sweep the orders", 2, "Random forest")
    press(page, "Train…")
    press(page, "Train")
    shows(page, "Version 3 of soc is trained")


def promote(page):
    follow(page, "Compare and promote")
    page.get_by_role("row", name="Version 2").get_by_role("button", name="Promote").click()
    shows(page, "version 2 is served")
    shows(page, "Co-training, round by round")
    settle(page)
    expect(page.locator(".legendtext").get_by_text("95% band")).to_have_count(2)
    assert "<h1>soc, version 2</h1>" in downloaded(page, "Download the report")


def predict(page):
    spectra, _ = made_up_soils(8, seed=1, prefix="N")
    panel = Spectra.of(spectra.wavelengths, np.full(len(spectra.wavelengths), 0.99), [ODD_ID])
    follow(page, "Predict new scans")
    with page.expect_file_chooser() as chooser:
        press(page, "Choose files")
    chooser.value.set_files(
        {"name": ODD_FILE, "mimeType": "text/csv", "buffer": table(Spectra.stack([spectra, panel]))}
    )
    press(page, "Predict")
    expect(page.get_by_role("row", name=ODD_ID)).to_contain_text("Rejected")
    expect(page.get_by_role("row", name="N000")).to_contain_text(re.compile(r"\d to \d.*(low|high)"))
    assert len(downloaded(page, "Download CSV").splitlines()) == 1 + 9

    follow(page, "Results")
    page.get_by_role("row", name=ODD_ID).get_by_role("link").click()
    shows(page, "Ready to report")


def check_the_served_model(page, service):
    spectra, carbon = made_up_soils(8, seed=1, prefix="N")
    ok(service.upload(table(spectra, soc=carbon), "field soils"))
    follow(page, "Models")
    follow(page, "soc")
    shows(page, "Check sample, in order of prediction")
    page.get_by_role("link", name="Open the report").click()
    shows(page, "Valid range")


def cancel_a_training(page):
    train_with(page, "rf", "leave_one_out")  # would take minutes
    expect(page.get_by_role("progressbar")).to_be_visible()
    press(page, "Cancel")
    shows(page, "The job was cancelled")
    follow(page, "Jobs")
    expect(page.get_by_role("row", name="Random forest")).to_contain_text("Cancelled")


def read_the_api_docs(page):
    page.get_by_role("link", name="API").click()
    shows(page, "/v1/models/{name}/report")
