"""Orders whose scans, sheets or clients were mixed up."""

import numpy as np
import pytest

from loamlight.spectra import Spectra
from loamlight.store import backup
from tests.conftest import lab_on, migrated_store
from tests.databases import new_database
from tests.lab import files, ok, refused
from tests.orders.desk import CARBON, PROPERTIES, SOILS, Order
from tests.soils import made_up_soils, soaked, table

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def laboratory(lab):
    ok(lab.http.put("/v1/laboratory", json={"name": "Valley Soil Lab", "address": "1 Mill Lane"}))


def test_a_report_holds_nothing_of_another_client(lab):
    order = Order(lab, spectra=SOILS[:3], received_on="2999-01-01")
    order.analyse(["N000", "Dale 7", "lost scan"], CARBON[:3])
    assert "Dale 7, lost scan" in refused(order.post("reports"))
    ok(order.post("exclusions", sample_ids=["Dale 7"], reason="another order's"))
    assert "still to come" in refused(order.post("reports", unscanned=True))
    ok(lab.patch(f"{order.route}/order", json={"received_on": "2026-03-02"}))
    ok(order.post("reports", unscanned=True, remarks="Hill's bags were torn."))
    ok(order.post("reports", reason="once vouched for is enough", authorised_by="B"))

    ok(lab.patch(f"{order.route}/order", json={"client": "Moor"}))
    ok(order.post("exclusions", sample_ids=["lost scan"], reason="the former client's"))
    ok(order.post("reports", reason="addressed to the wrong client"))
    assert [text for text in ("Hill", "lost scan", "Dale") if text in order.get("reports/3").text] == []


def test_an_issued_order_notices_printed_details_and_outside_changes(lab):
    order = Order(lab, spectra=None)
    order.scan(SOILS[:3], field=["North"] * 3, remark=["late"] * 3)

    def step_after(**cells):
        ok(lab.patch(f"{order.route}/samples/N000", json={"metadata": cells}))
        return order.view()["next_step"]

    ok(order.post("reports", metadata=["field"]))
    assert (step_after(remark="paid"), step_after(field="South")) == (None, "amend")
    ok(order.post("reports", reason="the wrong field"))
    assert step_after(remark="late") is None
    ok(lab.patch("/v1/datasets/soils/properties/soc", json={"tolerance": 1e-6}))
    assert ok(lab.get("/v1/orders"))["items"][0]["next_step"] == "amend"


def test_coarse_and_fine_scans_do_not_pass_for_each_other(lab):
    coarse = made_up_soils(2, seed=5, wavelengths=np.linspace(350, 2500, 73), prefix="C")[0]
    orders = Order(lab, spectra=coarse), Order(lab, "o2", spectra=SOILS[:2])
    assert any("coarse_scan" in orders[0].results(name)["C000"]["flags"] for name in PROPERTIES)
    for order, later in zip(orders, (SOILS[:2], coarse), strict=True):
        assert "73 bands" in refused(lab.post(f"{order.route}/spectra", files=files(a_csv=table(later))))
    assert orders[1].scan(made_up_soils(1, wavelengths=np.arange(350.0, 2501, 5))[0])["scans_added"] == 1


def test_a_dry_rescan_replaces_a_moist_scan(lab):
    soil = SOILS[2:3]  # so little water is recognised only in some soils
    dry, order = Order(lab, spectra=soil).results(), Order(lab, "o2", spectra=soaked(soil, 0.0005))
    assert ("moist" in order.results()["N002"]["flags"], order.view()["to_rescan"]) == (True, [])
    order.scan(soil)
    assert order.view()["to_rescan"] == []
    assert order.results()["N002"]["value"] == pytest.approx(dry["N002"]["value"])


def test_rejected_scans_ask_for_a_rescan_and_not_for_analyses(lab):
    order = Order(lab, spectra=Spectra.of(SOILS.wavelengths, np.full(len(SOILS.wavelengths), 0.99), ["panel"]))
    assert "scan them again" in refused(order.get("forecast"))


def test_analysed_fractions_that_miss_their_total_give_no_texture(lab):
    order = Order(lab, spectra=SOILS[:2])
    for name, estimate in [(name, order.results(name)["N000"]["value"]) for name in PROPERTIES[1:]]:
        order.analyse(["N000"], [0.9 * estimate], name)
    assert [bool(item["texture_class"]) for item in order.results("clay").values()] == [False, True]
    assert "do not add up to 100 for N000 (90)" in order.view()["notes"][0]


def test_fractions_add_up_after_the_panel_has_dropped_them(lab):
    order = Order(lab, spectra=SOILS[:3])
    validation = {"scheme": "k_fold", "folds": 4, "group_by": False}
    lab.run(property=None, model=None, properties=["soc", "clay"], panel="day", validation=validation)
    ok(lab.post("/v1/panels/day/versions/2/promote"))
    ok(order.post("renewals"))
    order.analyse(["N000"], [order.results("clay")["N000"]["value"] + 1.5], "clay")
    assert sum(order.results(name)["N000"]["value"] for name in PROPERTIES[1:]) == pytest.approx(100)


def test_an_estimate_that_analyses_lift_off_zero_is_not_said_to_be_zero(lab):
    order = Order(lab, spectra=SOILS[1:9])
    bleaching = np.exp(0.12 * (CARBON[0] + 0.6) * np.exp(-(SOILS.wavelengths - 350) / 900))
    order.scan(SOILS[:1].with_values(SOILS.values[:1] * bleaching))
    assert "raised_to_zero" in order.results()["N000"]["flags"]
    order.analyse(SOILS.ids[1:9], CARBON[1:9] + 1)
    lifted = order.results()["N000"]
    assert (lifted["value"] > 0, "raised_to_zero" in lifted["flags"]) == (True, False)


def test_an_archive_refuses_analyses_by_another_method(lab):
    order = Order(lab, spectra=SOILS[:2])
    for route, method in ((order.route, "loss on ignition"), ("/v1/datasets/soils", "dry combustion")):
        ok(lab.patch(f"{route}/properties/soc", json={"method": method}))
    order.analyse(["N000"], CARBON[:1])
    ok(order.post("reports"))
    assert "reference method" in refused(order.post("archivings", dataset="soils"))


def test_a_restored_order_keeps_its_report_and_can_be_amended(app, lab, tmp_path, database_kind):
    order = Order(lab, spectra=SOILS[:3])
    number, page, results = ok(order.post("reports"))["number"], order.get("reports/1").text, order.results()
    backup.back_up(lab.store, tmp_path / "backup.zip")
    with new_database(database_kind) as url, migrated_store(tmp_path / "restored", url) as store:
        with store.write("test") as db:
            backup.restore(db, tmp_path / "backup.zip")
        with lab_on(app, store) as order.lab:
            assert (order.get("reports/1").text, order.results(), order.view()["state"]) == (page, results, "issued")
            order.analyse(["N000"], CARBON[:1])
            assert ok(order.post("reports", reason="analysed"))["number"] == number


def test_a_result_below_a_limit_never_leaves_an_estimate_standing_unasked(lab):
    order, sheet = Order(lab, spectra=SOILS[:3]), files(a_csv=b"id,SOC (%)\nN000,<0.8\nN001,1.3")
    assert "'<0.8'" in refused(lab.post(f"{order.route}/references", files=sheet))
    ok(lab.post(f"{order.route}/references", files=sheet, data={"below_limit": "half"}))
    assert order.results()["N000"]["value"] == 0.4


def test_adopted_scans_are_checked_as_uploaded_ones_are(lab):
    coarse = made_up_soils(1, seed=5, wavelengths=np.linspace(350, 2500, 73), prefix="C")[0]
    order = Order(lab, spectra=coarse)
    lab.predict(SOILS[:1], "day-soc")
    order.analyse(["N000"], CARBON[:1])
    assert "73 bands" in refused(order.post("adoptions", sample_ids=["N000"]))


def test_adopting_a_moist_scan_is_pointed_out(lab):
    lab.predict(soaked(SOILS[2:3], 0.0005), "day-soc")
    ok(lab.upload(b"id,SOC (%)\nN002,1.5", "soils", "references"))
    assert "N002 looked moist" in ok(lab.post("/v1/datasets/soils/adoptions", json={}))["notes"][0]


def test_an_acceptance_follows_its_sample_to_another_id(lab):
    order = Order(lab, spectra=SOILS[:3])
    order.analyse(["N000", "n-1"], [350, 360], "clay")
    for sample_id, corrected in (("N000", "A"), ("n-1", "N001")):
        ok(order.post("acceptances", sample_id=sample_id, property="clay"))
        ok(lab.patch(f"{order.route}/samples/{sample_id}", json={"sample_id": corrected}))
    assert order.view()["properties"][1]["doubtful"] == []


def test_files_hold_an_unscanned_sample_only_once_it_is_vouched_for(lab):
    order = Order(lab, spectra=SOILS[:2], panel=None, models=["day-soc"])
    order.analyse(["Dale 7"], [2.5])

    def files_with_it(**query):
        forms = ("csv", "long", "wide", "senaite")
        return sum("Dale 7" in order.get("results", format=form, **query).text for form in forms)

    assert (files_with_it(), files_with_it(unscanned=True)) == (0, 4)
    assert "Dale 7,has analyses but no scan" in order.get("results", format="senaite_omitted").text
    assert "Dale 7" in order.results()
    assert "Dale 7" in order.view()["notes"][-1]
    ok(order.post("reports", unscanned=True))
    assert (files_with_it(), order.view()["notes"]) == (4, [])
    ok(order.post("reports/1/withdrawal", reason="It holds another client's sample."))
    assert files_with_it() == 0
    assert "Dale 7" in refused(order.post("reports", reason="once more"))
