"""An order's results, and how analyses improve them."""

import csv
from unittest.mock import Mock

import numpy as np
import pytest

from loamlight.lab.orders import inputs
from loamlight.spectra import Spectra
from tests.lab import files, ok, refused
from tests.orders.desk import CARBON, PROPERTIES, SOILS, Order
from tests.soils import made_up_soils, table

TRUTH = dict(zip(SOILS.ids, CARBON + 1, strict=True))  # a region whose chemistry differs invisibly


def said(results):
    return {name: (round(item["value"], 9), round(item["upper"], 9), item["flags"]) for name, item in results.items()}


def test_results_are_a_runs_however_the_scans_arrived(lab):
    whole, parts = Order(lab), Order(lab, "o2", spectra=None)
    for part in (SOILS[30:], SOILS[:1], SOILS[1:30]):
        parts.scan(part)
    batch = ok(lab.post("/v1/predictions?panel=day", files=files(a_csv=table(SOILS))))["batches"][0]
    of_run = {item["sample_id"]: item for item in batch["predictions"]}
    assert said(whole.results()) == said(parts.results()) == said(of_run)
    first = whole.results()["N000"]
    assert (first["version"], first["source"], first["scans"]) == (1, "estimate", of_run["N000"]["scans"])


def test_analyses_improve_their_own_order_alone(lab):
    order, other = Order(lab, planned_analyses=6), Order(lab, "o2", "Dale")
    before = order.results()
    forecast = ok(order.get("forecast"))["options"]
    assert [option["analyses"] for option in forecast] == [5, 10, 20]
    assert 0 < forecast[0]["narrower_by"] < forecast[1]["narrower_by"] < forecast[2]["narrower_by"] < 1
    assert (order.view()["state"], order.view()["properties"][0]["verdict"]) == ("waiting_for_analyses", "unconfirmed")

    chosen = ok(order.post("suggestions", property="soc", count=6))["sample_ids"]
    assert [line.rstrip(",") for line in order.get("work-list", property="soc", count=6).text.split()[2:]] == chosen
    order.analyse(chosen, [TRUTH[name] for name in chosen])
    after, rest = order.results(), [name for name in TRUTH if name not in chosen]
    assert all((after[name]["value"], after[name]["source"]) == (TRUTH[name], "analysis") for name in chosen)
    errors = [np.array([results[name]["value"] - TRUTH[name] for name in rest]) for results in (before, after)]
    assert np.abs(errors[1]).mean() < 0.4 * np.abs(errors[0]).mean()
    assert np.mean([after[name]["lower"] <= TRUTH[name] <= after[name]["upper"] for name in rest]) >= 0.85
    findings = order.view()["properties"][0]
    assert (findings["verdict"], findings["compared"], findings["bias"]) == ("corrected", 6, pytest.approx(-1, abs=0.3))
    assert sorted(ok(order.post("suggestions", property="soc", count=100))["sample_ids"]) == rest
    assert said(other.results()) == said(before)


def test_analyses_that_agree_confirm_the_order(lab):
    order = Order(lab)
    order.analyse(SOILS.ids[:8], CARBON[:8])
    assert order.view()["properties"][0]["verdict"] == "confirmed"


def test_fractions_add_up_around_an_analysed_one(lab):
    order = Order(lab)
    clay = order.results("clay")["N000"]["value"] + 1.5
    order.analyse(["N000"], [clay], "clay")
    parts = [order.results(name) for name in PROPERTIES[1:]]
    assert parts[0]["N000"]["value"] == clay
    assert [sum(part[name]["value"] for part in parts) for name in SOILS.ids] == pytest.approx([100] * 40)


@pytest.mark.parametrize(("name", "value"), [("soc", 10 * CARBON[0]), ("clay", 350)])
def test_a_doubtful_value_moves_nothing_until_it_is_accepted(lab, name, value):
    order = Order(lab)
    before = {measured: order.results(measured) for measured in PROPERTIES}
    assert "'N000'" in order.analyse(["N000"], [value], name)["notes"][0]
    after = {measured: order.results(measured) for measured in PROPERTIES}
    doubted = after[name].pop("N000")
    assert (doubted["value"], doubted["status"], doubted["flags"]) == (value, "review", ["doubtful_analysis"])
    del before[name]["N000"]
    assert after == before
    assert order.view()["next_step"] == "check_analyses"

    assert not ok(order.post("acceptances", sample_id="N000", property=name))["properties"][0]["doubtful"]
    assert order.results(name)["N001"]["value"] != before[name]["N001"]["value"]
    order.analyse(["N000"], [2 * value], name, existing="replace")
    assert order.results(name)["N000"]["status"] == "review"


def test_a_rescan_replaces_a_faulty_scan_and_the_history_keeps_both(lab):
    order = Order(lab, spectra=SOILS[1:])
    order.scan(Spectra.of(SOILS.wavelengths, np.full(len(SOILS.wavelengths), 0.99), ["N000"]))
    assert (order.view()["to_rescan"], order.view()["state"]) == (["N000"], "waiting_for_scans")
    order.scan(SOILS[:1])
    assert said(order.results()) == said(Order(lab, "o2").results())
    history = ok(order.get("results", sample_id="N000", property="soc", history=True))["items"]
    assert [(item["value"] is None, item["replaced_at"] is None) for item in history] == [(False, True), (True, False)]
    assert ok(order.get("results", sample_id="N001", property="soc", history=True))["total"] == 1

    ok(order.post("exclusions", sample_ids=["N000"], reason="wrong bag"))
    assert "N000" not in order.results()


def test_a_promotion_waits_until_it_is_asked_for(lab):
    order, empty = Order(lab), Order(lab, "o2", spectra=None)
    lab.run(model="day-soc", method="lssvmr")
    ok(lab.post("/v1/models/day-soc/versions/2/promote"))
    order.analyse(["N000"], CARBON[:1])
    assert (order.results()["N001"]["version"], order.view()["newer_versions"]) == (1, {"day-soc": 2})
    ok(order.post("renewals"))
    empty.scan(SOILS)
    assert order.results()["N001"]["version"] == empty.results()["N001"]["version"] == 2


def test_tolerances_and_classes_apply_at_once(lab):
    order = Order(lab)
    assert "beyond_tolerance" not in order.results()["N000"]["flags"]
    classes = {"names": ["low", "high"], "limits": [50]}
    ok(lab.patch("/v1/datasets/soils/properties/soc", json={"tolerance": 1e-6, "classes": classes}))
    order.analyse(["N001"], CARBON[1:2])
    results = order.results()
    assert ("beyond_tolerance" in results["N000"]["flags"], results["N001"]["flags"]) == (True, [])
    assert results["N000"]["class"] == results["N001"]["class"] == "low"
    ok(lab.patch(f"{order.route}/properties/soc", json={"tolerance": 100}))
    assert "beyond_tolerance" not in order.results()["N000"]["flags"]


def test_what_the_models_cannot_use_is_refused_on_upload(lab):
    order = Order(lab, spectra=None)
    short = made_up_soils(3, wavelengths=np.arange(400.0, 1000, 10))[0]
    assert "the model" in refused(lab.post(f"{order.route}/spectra", files=files(a_csv=table(short))))
    assert "estimates SOC in %" in refused(
        lab.post(f"{order.route}/references", files=files(a_csv=b"id,SOC (g/kg)\nA,12"))
    )
    assert (order.view()["next_step"], order.results()) == ("upload_scans", {})
    assert "no order" in refused(lab.get("/v1/datasets/soils/results"), 404)
    refused(lab.post("/v1/datasets", json={"name": "o2", "order": {"client": "Dale", "panel": "night"}}), 404)
    refused(lab.get("/v1/datasets/o2"), 404)


def test_results_export_in_every_format_without_control_soils(lab):
    ok(lab.post("/v1/controls", json={"sample_id": "N002"}))
    order = Order(lab, spectra=SOILS[:3])
    order.analyse(["N000", "wet only"], [1.5, 2.5])
    rows = list(csv.DictReader(order.get("results", format="csv", property="soc", unscanned=True).text.splitlines()))
    sources = [(row["sample_id"], row["source"]) for row in rows]
    assert sources == [("N000", "analysis"), ("N001", "estimate"), ("wet only", "analysis")]
    for form in ("long", "wide", "senaite"):
        text = order.get("results", format=form).text
        assert ("N000" in text, "N002" in text) == (True, False)
    assert order.get("results", format="xlsx").content.startswith(b"PK")
    assert "wet only,no prediction of clay" in order.get("results", format="senaite_omitted").text


def test_unsure_estimates_have_a_work_list(lab):
    order = Order(lab, spectra=SOILS[:6])
    ok(lab.patch(f"{order.route}/properties/soc", json={"tolerance": 1e-6}))
    order.analyse(["N002"], [CARBON[2]])
    rows = list(csv.DictReader(order.get("order/work-list").text.splitlines()))
    assert [row["sample_id"] for row in rows if not row["SOC (%)"]] == ["N000", "N001", "N003", "N004", "N005"]


def test_values_under_another_name_are_said_to_change_nothing(lab):
    order = Order(lab, spectra=SOILS[:2])
    assert "change no result" in order.analyse(["N000"], [1.2], "carbon", dry_run=True)["notes"][0]
    assert "change no result" not in str(order.analyse(["N000"], [CARBON[0]])["notes"])


def test_an_order_is_not_loaded_or_measured_again_without_need(lab, monkeypatch):
    order = Order(lab, spectra=None)
    for name in ("versions_of", "read"):
        monkeypatch.setattr(inputs, name, Mock(wraps=getattr(inputs, name)))
    order.scan(SOILS[:8])
    assert inputs.versions_of.call_count == 1

    ok(order.get("forecast"))
    (first,) = ok(order.post("suggestions", property="soc", count=1))["sample_ids"]
    assert inputs.read.call_count == 1
    ok(order.post("exclusions", sample_ids=[first], reason="spilt"))
    assert first not in ok(order.post("suggestions", property="soc", count=8))["sample_ids"]
