"""Borrowing in a real browser: from no labels, to a validated version and its curve."""

import pytest
from playwright.sync_api import expect

from tests.lab import ok
from tests.soils import made_up_soils, table
from tests.web.browser import browsing, find_chromium, settle
from tests.web.test_walk import sign_in

pytestmark = pytest.mark.slow


@pytest.fixture
def database_kind():
    """Pages cannot tell the databases apart."""
    return "sqlite"


def test_a_project_borrows_before_and_after_its_first_analyses(service):
    chromium = find_chromium()
    service.start()
    with browsing(chromium, service.url) as (page, faults):

        def visit(address, text):
            page.goto(address)
            settle(page)
            expect(page.get_by_text(text).first).to_be_visible()

        def submit(button, text):
            page.get_by_role("button", name=button, exact=True).click()
            expect(page.get_by_text(text).first).to_be_visible()
            settle(page)

        sign_in(page)
        service.stock(150, 150, "archive", seed=1, prefix="A")
        spectra, carbon = made_up_soils(30)
        ok(service.upload(table(spectra)))
        visit("/datasets/soils/train", "must borrow")
        page.get_by_label("archive (150 soils, %)").check()
        submit("Train", "every result is for review")
        visit("/models/soc", "from the archive, unconfirmed")
        visit("/models", "from the archive, unconfirmed")

        ok(service.upload(table(spectra, **{"SOC (%)": carbon[:18]})))
        visit("/datasets/soils/train", "Borrow from")
        expect(page.get_by_label("archive (150 soils, %)")).to_be_checked()
        submit("Train", "RMSE without borrowing")
        visit("/models/soc?version=2", "What was borrowed")

        visit("/datasets/soils/studies", "Borrow from")
        page.get_by_label("archive (150 soils, %)").check()
        submit("Draw learning curves", "18 analyses alone give")

        for dataset, (scans, values) in {
            "archive": made_up_soils(150, 1, prefix="A"),
            "soils": (spectra, carbon),
        }.items():
            ok(service.upload(table(scans, N=values / 10), dataset))
        service.run(property=None, model=None, properties=["soc", "n"], panel="both", method="auto", borrow=["archive"])
        visit("/datasets/soils/train", "Borrow from")
        page.get_by_label("archive (150 soils").uncheck()
        for name in ("SOC", "N"):
            page.get_by_label(name, exact=True).check()
        page.get_by_label("Panel name").fill("both")
        expect(page.get_by_label("archive (150 soils")).to_be_checked()
        page.get_by_label("Panel name").press_sequentially("-soc")  # as a name passes through another's
        expect(page.get_by_label("archive (150 soils")).not_to_be_checked()

        of_soc = [{"dataset": "archive", "property": "soc"}]
        service.run(property=None, model=None, properties=["soc", "n"], panel="of soc", method="auto", borrow=of_soc)
        visit("/datasets/soils/train", "Borrow from")
        for name in ("SOC", "N"):
            page.get_by_label(name, exact=True).check()
        page.get_by_label("Panel name").fill("of soc")
        with page.expect_request("**/v1/jobs") as sent:
            page.get_by_role("button", name="Train", exact=True).click()
        assert sent.value.post_data_json["borrow"] == of_soc
    assert faults == []
