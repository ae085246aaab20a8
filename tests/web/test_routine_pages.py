"""A lab's day in the workbench."""

import pytest
from playwright.sync_api import expect

from loamlight.spectra import Spectra
from tests.lab import files, ok
from tests.soils import fractions, made_up_profiles, table
from tests.web.browser import choose_files, downloaded, fits_a_phone, follow, press, row, settle, shows

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("workbench")]
SPECTRA, CARBON, PROFILE = made_up_profiles(14)


def visit(page, path):
    page.goto(path)
    settle(page)


def predict(page, spectra, **columns):
    choose_files(page, day_csv=table(spectra, **columns))
    press(page, "Predict")


def test_a_day(page, workbench, name):
    ok(
        workbench.upload(
            table(SPECTRA[:48], **{"SOC (%)": CARBON[:48], "profile": PROFILE}, **fractions(SPECTRA[:48])), name
        )
    )
    ok(
        workbench.patch(
            f"/v1/datasets/{name}/properties/soc", json={"classes": {"names": ["low", "high"], "limits": [3]}}
        )
    )
    visit(page, f"/datasets/{name}/train")
    for label in ("SOC", "Clay", "Silt", "Sand"):
        page.get_by_label(label, exact=True).check()
    press(page, "Train")
    shows(page, f"Version 1 of the panel {name} is trained")
    for text in ("add up to 100", "RMSE on a new profile", "RMSE in a known profile", "Classes in cross-validation"):
        shows(page, text)
    follow(page, "See the panel")

    visit(page, "/controls")
    page.get_by_label("Sample id").fill("QC-day")
    press(page, "Mark")
    shows(page, "Predict a scan under this id")
    for gain in (1, 1.001, 0.999, 1.002, 0.998, 0.9):
        control = Spectra.of(SPECTRA.wavelengths, gain * SPECTRA.values[0], ["QC-day"])
        ok(workbench.post(f"/v1/predictions?panel={name}", files=files(a_csv=table(control))))
    visit(page, "/controls")
    shows(page, "Failed")
    control = Spectra.of(SPECTRA.wavelengths, 1.0005 * SPECTRA.values[0], ["QC-day"])  # a new scan clears it
    ok(workbench.post(f"/v1/predictions?panel={name}", files=files(a_csv=table(control))))

    visit(page, f"/predict?panel={name}")
    page.route("**/v1/predictions?*", lambda request: (request.fetch(), request.abort()), times=1)  # the reply is lost
    predict(page, SPECTRA[48:], client=["Hill"] * 4 + ["Dale"] * 4)
    shows(page, "did not answer")
    press(page, "Predict")
    shows(page, "The whole run")
    assert ok(workbench.get("/v1/predictions", params={"sample_id": "S048", "model": f"{name}-soc"}))["total"] == 1
    fits_a_phone(page)
    page.get_by_label("Samples", exact=True).select_option("client=Dale")
    theirs = downloaded(page, "Table of all properties")
    assert ("Dale" in theirs, "Hill" in theirs) == (True, False)
    assert theirs.startswith("\ufeffsample_id,client,")

    visit(page, "/results")
    page.get_by_label("Sample id").fill("s05")
    page.get_by_label("Detail").fill("client=hill")
    page.get_by_label("Model", exact=True).select_option(f"{name}-soc")
    expect(page.locator("tbody tr")).to_have_count(2)
    row(page, "S050").get_by_role("link").click()
    shows(page, "The whole run")
    page.go_back()
    expect(page.locator("tbody tr")).to_have_count(2)

    ok(workbench.upload(f"id,soc\nS048,{CARBON[48]}".encode(), name, "references"))
    visit(page, f"/models/{name}-soc")
    shows(page, "On 1 check sample")
    visit(page, f"/datasets/{name}/train")
    with page.expect_navigation():
        press(page, "Add their scans")
    assert ok(workbench.get(f"/v1/datasets/{name}"))["samples"] == 49


def test_one_button_never_adds_to_another_data_sets_model(page, workbench, name):
    for dataset in (name, f"{name}2"):
        ok(workbench.upload(table(SPECTRA[:20], lime=CARBON), dataset))
    workbench.run(dataset=name, property="lime", model="lime")
    visit(page, f"/datasets/{name}2/train")
    expect(page.get_by_label("Model name")).to_have_value(f"{name}2-lime")
