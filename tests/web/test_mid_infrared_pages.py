"""The pages of a mid-infrared data set, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.lab import ok
from tests.mid_infrared import made_up_absorbance, table
from tests.web.browser import browsing, find_chromium, settle
from tests.web.test_walk import sign_in

pytestmark = pytest.mark.slow


@pytest.fixture
def database_kind():
    """Pages cannot tell the databases apart."""
    return "sqlite"


def assert_falling_wavenumbers(page):
    chart = page.locator(".chart[aria-label*='Wavenumber']").first
    high, low = chart.evaluate("chart => chart.layout.xaxis.range")
    assert (high, low) == pytest.approx((4000, 600), abs=200)


def test_they_speak_in_wavenumbers_and_absorbance(service):
    chromium = find_chromium()
    service.start()
    with browsing(chromium, service.url) as (page, faults):
        sign_in(page)
        ok(service.upload(table(*made_up_absorbance(20))))
        service.run()
        page.goto("/datasets/soils/explore")
        settle(page)
        assert_falling_wavenumbers(page)
        expect(page.locator(".chart[aria-label^='Absorbance']")).to_have_count(2)
        page.get_by_role("button", name="Add", exact=True).click()
        settle(page)
        expect(page.get_by_label("Unit")).to_have_value("cm-1")
        assert_falling_wavenumbers(page)

        page.goto("/models/soc")
        settle(page)
        assert_falling_wavenumbers(page)
        expect(page.get_by_text("over 4000-2392, 2278-600 cm-1")).to_be_visible()
    assert faults == []
