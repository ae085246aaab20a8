"""An order's way from its scans to an amended report, and what its client sees."""

import csv

import pytest
from playwright.sync_api import expect

from tests.files import csv_file
from tests.lab import ok
from tests.soils import made_up_soils, table
from tests.web.browser import choose_files, downloaded, enter_key, fits_a_phone, follow, press, row, settle, shows

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("workbench")]

SOILS, CARBON = made_up_soils(20, seed=1, prefix="N")
TRUTH = dict(zip(SOILS.ids, CARBON.round(2).tolist(), strict=True))
CLIENT = "Hill <b>Farm</b>"


def test_an_order_is_reported_and_amended(page, workbench, name):
    workbench.stock(dataset=name)
    workbench.run(dataset=name, model=name)
    place_and_scan(page, name)
    analyse(page)
    issue(page)
    assert [report["revision"] for report in reports_of(workbench)] == [1]
    page.get_by_label("Archive", exact=True).select_option(name)
    press(page, "Add the analysed samples")
    shows(page, f"{name} gained 5 samples")

    workbench.run(dataset=name, model=name)
    ok(workbench.post(f"/v1/models/{name}/versions/2/promote"))
    renew_and_amend(page, name)
    assert [report["standing"] for report in reports_of(workbench)] == ["withdrawn", "superseded"]

    other = {"name": "2026-115", "order": {"client": "Brook Farm", "models": [name]}}
    ok(workbench.post("/v1/datasets", json=other))
    ok(workbench.upload(table(SOILS[:2]), "2026-115"))
    ok(workbench.post("/v1/datasets/2026-115/reports", json={}))
    follow(page, "Data sets")
    expect(row(page, "2026-11")).to_have_count(0)
    read_as_the_client(page)


def reports_of(workbench):
    return ok(workbench.get("/v1/reports", params={"order": "2026-114"}))["items"]


def add(page, **contents):
    choose_files(page, **contents)
    press(page, "Confirm and add")
    shows(page, "Stored ")


def place_and_scan(page, model):
    follow(page, "Orders")
    page.get_by_label("Order name").fill("2026-114")
    page.get_by_label("Client", exact=True).fill(CLIENT)
    if page.get_by_label("Estimate with").is_visible():
        page.get_by_label("Estimate with").select_option("")
    page.get_by_label(f"by {model}").check()
    with page.expect_navigation():
        press(page, "Place the order")
    add(page, scans_csv=table(SOILS, field=["North"] * len(SOILS)))
    follow(page, "See the results")
    expect(page.locator("tbody tr")).to_have_count(len(SOILS))
    fits_a_phone(page)


def analyse(page):
    follow(page, "Analyses")
    press(page, "Plan 5")
    header, *blank = csv.reader(downloaded(page, "Download the work list").lstrip("\ufeff").splitlines())
    fits_a_phone(page)
    slipped, *others = (sample for sample, _ in blank)
    follow(page, "Orders")
    shows(page, "Waiting for analyses")
    fits_a_phone(page)
    follow(page, "Analyse samples")
    follow(page, "Add the filled-in list")
    add(page, work_csv=csv_file([header, [slipped, 10 * TRUTH[slipped]], *([other, TRUTH[other]] for other in others)]))
    follow(page, "Check the analyses")
    press(page, "Correct…")
    page.get_by_label("in place of").fill(str(TRUTH[slipped]))
    press(page, "Save the value")
    expect(page.get_by_text("Doubtful analyses")).to_have_count(0)
    shows(page, "What the analyses showed")


def issue(page):
    follow(page, "Report")
    follow(page, "Describe the laboratory")
    page.get_by_label("Name").fill("Valley Soil Lab")
    page.get_by_label("Address").fill("1 Mill Lane\nValley")
    with page.expect_navigation():
        press(page, "Save")
    page.get_by_label("Authorised by").fill("Head of laboratory")
    page.get_by_label("field").check()
    with page.expect_popup() as draft:
        page.get_by_role("link", name="Read the draft").click()
    shows(draft.value, "North")
    draft.value.close()
    page.get_by_role("button", name="Issue the report").dblclick()
    shows(page, "holds the current results")


def renew_and_amend(page, model):
    page.goto("/orders/2026-114/results")
    press(page, "Renew")
    shows(page, f"by {model}, version 2")
    press(page, "N001")
    shows(page, "Earlier results")
    press(page, "Close")
    follow(page, "Amend the report")
    page.get_by_label("Reason for the amendment").fill("A newer calibration.")
    page.get_by_role("button", name="Issue revision 2").dblclick()
    expect(row(page, "revision 1")).to_contain_text("Superseded")
    press(page, "Withdraw…")
    page.get_by_label("Reason for the withdrawal").fill("The bags were mixed up.")
    press(page, "Withdraw")
    expect(row(page, "revision 2")).to_contain_text("The bags were mixed up.")
    settle(page)
    fits_a_phone(page)


def read_as_the_client(page):
    follow(page, "Admin")
    page.get_by_label("Name").fill("hill-farm")
    page.get_by_label("Role").select_option("client")
    page.get_by_label("Client", exact=True).fill(CLIENT)
    page.get_by_label("Last day").fill("2999-12-30")
    press(page, "Create the key")
    key = page.get_by_label("The key of hill-farm").input_value()
    expect(row(page, "hill-farm")).to_contain_text("until 31 Dec 2999")
    with page.expect_navigation():
        press(page, "Sign out")
    enter_key(page, key)
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Reports"])
    expect(page.locator("tbody tr")).to_contain_text([CLIENT, CLIENT])
    expect(page.locator("tbody tr")).to_have_count(2)
    assert downloaded(page, "CSV").count("withdrawn") == len(SOILS)
    fits_a_phone(page)
