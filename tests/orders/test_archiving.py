"""Copying an order's analysed samples into the lab's archive."""

from dataclasses import replace

import pytest

from tests.lab import ok
from tests.orders.desk import CARBON, SOILS, Order
from tests.soils import as_json, soaked

pytestmark = pytest.mark.slow

ARCHIVE = "/v1/datasets/soils"


def archive(order, reason):
    ok(order.lab.http.put("/v1/laboratory", json={"name": "Valley Soil Lab", "address": "1 Mill Lane"}))
    ok(order.post("reports", reason=reason))
    return ok(order.post("archivings", dataset="soils"))


def archived(lab):
    samples = ok(lab.get(f"{ARCHIVE}/samples", params={"limit": 100}))["items"]
    return {item["sample_id"]: sorted(item["references"]) for item in samples if item["metadata"].get("order")}


def test_archiving_again_takes_back_what_the_order_no_longer_holds(lab):
    order = Order(lab, spectra=SOILS[:5])
    order.analyse(SOILS.ids[:5], CARBON[:5])
    order.analyse(["N000"], [order.results("clay")["N000"]["value"]], "clay")
    archive(order, "first")
    ok(lab.upload(b"id,clay\no1/N004,20", "soils", "references"))  # the lab's own addition

    for sample_id in ("N000", "N004"):
        ok(lab.delete(f"{order.route}/references", params={"sample_id": sample_id, "property": "soc"}))
    ok(order.post("exclusions", sample_ids=["N001"], reason="wrong bag"))
    ok(lab.patch(f"{order.route}/samples/N002", json={"sample_id": "B"}))
    (scan,) = ok(order.get("samples/N003"))["scans"]
    ok(lab.delete(f"{order.route}/scans/{scan['id']}"))
    order.scan(SOILS[3:4].with_values(1.001 * SOILS.values[3:4]))
    assert "o1/N000, o1/N001, o1/N002, o1/N004" in archive(order, "corrected")["notes"][0]
    assert archived(lab) == {"o1/N000": ["clay"], "o1/B": ["soc"], "o1/N003": ["soc"], "o1/N004": ["clay"]}
    assert ok(lab.get(f"{ARCHIVE}/samples/o1/N003"))["reflectance"] == ok(order.get("samples/N003"))["reflectance"]

    ok(order.post("exclusions", sample_ids=["N000", "B", "N003"], reason="wrong bags"))
    archive(order, "no analysis is left")
    assert archived(lab) == {"o1/N004": ["clay"]}


def test_a_moist_scan_is_not_archived_and_what_the_lab_adds_itself_stays(lab):
    order = Order(lab, spectra=SOILS[:2])
    order.scan(soaked(SOILS[2:3], 0.0005))
    order.analyse(["N000", "N002"], CARBON[[0, 2]])
    assert "N002 look moist" in archive(order, "first")["notes"][0]
    assert archived(lab) == {"o1/N000": ["soc"]}

    own = replace(SOILS[[5, 2]], ids=["o1/N000", "o1/N002"])
    ok(lab.post(f"{ARCHIVE}/spectra", json=as_json(own)))
    ok(lab.upload(f"id,soc\no1/N002,{CARBON[2]}".encode(), "soils", "references"))
    ok(order.post("archivings", dataset="soils"))
    held = [ok(lab.get(f"{ARCHIVE}/samples/{sample_id}")) for sample_id in own.ids]
    assert [(len(sample["scans"]), list(sample["references"])) for sample in held] == [(2, ["soc"]), (1, ["soc"])]
