"""Reports, and who may read them."""

import csv
import hashlib
import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select, update

from loamlight.store.tables import Delivery, Key
from tests.lab import ok, refused
from tests.orders.desk import CARBON, SOILS, Order

LABORATORY = {"name": "Valley Soil Lab", "address": "1 Mill Lane <i>\nValley"}


@pytest.fixture
def order(lab):
    ok(lab.http.put("/v1/laboratory", json=LABORATORY))
    order = Order(lab, spectra=None, client_address="Hill Road", received_on="2026-03-02")
    order.scan(SOILS[:6], field=["<b>North</b>"] * 6, remark=["late payer"] * 6)
    return order


def key_of(lab, client, **fields):
    made = ok(lab.post("/v1/keys", json={"name": client, "role": "client", "client": client, **fields}))
    return {"Authorization": f"Bearer {made['key']}"}


def test_a_report_needs_the_laboratory_and_some_results(lab):
    order = Order(lab, spectra=None)
    assert "laboratory" in refused(order.post("reports"))
    ok(lab.http.put("/v1/laboratory", json=LABORATORY))
    assert "no results" in refused(order.post("reports"))


def test_a_report_says_what_was_chosen_and_never_changes(lab, order):
    ok(lab.post("/v1/controls", json={"sample_id": "N005"}))
    assert "Draft." in order.get("draft", metadata="field").text
    assert "they have: field, remark" in refused(order.post("reports", metadata=["site"]))
    report = ok(order.post("reports", metadata=["Field"], authorised_by="A. Analyst"))
    page = order.get("reports/1").text
    assert hashlib.sha256(page.encode()).hexdigest() == report["sha256"]
    sha256 = ok(lab.get("/v1/models/day-soc/versions/1"))["sha256"]
    assert sha256[:16] in page
    assert sha256 in order.get("results", format="long").text
    wanted = (report["number"], "Mill Lane &lt;i&gt;", "Hill Road", "2026-03-02", "&lt;b&gt;North", "A. Analyst")
    assert [text for text in wanted if text not in page] == []
    assert [text for text in ("late payer", "N005", "<b>", "uperseded", "Draft") if text in page] == []
    assert (order.view()["state"], order.view()["next_step"]) == ("issued", None)

    ok(lab.http.put("/v1/laboratory", json=LABORATORY | {"name": "Another"}))
    order.analyse(["N000"], CARBON[:1])
    assert (order.get("reports/1").text, order.view()["next_step"]) == (page, "amend")
    assert "withdraw" in refused(lab.delete(order.route), 409)


def test_an_amendment_gives_its_reason_and_its_changes(lab, order):
    ok(lab.post("/v1/webhooks", json={"url": "http://127.0.0.1:1/", "events": ["report.issued", "report.withdrawn"]}))
    first, estimate = ok(order.post("reports", metadata=["field"])), order.results()["N000"]
    order.analyse(["N000"], CARBON[:1])
    ok(order.post("exclusions", sample_ids=["N001"], reason="an internal remark"))
    assert "`reason`" in refused(order.post("reports"))
    second = ok(order.post("reports", reason="carbon was analysed"))
    assert (second["number"], second["revision"]) == (first["number"], 2)
    assert "says all this already" in refused(order.post("reports", reason="carbon was analysed"), 409)
    assert estimate["decimals"] == lab.predict(SOILS[:1], "day-soc")["decimals"] - 1
    old, new = (order.get(f"reports/{revision}").text for revision in (1, 2))
    assert ("Superseded." in old, "uperseded" in new, "internal remark" in new) == (True, False, False)
    was = f"was {estimate['value']:.{estimate['decimals']}f}"
    wanted = ("carbon was analysed", "no longer hold: N001", "SOC is now an analysis for N000", was, "North")
    assert [text for text in wanted if text not in new] == []

    refused(order.post("reports/1/withdrawal", reason="old"), 409)
    assert ok(order.post("reports/2/withdrawal", reason="wrong <client>"))["standing"] == "withdrawn"
    assert "wrong &lt;client&gt;" in order.get("reports/2").text
    rows = list(csv.DictReader(order.get("reports/2/table", format="csv").content.decode("utf-8-sig").splitlines()))
    assert (len(rows), rows[0]["source"], rows[0]["standing"]) == (20, "analysis", "withdrawn")
    assert order.view()["state"] != "issued"
    with lab.store.read() as db:
        events = [json.loads(body) for body in db.scalars(select(Delivery.body).order_by(Delivery.created_at))]
    told = [(event["type"], event["data"]["revision"]) for event in events]
    assert told == [("report.issued", 1), ("report.issued", 2), ("report.withdrawn", 2)]


def test_a_clients_key_reads_only_that_clients_reports(lab, order):
    other = Order(lab, "o2", "Dale", SOILS[:3])
    numbers = [ok(each.post("reports"))["number"] for each in (order, other)]
    hill, dale = key_of(lab, "hill farm"), key_of(lab, "Dale")
    assert [item["number"] for item in ok(lab.get("/v1/reports", headers=hill))["items"]] == numbers[:1]

    answered = set()
    for path, methods in ok(lab.get("/openapi.json"))["paths"].items():
        for method, name in ((method, name) for method in methods for name in ("o1", "o2")):
            address = re.sub(r"{\w+}", "1", path.replace("{name}", name))
            reply = lab.http.request(method, address, headers=hill, json={})
            if path.startswith("/v1") and reply.status_code not in (403, 404):
                answered.add(f"{method} {address}")
    assert answered == {"get /v1/reports", "get /v1/datasets/o1/reports/1", "get /v1/datasets/o1/reports/1/table"}

    ok(lab.patch(f"{order.route}/order", json={"client": "Dale"}))
    ok(order.post("reports", reason="addressed to the wrong client"))
    statuses = [lab.get(f"{order.route}/reports/{n}", headers=key).status_code for key in (hill, dale) for n in (1, 2)]
    assert statuses == [404, 404, 404, 200]
    assert "Hill Farm" not in order.get("reports/2").text


def test_a_key_expires(lab):
    soon = datetime.now(UTC) + timedelta(days=1)
    key = key_of(lab, "Dale", expires_at=soon.isoformat())
    ok(lab.get("/v1/reports", headers=key))
    with lab.store.write("test") as db:
        db.execute(update(Key).filter_by(name="Dale").values(expires_at=soon - timedelta(days=2)))
    assert "expired" in refused(lab.get("/v1/reports", headers=key), 401)
    assert "expired already" in refused(
        lab.post("/v1/keys", json={"name": "a", "role": "admin", "expires_at": "2020-01-01"})
    )
    assert "`client`" in refused(lab.post("/v1/keys", json={"name": "a", "role": "client"}))
    ok(lab.post("/v1/keys", json={"name": "deputy", "role": "admin", "expires_at": soon.isoformat()}))
    assert "never expires" in refused(lab.delete("/v1/keys/admin"), 409)


def test_orders_are_listed_by_state_and_a_finished_one_joins_the_archive(lab, order):
    Order(lab, "o2", "Dale", None)
    order.analyse(SOILS.ids[:3], [CARBON[0], CARBON[1], 10 * CARBON[2]])
    states = {
        state: ok(lab.get("/v1/orders", params={"state": state})) for state in ("waiting_for_scans", "for_review")
    }
    assert [[item["name"] for item in page["items"]] for page in states.values()] == [["o2"], ["o1"]]
    assert "issue its report first" in refused(order.post("archivings", dataset="soils"), 409)

    ok(order.post("reports"))
    assert ok(lab.get("/v1/orders", params={"state": "issued", "client": "HILL FARM"}))["total"] == 1
    assert "client's order" in refused(order.post("archivings", dataset="o2"))
    assert [ok(order.post("archivings", dataset="soils"))["samples_added"] for _ in range(2)] == [2, 0]
    joined = ok(lab.get("/v1/datasets/soils/samples/o1/N000"))
    assert (joined["references"], joined["metadata"]) == ({"soc": CARBON[0]}, {"order": "o1"})


def test_a_draft_can_drop_what_the_revision_before_printed(order):
    ok(order.post("reports", metadata=["remark"], remarks="Arrived damp."))
    kept, dropped = order.get("draft").text, order.get("draft", metadata="", remarks="").text
    for text in ("late payer", "Arrived damp."):
        assert text in kept
        assert text not in dropped


def test_orders_are_found_by_part_of_a_name_and_kept_apart_from_data_sets(lab, order):
    Order(lab, "B-7", "Überhof 100%", spectra=None)

    def names(route, **query):
        return [item["name"] for item in ok(lab.get(route, params=query))["items"]]

    found = [names("/v1/orders", search=text) for text in ("b-", "ÜBER", "%", "hill  f")]
    assert found == [["B-7"], ["B-7"], ["B-7"], ["o1"]]
    assert names("/v1/datasets", orders=False) == ["soils"]
    assert len(names("/v1/datasets")) == 3
