"""A survey in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.lab import KEY, ok
from tests.soils import table
from tests.surveys.farm import ODD_YEAR, carbon_project, farm
from tests.web.browser import browsing, find_chromium, press, settle, shows

pytestmark = pytest.mark.slow


@pytest.fixture
def database_kind():
    return "sqlite"


def test_a_survey_and_a_random_draw(service):
    chromium = find_chromium()
    service.start()
    ok(service.upload(farm()[2]))
    with browsing(chromium, service.url) as (page, faults):
        page.goto("/datasets/soils/survey")
        page.get_by_label("Key").fill(KEY)
        page.keyboard.press("Enter")
        expect(page.get_by_label("Property", exact=True)).to_have_value("soc")  # though densities have more values
        page.get_by_label("For each").fill("year")
        page.get_by_role("button", name="Run the survey").click()
        expect(page.get_by_role("cell", name=ODD_YEAR)).to_have_count(2)
        settle(page)
        expect(page.locator(".chart .scatterlayer .point")).to_have_count(20)
        expect(page.get_by_role("row", name="S001")).to_contain_text("Rejected")

        page.goto("/datasets/soils/suggest")
        page.get_by_label("Draw at random").check()
        page.get_by_role("button", name="Suggest samples").click()
        expect(page.get_by_text("recorded as draw 1")).to_be_visible()
        page.reload()
        expect(page.get_by_role("link", name="Work list", exact=True)).to_be_visible()
    assert faults == []


def test_a_carbon_project_leads_with_its_campaigns_and_their_change(service):
    chromium, (spectra, _, columns) = find_chromium(), carbon_project()
    columns["Stones (%)"] = columns.pop("Stones (wt%)")
    del columns["Area (ha)"]
    service.start()
    ok(service.upload(table(spectra, **columns)))
    with browsing(chromium, service.url) as (page, faults):
        page.goto("/datasets/soils/survey")
        page.get_by_label("Key").fill(KEY)
        page.keyboard.press("Enter")
        page.get_by_label("Estimate").select_option("stock")
        page.get_by_label("For each").fill("year")
        page.get_by_text("Strata and areas").click()
        page.get_by_label("Areas", exact=True).fill("Valley: 150\nSlope: 50,5")
        page.get_by_text("Options", exact=True).click()
        page.get_by_label("Change to detect").fill("3")
        page.get_by_label("Has the value").fill("wheat")
        press(page, "Run the survey")
        column = page.get_by_label("Only samples whose column")
        expect(column).to_be_focused()
        column.fill("crop")
        press(page, "Run the survey")
        shows(page, "by volume or by mass?")
        faults.clear()  # the browser logs the refusal
        page.get_by_label("Coarse fragments are by").select_option("mass")
        press(page, "Run the survey")
        for text in (
            "Change, 2020 to 2025",
            "Change on 200.5 ha",
            "crop wheat, which leaves out 72",
            "What helps more",
        ):
            shows(page, text)
        settle(page)
        expect(page.get_by_role("link", name="Verifier's workbook")).to_be_visible()
    assert faults == []
