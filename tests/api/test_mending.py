"""Seeing and mending mistakes, where the pages do not show the whole of it."""

from dataclasses import replace

import numpy as np
import pytest

from loamlight.studies.reference_values import usual_range
from tests.files import csv_file
from tests.lab import ok, refused
from tests.soils import made_up_soils, table

ROUTE = "/v1/datasets/soils"


def scans(ids, **columns):
    return table(replace(made_up_soils(len(ids))[0], ids=ids), **columns)


def send(lab, values, **fields):
    return lab.upload(csv_file([["sample", "soc"], *values.items()]), route="references", **fields)


def stored(lab, **query):
    items = ok(lab.get(f"{ROUTE}/samples", params=query))["items"]
    return {own["sample_id"]: (own["scan_count"], own["references"].get("soc")) for own in items}


def regroup(lab, replicates, **fields):
    return lab.post(f"{ROUTE}/regroupings", json={"replicates": replicates, **fields})


def test_a_slipped_decimal_mark_is_odd_but_a_skewed_tail_is_not():
    usual = [0.15, 0.4, 0.8, 0.9, 1.2, 1.6, 2.1, 3.5]
    assert usual_range([*usual, 18.5, 21]) == (0.15, 3.5)
    assert usual_range([*usual, 0.0012]) == (0.15, 3.5)
    assert usual_range([0, 0, 0, 0, 0, 0, 0, 12]) == (0, 12)
    skewed = np.random.default_rng(0).lognormal(0, 0.8, (200, 60))
    assert np.mean([usual_range(values) != (values.min(), values.max()) for values in skewed]) < 0.1


def test_regrouping_takes_values_and_exclusions_along(lab):
    ok(lab.upload(scans(["a_1", "a_2", "b_1", "b_2"], soc=[1, 1, 2, 3])))
    ok(lab.post(f"{ROUTE}/exclusions", json={"sample_ids": ["a_2"], "reason": "spilt"}))
    before = stored(lab)
    assert "different reference values" in refused(regroup(lab, "prefix"), 409)
    assert "do not divide" in refused(regroup(lab, 3))
    assert ok(regroup(lab, "prefix", sample_ids=["a_1", "a_2"], dry_run=True))["samples"] == {"a": ["a_1", "a_2"]}
    assert stored(lab) == before
    ok(regroup(lab, "prefix", sample_ids=["a_1", "a_2"]))
    assert stored(lab, excluded=True) == {"a": (2, 1)}
    assert stored(lab, waiting=True) == {}


def test_soils_grouped_by_mistake_do_not_keep_their_averaged_value(lab):
    upload = scans(["p1", "p2", "p3", "p4"], soc=[1, 1.1, 2, 2.1])
    ok(lab.upload(upload, replicates="2"))
    assert ok(regroup(lab, "name"))["withdrawn"] == ["p1", "p3"]
    assert set(stored(lab).values()) == {(1, None)}
    ok(lab.upload(upload))
    assert stored(lab) == {"p1": (1, 1), "p2": (1, 1.1), "p3": (1, 2), "p4": (1, 2.1)}


def test_an_upload_does_not_claim_to_group_stored_scans(lab):
    upload = scans(["a_1", "a_2", "b_1", "b_2"])
    assert ok(lab.upload(upload))["grouping_offer"]["by_upload"]
    assert "were grouped" not in " ".join(ok(lab.upload(upload, replicates="prefix"))["notes"])


def test_a_joined_id_is_remembered_but_does_not_capture_another_samples_value(lab):
    ok(lab.upload(scans(["S01", "S31"])))
    ok(send(lab, {"s1": 1, "S13": 2}, join_near_matches=True))
    ok(lab.patch(f"{ROUTE}/samples/S13", json={"sample_id": "S31"}))
    report = ok(send(lab, {"s1": 1.5, "S13": 2}, existing="replace"))
    assert (report["joined"], report["unmatched"]) == ({"s1": "S01", "S13": "S31"}, [])
    assert report["replacements"] == [{"sample_id": "S01", "property": "soc", "before": 1, "after": 1.5}]
    ok(send(lab, {"S13": 7}, existing="replace"))
    assert (stored(lab)["S31"], stored(lab, waiting=True)) == ((1, 2), {"S13": (0, 7)})


@pytest.mark.parametrize(
    ("asked", "name", "unit"),
    [
        ({"property": "Stock (Mg/ha)"}, "stock", "Mg/ha"),
        ({"property": "pH (H2O)"}, "ph (h2o)", None),
        ({"property": "colour", "unit": "Munsell value"}, "colour", "Munsell value"),
    ],
)
def test_a_filled_work_list_reads_back_as_what_was_asked_for(lab, asked, name, unit):
    ok(lab.upload(table(made_up_soils(12)[0])))
    header, *lines = lab.get(f"{ROUTE}/work-list", params={"count": 3, **asked}).text.splitlines()
    filled = "\n".join([header, *(line.replace(",", ",5", 1) for line in lines)])
    (found,) = ok(lab.upload(filled.encode(), route="references"))["ranges"]
    assert (found["property"], found["unit"], found["count"]) == (name, unit, 3)


def test_a_row_is_trained_on_the_studys_samples_or_not_at_all(lab):
    spectra, carbon = lab.stock()
    job = ok(lab.submit("order_sweep", methods=["plsr"], orders=[1], validation={"scheme": "kennard_stone"}))["id"]
    row = lab.finish(job)["result"]["rows"][0]
    ok(lab.upload(table(spectra, soc=carbon)))
    route = f"/v1/jobs/{job}/rows/0/train"
    trained = lab.finish(ok(lab.post(route, json={"model": "row"}))["id"])["result"]
    # PLSR is tuned anew, but the held-out values, whose deviation is RPD x RMSE, are the same.
    ours, theirs = trained["metrics"]["validation"], row["metrics"]["validation"]
    assert (ours["n"], ours["rpd"] * ours["rmse"]) == pytest.approx((theirs["n"], theirs["rpd"] * theirs["rmse"]))
    ok(lab.delete(f"{ROUTE}/samples/S001"))
    assert "S001" in refused(lab.post(route, json={"model": "row"}))
