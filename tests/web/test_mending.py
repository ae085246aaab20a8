"""Mistakes in the data are seen before they are stored, and mended afterwards."""

import json
import os
import re
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from loamlight.schemas.classes import NAMED_CLASSES
from loamlight.spectra import Spectra
from tests.files import csv_file
from tests.lab import ok
from tests.soils import ASD, made_up_soils, table
from tests.web.browser import choose_files, downloaded, fits_a_phone, follow, press, row, settle, shows

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("workbench")]


def scans(ids, seed=0):
    return table(replace(made_up_soils(len(ids), seed)[0], ids=ids))


def replicates(ids, seed=0, dark=(), **columns):
    """Ids with the same text before `_` are scans of one soil, except the `dark` ones."""
    soils = list(dict.fromkeys(name.split("_")[0] for name in ids))
    spectra = made_up_soils(len(soils), seed)[0]
    levels = [[(0.4 if name in dark else 1) + row / 1000] for row, name in enumerate(ids)]
    values = spectra.values[[soils.index(name.split("_")[0]) for name in ids]] * levels
    return table(Spectra.of(spectra.wavelengths, values, ids), **columns)


def start(page, workbench, name):
    ok(workbench.post("/v1/datasets", json={"name": name}))
    page.goto(f"/datasets/{name}/upload")


def confirm(page):
    settle(page)
    press(page, "Confirm and add")
    expect(page.get_by_role("heading", name="Added")).to_be_visible()


def sample(workbench, name, sample_id):
    return ok(workbench.get(f"/v1/datasets/{name}/samples/{sample_id}"))


def test_the_preview_points_at_odd_values_and_replacements(page, workbench, name):
    ids = [f"P-{number:03}" for number in range(1, 9)]
    carbon, ph = (
        ["0,15", "0,8", "18,5", "1,2", "2,1", "3,5", "1,6", "0,9"],
        ["6,1", "68", "7,2", "5,5", "6,6", "7,0", "5,9", "6,4"],
    )

    def sheet():
        rows = zip([f"{name}.asd" for name in ids], carbon, ph, strict=True)
        return csv_file([["sample", "SOC", "pH"], *rows], separator=";")

    start(page, workbench, name)
    choose_files(page, scans_csv=scans(ids), lab_csv=sheet())
    expect(row(page, "soc not stated 8 0.15")).to_contain_text("P-003.asd: 18.5")
    shows(page, "The pH of P-002.asd (68) cannot be right")
    shows(page, "“Join similar ids” joins each")
    fits_a_phone(page)
    press(page, "Join the similar ids")
    shows(page, "Joined although their ids differ")
    confirm(page)
    page.get_by_label("Unit of SOC").fill("%")
    page.keyboard.press("Enter")
    shows(page, "SOC is in %.")

    carbon[2] = "1,85"
    choose_files(page, lab_csv=sheet())
    shows(page, "with “A second, different value” set to “replace”")
    page.get_by_label("A second, different value").select_option("replace")
    expect(row(page, "P-003 soc 18.5 1.85")).to_be_visible()
    shows(page, "Values that replace stored ones")
    expect(page.get_by_text("Lab results without a scan")).to_have_count(0)
    confirm(page)
    assert sample(workbench, name, "P-003")["references"]["soc"] == 1.85


def test_numbered_scans_are_grouped_before_or_after_they_are_stored(page, workbench, name):
    def numbered(letter):
        ids = [f"{letter}{soil:02}_{scan:05}" for soil in range(1, 13) for scan in range(3)]
        return replicates(ids, ord(letter))

    def sheet(letter):
        return csv_file([["sample", "SOC (%)"], *([f"{letter}{soil:02}", soil] for soil in range(1, 13))])

    start(page, workbench, name)
    choose_files(page, scans_csv=numbered("S"), lab_csv=sheet("S"))
    shows(page, "36 ids look like numbered scans of 12 samples")
    press(page, "Group them as replicates")
    shows(page, "36 scans were grouped into 12 samples")
    confirm(page)

    expect(page.get_by_label("Replicates")).to_have_value("")
    choose_files(page, scans_csv=numbered("T"))
    confirm(page)
    expect(page.locator("#summary")).to_contain_text("48 samples")
    choose_files(page, lab_csv=sheet("T"))
    shows(page, "You can group them once")
    confirm(page)
    press(page, "Group them…")
    shows(page, "T01_00000, T01_00001, T01_00002")
    press(page, "Form 12 samples")
    shows(page, "The scans are grouped.")
    assert ok(workbench.get(f"/v1/datasets/{name}"))["properties"][0]["labeled"] == 24

    follow(page, "Samples")
    page.get_by_label("Find an id").fill("T12")
    press(page, "Regroup replicates…")
    page.get_by_label("How scans form samples").select_option("name")
    press(page, "Form 3 samples")
    expect(page.locator("#summary")).to_contain_text("26 samples")


def test_a_second_folder_with_the_same_names_is_kept(page, workbench, name):
    start(page, workbench, name)
    for ids in (["A"], ["A"], ["B"]):
        choose_files(page, scans_csv=scans(ids))
        shows(page, "Check how the files were read")
    shows(page, "1 file had the name of another")
    shows(page, "2 files")
    press(page, "Keep only the later")
    confirm(page)
    assert [result["sample_id"] for result in ok(workbench.get(f"/v1/datasets/{name}/samples"))["items"]] == ["B"]


def test_an_edited_file_takes_its_own_place(page, workbench, name, tmp_path):
    start(page, workbench, name)
    for count in (1, 2):
        (file := tmp_path / "scans.csv").write_bytes(scans(["A", "B"][:count]))
        os.utime(file, (count, count))
        page.locator("input[type=file]").first.set_input_files(file)
        expect(page.locator(".tiles")).to_contain_text(f"New samples{count}")
    shows(page, "1 file,")


def test_every_correction_is_on_the_samples_page(page, workbench, name):
    ok(workbench.upload(scans(["A_1", "A_2", "A_3", "B_1", "C_1"]), name, replicates="prefix"))
    ok(workbench.upload(csv_file([["sample", "SOC (%)"], ["A", 18.5], ["X", 2], ["Y", 3]]), name, "references"))
    page.goto(f"/datasets/{name}/samples")
    box = page.get_by_role("dialog")

    shows(page, "Open one to see")
    press(page, "A")
    box.get_by_label("New value").fill("1,85")
    press(page, "Save the value")
    expect(row(box, "18.5")).to_contain_text("Until")
    expect(row(box, "1.85")).to_contain_text("Current")
    shows(page, "The value is saved.")
    fits_a_phone(page)
    press(page, "Withdraw")
    shows(page, "is withdrawn")
    row(box, "A_3").get_by_role("button", name="Remove").click()
    shows(page, "The scan A_3 is removed.")
    box.get_by_text("Give a scan to another sample").click()
    box.get_by_label("Belongs to sample").fill("B")
    press(page, "Move the scan")
    shows(page, "now belongs to B")
    box.get_by_text("Metadata", exact=True).click()
    box.get_by_label("New column").fill("Site")
    box.get_by_label("Its value").fill("<b>north</b>")
    press(page, "Save the metadata")
    shows(page, "The metadata is saved.")
    box.get_by_text("Rename, or merge").click()
    box.get_by_label("New id").fill("B")
    press(page, "Rename")
    shows(page, "“Merge as replicates” set to “yes”")
    box.get_by_label("Merge as replicates").check()
    press(page, "Rename")
    shows(page, "A is now B.")
    merged = sample(workbench, name, "B")
    assert (merged["scan_count"], merged["references"], merged["metadata"]) == (3, {}, {"site": "<b>north</b>"})
    press(page, "Remove the sample…")
    expect(row(page, "B")).to_have_count(0)

    page.get_by_label("Show").select_option("Waiting for a scan")
    press(page, "X")
    shows(page, "These values wait")
    box.get_by_label("Id of the scanned sample").fill("C")
    press(page, "Give them to that sample")
    shows(page, "X is now C.")
    assert sample(workbench, name, "C")["references"] == {"soc": 2}

    page.goto(f"/datasets/{name}/upload")
    choose_files(page, late_csv=scans(["Y"], seed=1))
    shows(page, "Earlier values that join the new scans")
    expect(row(page, "Y soc 3")).to_be_visible()


def test_the_work_list_carries_the_unit(page, workbench, name):
    workbench.stock(20, 12, name)
    page.goto(f"/datasets/{name}/suggest")
    page.get_by_label("Number of analyses").fill("3")
    for typed, unit, told in [("soc (%)", "", "8 unlabeled samples for soc (%)"), ("Stock", "Mg/ha", "stock (Mg/ha)")]:
        page.get_by_label("Property to analyse").fill(typed)
        page.get_by_label("Unit of the results").fill(unit)
        press(page, "Suggest samples")
        shows(page, told)
    assert downloaded(page, "Download the work list").splitlines()[0].endswith("sample_id,Stock (Mg/ha)")


def test_regrouping_shows_its_effect_first(page, workbench, name):
    ids = ["A_1", "A_2", "A_3", "B_1", "B_2"]
    ok(workbench.upload(replicates(ids, dark=["A_3", "B_2"], soc=[1.5], cup=list("vwxyz")), name))
    page.goto(f"/datasets/{name}/samples")
    press(page, "Regroup replicates…")
    shows(page, "A_3 is left out")
    shows(page, "with “Average scans that disagree” set to “yes”")
    expect(row(page, "A 2 A_1, A_2 soc 1.5")).to_be_visible()
    fits_a_phone(page)
    page.get_by_label("Average scans that disagree").check()
    press(page, "Form 2 samples")
    press(page, "A")
    expect(row(page.get_by_role("dialog"), "A_2")).to_contain_text("cup w")


def test_stored_values_are_kept_and_equal_duplicates_added(page, workbench, name):
    ok(workbench.upload(replicates(["A", "B"], soc=[1.5]), name))
    page.goto(f"/datasets/{name}/upload")
    choose_files(page, lab_csv=b"sample,soc\nA,15\nB,2\n")
    shows(page, "set to “keep”")
    page.get_by_label("A second, different value").select_option("keep")
    expect(row(page, "A soc 1.5 15")).to_be_visible()
    confirm(page)
    follow(page, "Samples")
    press(page, "A")
    for results in ("1.5; 1.5", "1.5; 1.5; 1.5"):
        page.get_by_label("New value").fill("1,5")
        page.get_by_label("Average it in as a second analysis").check()
        press(page, "Save the value")
        shows(page, f"mean of {results}")


def test_settings_keep_own_limits_and_another_tabs_changes(page, workbench, name):
    def saved():
        return ok(workbench.get(f"/v1/datasets/{name}"))["properties"][0]

    ok(workbench.upload(replicates(["A"], **{"EC (dS/m)": [1]}), name))
    route = f"/v1/datasets/{name}/properties/ec"
    classes = NAMED_CLASSES["usda_salinity"].model_dump() | {"limits": [0.2, 0.4, 0.8, 1.6]}
    ok(workbench.patch(route, json={"classes": classes}))
    page.goto(f"/datasets/{name}/settings")
    for tolerance in ("0,5", ""):
        page.get_by_label("Tolerance").fill(tolerance)
        with page.expect_response(f"**{route}"):
            press(page, "Save")
        shows(page, "Saved.")
        settle(page)
    assert (saved()["classes"], saved()["tolerance"]) == (classes, None)

    ok(workbench.patch(route, json={"method": "1:5 extract"}))
    page.get_by_label("Tolerance").fill("2")
    press(page, "Save")
    shows(page, "changed since")
    assert (saved()["method"], saved()["tolerance"]) == ("1:5 extract", None)


def y_ranges(page):
    settle(page)
    return page.evaluate("[...document.querySelectorAll('.chart')].map((chart) => chart._fullLayout.yaxis.range)")


def test_the_outlier_map_follows_exclusions(page, workbench, name):
    spectra = made_up_soils(30)[0]
    odd = Spectra.of(spectra.wavelengths, 1.5 * spectra.values[0] + 0.05 * np.sin(spectra.wavelengths / 50), ["odd"])
    ok(workbench.upload(table(Spectra.stack([spectra, odd])), name))
    page.goto(f"/datasets/{name}/outliers")
    press(page, "Screen for outliers")
    press(page, "odd")
    before = y_ranges(page)[0]
    press(page, "Exclude")
    expect(page.get_by_text(re.compile(r"^30 samples, \d+ components?\."))).to_be_visible()
    assert y_ranges(page)[0][1] < before[1] / 3
    shows(page, "Excluded from modelling")

    ok(workbench.post(f"/v1/datasets/{name}/restorations", json={"sample_ids": ["odd"]}))
    page.reload()
    expect(row(page, "odd")).to_contain_text("In use")
    assert ok(workbench.get("/v1/jobs", params={"dataset": name}))["total"] == 3


def test_a_derivatives_start_does_not_flatten_its_plots(page, workbench, name):
    workbench.stock(20, 12, name, wavelengths=ASD)
    page.goto(f"/datasets/{name}/explore")
    page.get_by_label("Step to add").select_option("fractional_derivative")
    press(page, "Add")
    for order in (1.5, 0.8):
        page.get_by_label("Order", exact=True).fill(str(order))
        page.keyboard.press("Tab")
        expect(page.get_by_role("figure", name=f"derivative of order {order}")).to_have_count(2)
        query = {"recipe": json.dumps([{"step": "fractional_derivative", "order": order}])}
        found = ok(workbench.get(f"/v1/datasets/{name}/spectra", params=query))
        signal = np.array([item["values"] for item in found["samples"]])[:, np.array(found["wavelengths"]) > 450]
        (low, high), *_, means = y_ranges(page)
        assert low < signal.min() < signal.max() < high
        assert max(high - low, np.ptp(means)) < 2 * np.ptp(signal)
