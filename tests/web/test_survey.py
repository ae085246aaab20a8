"""A survey in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.lab import KEY, ok
from tests.surveys.farm import ODD_YEAR, farm
from tests.web.browser import browsing, find_chromium, settle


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
        with page.expect_navigation():
            page.get_by_label("Property").select_option("soc")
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
    assert faults == []
