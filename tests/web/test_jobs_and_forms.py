"""Job pages say only what is so, and forms speak the user's language."""

import numpy as np
import pytest
from playwright.sync_api import expect

from loamlight.spectra import Spectra
from tests.lab import ok
from tests.soils import made_up_soils, table
from tests.web.browser import fits_a_phone, follow, press, row, settle, shows

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("workbench")]


def test_forms_take_decimal_commas_and_name_their_own_fields(page, workbench, name):
    spectra, carbon = workbench.stock(40, 30, name)
    page.goto(f"/datasets/{name}/studies")
    expect(page.get_by_label("Question")).to_be_visible()
    expect(page.get_by_label("Size of the pool held constant")).to_have_count(0)
    sweep = page.locator("form", has_text="Sweep the orders")
    for method in ("PLSR", "Random forest"):
        sweep.get_by_label(method, exact=True).uncheck()
    press(page, "Sweep the orders")
    expect(sweep.get_by_role("group", name="Methods").get_by_role("alert")).to_have_text("Choose at least one.")

    sweep.get_by_label("PLSR", exact=True).check()
    options, orders = sweep.get_by_text("Options"), sweep.get_by_label("Orders")
    for wrong in ("0,5,1", "1 7"):  # refused by the page, and by the service
        orders.is_visible() or options.click()
        orders.fill(wrong)
        options.click()
        press(page, "Sweep the orders")
        expect(orders).to_be_visible()
    shows(page, "It must be 4 or less.")
    orders.fill("1,5 0 0,5")
    press(page, "Sweep the orders")
    shows(page, "Error against order")
    settle(page)
    assert page.locator(".js-plotly-plot").first.evaluate("plot => [...plot.data[0].x]") == [0, 0.5, 1.5]

    ok(workbench.upload(table(spectra, soc=carbon), name))
    ok(workbench.patch(f"/v1/datasets/{name}/properties/soc", json={"unit": "g/kg"}))
    page.reload()
    expect(page.get_by_role("columnheader", name="RMSECV (%)")).to_be_visible()
    press(page, "Train…")
    shows(page, "the study's 30 samples")
    page.get_by_label("Model name").fill(name)
    press(page, "Train")
    shows(page, f"Version 1 of {name} is trained")
    assert len(ok(workbench.get(f"/v1/models/{name}/versions/1"))["samples"]) == 30


def test_a_decimal_comma_is_never_taken_for_two_numbers(page, workbench, name):
    workbench.stock(dataset=name)
    page.goto(f"/datasets/{name}/settings")
    page.get_by_label("Classes").select_option("own")
    page.get_by_label("Class names").fill("low\nhigh")
    page.get_by_label("Limits between them").fill("1,5")
    tolerance = page.get_by_label("Tolerance")
    tolerance.fill("1,500")
    assert "1.500 or 1500" in tolerance.evaluate("control => control.validationMessage")
    tolerance.fill("0,25")
    press(page, "Save")
    shows(page, "Saved.")
    (saved,) = ok(workbench.get(f"/v1/datasets/{name}"))["properties"]
    assert (saved["classes"]["limits"], saved["tolerance"]) == ([1.5], 0.25)


def test_no_validator_text_reaches_the_page(page, workbench, name):
    workbench.stock(dataset=name)
    faults = {
        "Model name: use only letters, digits, spaces and . + - _, a letter or digit first.": {"model": "a/b"},
        "Folds: it must be 2 or more.": {"validation": {"scheme": "k_fold", "folds": 1}},
        "Folds: write a whole number.": {"validation": {"scheme": "k_fold", "folds": 2.5}},
        "Start: write a number, such as 1.5 or 1,5.": {"recipe": [{"step": "trim", "start": "red"}]},
        "Components: write a whole number.": {"parameters": {"components": "many"}},
    }
    worded = """async ({ problems, causes }) => {
        const load = (name) => import(new URL(name, document.querySelector("script[type=module]").src));
        const [{ inWords }, { Refusal }] = await Promise.all([load("wording.js"), load("api.js")]);
        return inWords(new Refusal(problems.map(() => ""), causes).causes).join(" ");
    }"""
    refusals = [workbench.submit(dataset=name, **fields).json() for fields in faults.values()]
    assert [page.evaluate(worded, refusal) for refusal in refusals] == list(faults), refusals


def test_a_refusal_stands_beside_its_field_until_that_is_edited(page, workbench, name):
    workbench.stock(dataset=name)
    page.goto(f"/datasets/{name}/train")
    page.get_by_text("Choose the method, recipe and validation").click()
    press(page, "Add")
    press(page, "Add")
    start = page.get_by_label("Start", exact=True).last
    start.fill("red")
    page.get_by_text("Choose the method, recipe and validation").click()
    press(page, "Train")
    expect(start).to_be_focused()
    expect(page.locator(".fault")).to_have_text(["Write a number, such as 1.5 or 1,5."])
    expect(page.locator(".step").last.locator(".fault")).to_be_visible()
    start.fill("500")
    expect(page.locator(".fault")).to_have_count(0)


def test_a_job_runs_again_and_tells_what_is_served_now(page, workbench, name):
    spectra, carbon = made_up_soils(40)
    spectra.values[3] = 1.3 * spectra.values[3] + 0.02 * np.sin(spectra.wavelengths / 50)
    ok(workbench.upload(table(spectra, clay=carbon * 9, soc=carbon[:30]), name))
    job = ok(workbench.submit(dataset=name, model=name, leave_out_outliers=True))
    page.goto(f"/jobs/{job['id']}")
    shows(page, "This version is served.")
    expect(page.get_by_text("Left out as outliers")).to_contain_text("S003")
    press(page, "Run again with these settings")
    shows(page, f"Version 2 of {name} is trained")
    ok(workbench.post(f"/v1/models/{name}/versions/2/promote"))
    page.goto(f"/jobs/{job['id']}")
    page.get_by_text("Show the settings").click()
    shows(page, "Version 2 is served")
    shows(page, "K-fold cross-validation")
    fits_a_phone(page)
    follow(page, f"Back to {name}")
    expect(page.get_by_label("Property", exact=True)).to_have_value("soc")

    workbench.predict(Spectra.of(spectra.wavelengths, np.full(len(spectra.wavelengths), 0.99), ["panel"]), name)
    follow(page, "Results")
    shows(page, "panel")
    fits_a_phone(page)


def test_a_running_job_is_followed_through_an_outage(page, workbench, name):
    workbench.stock(dataset=name)
    job = ok(workbench.submit(dataset=name, model=name, method="rf", validation={"scheme": "leave_one_out"}))
    try:
        page.goto(f"/jobs/{job['id']}")
        shows(page, "It carries on")
        page.route("**/v1/jobs/*", lambda route: route.abort())
        shows(page, "the state of this job is unknown")
        page.unroute_all()
        shows(page, "It carries on")
        follow(page, "Jobs")
        link = row(page, name).get_by_role("link")
        link.focus()
    finally:
        ok(workbench.post(f"/v1/jobs/{job['id']}/cancel"))
    expect(row(page, name)).to_contain_text("Cancelled")
    expect(link).to_be_focused()


def test_a_scan_beyond_one_cut_off_is_listed(page, workbench, name):
    spectra, _ = made_up_soils(60)
    spectra.values[7] = spectra.values.mean(axis=0) + 0.02 * (-1) ** np.arange(len(spectra.wavelengths))
    ok(workbench.upload(table(spectra), name))
    page.goto(f"/jobs/{ok(workbench.submit('outliers', dataset=name, recipe=[], components=3))['id']}")
    expect(row(page, "S007")).to_contain_text("Orthogonal only")
    shows(page, "most extreme first")


def test_a_download_after_the_session_ended_asks_to_sign_in(page, workbench, name):
    workbench.stock(dataset=name)
    page.goto(f"/datasets/{name}/samples")
    settle(page)
    page.context.clear_cookies()
    page.get_by_role("link", name="Download the data set").click()
    expect(page.get_by_label("Key")).to_be_visible()
