"""Seeing and mending mistakes, where the pages do not show the whole of it."""

from dataclasses import replace

import numpy as np
import pytest

from loamlight.studies.reference_values import usual_range
from tests.files import csv_file
from tests.lab import ok, refused
from tests.soils import made_up_soils, table

pytestmark = pytest.mark.slow


ROUTE = "/v1/datasets/soils"


def scans(ids, **columns):
    return table(replace(made_up_soils(len(ids))[0], ids=ids), **columns)


def send(lab, values, **fields):
    return lab.upload(csv_file([["sample", "soc"], *values.items()]), route="references", **fields)


def stored(lab, **query):
    items = ok(lab.get(f"{ROUTE}/samples", params=query))["items"]
    return {sample["sample_id"]: (sample["scan_count"], sample["references"].get("soc")) for sample in items}


def test_a_slipped_decimal_mark_is_odd_but_a_skewed_tail_is_not():
    usual = [0.15, 0.4, 0.8, 0.9, 1.2, 1.6, 2.1, 3.5]
    assert usual_range([*usual, 18.5, 21]) == (0.15, 3.5)
    assert usual_range([*usual, 0.0012]) == (0.15, 3.5)
    assert usual_range([0, 0, 0, 0, 0, 0, 0, 12]) == (0, 12)
    skewed = np.random.default_rng(0).lognormal(0, 0.8, (200, 60))
    assert np.mean([usual_range(values) != (values.min(), values.max()) for values in skewed]) < 0.1


def results(lab, name):
    history = ok(lab.get(f"{ROUTE}/samples/{name}"))["history"]
    return next((entry["results"] for entry in history if entry["replaced_at"] is None), None)


def post_values(lab, *pairs, **fields):
    rows = [{"sample_id": name, "property": "soc", "value": value} for name, value in pairs]
    return ok(lab.post(f"{ROUTE}/references", json={"references": rows, **fields}))


def test_an_old_sheet_can_be_sent_again_without_undoing_corrections(lab):
    ok(lab.upload(scans(["A", "B", "C"], soc=[18.5, 2], site=["nroth"])))
    post_values(lab, ("A", 1.85), existing="replace")
    ok(lab.delete(f"{ROUTE}/references", params={"sample_id": "B", "property": "soc"}))
    ok(lab.patch(f"{ROUTE}/samples/A", json={"metadata": {"site": "north"}}))
    sheet = scans(["A", "B", "C"], soc=[18.5, 2, 3], site=["nroth", "south"])
    assert "existing=keep" in refused(lab.upload(sheet))
    report = ok(lab.upload(sheet, existing="keep"))
    assert report["values"] == {"added": 1, "replaced": 0, "unchanged": 0, "kept": 2}
    assert [(row["sample_id"], row["stored"], row["sent"]) for row in report["kept"]] == [
        ("A", 1.85, 18.5),
        ("B", None, 2),
    ]
    assert stored(lab) == {"A": (1, 1.85), "B": (1, None), "C": (1, 3)}
    assert [item["metadata"].get("site") for item in ok(lab.get(f"{ROUTE}/samples"))["items"]] == [
        "north",
        "south",
        None,
    ]


def test_joining_two_ids_can_keep_the_scanned_samples_value(lab):
    ok(lab.upload(scans(["S01", "S02", "S03"], soc=[1, 2])))
    assert ok(send(lab, {"s1": 5, "s3": 3}, join_near_matches=True, existing="keep"))["kept"][0]["sample_id"] == "S01"
    ok(send(lab, {"X": 6}))
    merged = ok(lab.patch(f"{ROUTE}/samples/X", json={"sample_id": "S02", "existing": "keep"}))
    assert [entry["value"] for entry in merged["history"]] == [2, 6]
    assert stored(lab) == {"S01": (1, 1), "S02": (1, 2), "S03": (1, 3)}


def test_a_second_analysis_that_equals_the_first_is_stored_once(lab):
    ok(lab.upload(scans(["A", "B", "C"], soc=[1, 2, 3])))
    for _ in range(2):
        post_values(lab, ("A", 1), ("B", 2.2), existing="duplicate")
    assert [results(lab, name) for name in "ABC"] == [[1, 1], [2, 2.2], [3]]
    (soc,) = ok(lab.get(ROUTE))["properties"]
    assert (soc["duplicated"], soc["laboratory_error"]) == (2, pytest.approx(np.sqrt(0.2**2 / 4)))
    ok(lab.upload(lab.get(f"{ROUTE}/export").content, "copy"))
    assert ok(lab.get("/v1/datasets/copy"))["properties"][0]["duplicated"] == 2


@pytest.mark.parametrize("existing", ["refuse", "keep", "replace", "duplicate"])
def test_a_sheet_that_lists_both_equal_analyses_stores_both(lab, existing):
    ok(lab.upload(scans(["A", "B"], soc=[1, 2])))
    ok(lab.upload(b"sample,soc\nA,1\nA,1\nB,2\n", route="references", existing=existing))
    assert (results(lab, "A"), results(lab, "B")) == ([1, 1], [2])


@pytest.mark.parametrize("ids", ["ABCD", "abcd"], ids=["same ids", "near matches"])
def test_the_first_sheet_sent_again_is_not_taken_for_perfect_duplicates(lab, ids):
    ok(lab.upload(scans(list("ABCD"), soc=[1, 2, 3, 4])))
    report = ok(send(lab, dict(zip(ids, [1, 2, 3, 4.2], strict=True)), existing="duplicate", join_near_matches=True))
    assert [results(lab, name) for name in "ABCD"] == [[1], [2], [3], [4, 4.2]]
    assert "same analyses" in " ".join(report["notes"])


def test_the_same_file_twice_is_no_second_analysis(lab):
    ok(lab.upload(scans(["A"])))
    for _ in range(2):
        ok(send(lab, {"A": 1}, existing="duplicate"))
    assert results(lab, "A") == [1]


def test_settings_that_changed_since_they_were_read_are_not_overwritten(lab):
    ok(lab.upload(scans(["A", "B"], soc=[1])))
    route, (seen,) = f"{ROUTE}/properties/soc", ok(lab.get(ROUTE))["properties"]
    ok(send(lab, {"B": 2}))
    saved = ok(lab.patch(route, json={"tolerance": 0.5, "revision": seen["revision"]}))
    assert "changed since" in refused(lab.patch(route, json={"tolerance": 9, "revision": seen["revision"]}), 409)
    assert ok(lab.patch(route, json={"unit": "%", "revision": saved["revision"]}))["tolerance"] == 0.5


@pytest.mark.parametrize("other", [{"limits": [0.2, 0.4, 0.8, 1.6]}, {"worse": "lower"}, {"worse": None}], ids=str)
def test_a_labs_own_classes_may_have_the_usdas_names(lab, other):
    ok(lab.upload(scans(["A"], ec=[1])))
    route = f"{ROUTE}/properties/ec"
    usda = ok(lab.patch(route, json={"classes": "usda_salinity"}))
    assert ok(lab.patch(route, json={"unit": "mS/m"}))["named_classes"] == "usda_salinity"
    saved = ok(lab.patch(route, json={"classes": usda["classes"] | other}))
    assert (saved["classes"], saved["named_classes"]) == (usda["classes"] | other, None)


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
