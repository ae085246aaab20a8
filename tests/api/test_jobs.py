import csv

import pytest

from loamlight.jobs import attempt, lifecycle
from tests.lab import ok, refused
from tests.soils import made_up_profiles, made_up_soils, table


def rows_of(response):
    assert response.headers["content-type"].startswith("text/csv")
    return list(csv.DictReader(response.text.splitlines()))


def test_a_job_that_cannot_succeed_is_refused_at_once(lab):
    lab.stock()
    lab.stock(labeled=5, dataset="few")
    ok(lab.upload(table(made_up_soils(20)[0], soc=[1.0] * 20), "flat"))
    for fields, status, cause in [
        ({"dataset": "few"}, 422, "at least 10 labeled samples, and there are 5"),
        ({"dataset": "flat"}, 422, "constant"),
        ({"dataset": "soil"}, 404, "few, flat, soils"),
        ({"property": "ec"}, 404, "properties: soc"),
        ({"method": "pls"}, 422, "plsr"),
        ({"parameters": {"component": 3}}, 422, "it has components"),
        ({"parameters": {"components": 60}}, 422, "at most 39"),
        ({"recipe": [{"step": "trim", "start": 3000}]}, 422, "350-2500 nm"),
        ({"validation": {"scheme": "bootstrap"}}, 422, "k_fold"),
        ({"validation": {"scheme": "holdout", "sample_ids": ["S059"]}}, 422, "S059"),
        ({"validation": {"scheme": "holdout", "sample_ids": ["S000"], "group_by": "site"}}, 422, "whole groups"),
        ({"validation": {"scheme": "kennard_stone", "fraction": 0.1}}, 422, "there are 4"),
        ({"validation": {"group_by": "depth"}}, 422, "they have: site"),
        ({"where": {"site": "north"}}, 422, "site 0"),
        ({"kind": "learning_curve", "design": "labeled_share", "counts": [99]}, 422, "between 10 and 27"),
        ({"kind": "compare", "methods": ["plsr"], "baseline": "slr"}, 422, "not among"),
        ({"kind": "order_sweep", "recipe": [{"step": "snv"}]}, 422, "needs reflectance"),
        ({"kind": "order_sweep", "methods": ["plsr"], "parameters": {"rf": {}}}, 422, "not among"),
        ({"kind": "outliers", "components": 30}, 422, "at most 20"),
    ]:
        assert cause in refused(lab.submit(**fields), status), fields
    assert ok(lab.get("/v1/jobs"))["total"] == 0


def test_a_model_records_what_it_was_trained_on_whatever_happens_to_the_data(lab):
    spectra, carbon = lab.stock()
    ok(lab.post("/v1/datasets/soils/exclusions", json={"sample_ids": ["S001"], "reason": "wet"}))
    lab.run(where={"Site": ["SITE 0", "site 1", "site 2"]}, validation={"group_by": "site"})
    digest = ok(lab.get("/v1/datasets/soils/samples/S000"))["scans"][0]["sha256"]
    before = lab.predict(spectra[50:])["predictions"]
    ok(lab.delete("/v1/datasets/soils"))

    version = ok(lab.get("/v1/models/soc/versions/1"))
    expected = {f"S{row:03}": carbon[row] for row in range(40) if row % 5 < 3 and row != 1}
    assert {sample["sample_id"]: sample["reference"] for sample in version["samples"]} == expected
    assert (version["excluded"], version["scans"]["S000"]) == ([{"sample_id": "S001", "reason": "wet"}], [digest])
    assert lab.predict(spectra[50:])["predictions"] == before


def test_outliers_are_shown_and_left_out_only_when_asked(lab):
    spectra, carbon = made_up_soils(60)
    spectra.values[7] = 0.9 - spectra.values[7]
    ok(lab.upload(table(spectra, soc=carbon), quantity="reflectance"))
    assert "S007" in [sample["sample_id"] for sample in lab.run("outliers")["samples"] if sample["outlier"]]
    assert lab.run(keep_strays=True)["excluded"] == []
    assert lab.run()["excluded"] == [{"sample_id": "S007", "reason": "Another material or quantity"}]
    assert {"sample_id": "S007", "reason": "ROBPCA outlier"} in lab.run(leave_out_outliers=True)["excluded"]
    holdout = {"scheme": "holdout", "sample_ids": ["S007", "S008"]}
    assert lab.run(leave_out_outliers=True, validation=holdout)["metrics"]["validation"]["n"] == 2

    ok(lab.post("/v1/datasets/soils/exclusions", json={"sample_ids": ["S007"], "reason": "upside down"}))
    assert len(lab.run("outliers")["samples"]) == 59
    ok(lab.post("/v1/datasets/soils/restorations", json={"sample_ids": ["S007"]}))
    assert ok(lab.get("/v1/datasets/soils"))["excluded"] == 0


def test_a_sweeps_row_downloads_and_trains_on_the_same_split(lab):
    lab.stock()
    sweep = ok(lab.submit("order_sweep", methods=["plsr"], orders=[0, 0.5], validation={"scheme": "kennard_stone"}))[
        "id"
    ]
    refused(lab.get(f"/v1/jobs/{sweep}", params={"format": "csv"}), 409)
    row = lab.finish(sweep)["result"]["rows"][3]
    saved = rows_of(lab.get(f"/v1/jobs/{sweep}", params={"format": "csv"}))[3]
    assert (saved["quantity"], float(saved["metrics.validation.rmse"])) == (
        "absorbance",
        row["metrics"]["validation"]["rmse"],
    )

    lab.finish(ok(lab.post(f"/v1/jobs/{sweep}/rows/3/train", json={"model": "best"}))["id"])
    version = ok(lab.get("/v1/models/best/versions/1"))
    assert (version["recipe"], version["parameters"]) == (row["recipe"], row["parameters"])
    assert version["metrics"]["validation"] == pytest.approx(row["metrics"]["validation"])


def test_a_comparisons_row_trains_on_the_same_split(lab):
    lab.stock()
    recipes = [[], [{"step": "trim", "end": 700}]]
    job = ok(lab.submit("compare", methods=["plsr"], recipes=recipes, validation={"scheme": "kennard_stone"}))["id"]
    row = lab.finish(job)["result"]["rows"][0]
    trained = lab.finish(ok(lab.post(f"/v1/jobs/{job}/rows/0/train", json={"model": "row"}))["id"])["result"]
    assert trained["metrics"]["validation"] == pytest.approx(row["metrics"]["validation"])


def test_a_download_keeps_every_class_and_tells_excel_its_encoding(lab):
    _, carbon = lab.stock()
    classes = {"names": ["<1", "<1.5", "höher"], "limits": sorted(carbon[:40])[10:30:10]}
    ok(lab.patch("/v1/datasets/soils/properties/soc", json={"classes": classes}))
    table = lab.get("/v1/datasets/soils/mean-spectra?property=soc&by=class&format=csv").text
    assert table.splitlines()[0] == "\ufeffwavelength,<1,<1.5,höher"


def test_a_co_trained_model_keeps_its_trace_and_gain(lab):
    spectra, _ = lab.stock()
    result = lab.run(method="co_lssvmr", validation={"scheme": "kennard_stone"})
    assert None not in result["gain"].values()
    trace = rows_of(lab.get("/v1/models/soc/versions/1/tables/trace"))
    assert {row["added"] for row in trace[2:]} - {""} <= set(spectra.ids[40:])
    assert all(row["rmsev"] for row in trace)


def test_the_other_studies_run_as_jobs(lab):
    lab.stock()
    curve = lab.run("learning_curve", design="unlabeled_count")["rows"]
    assert {(row["labeled"], row["unlabeled"]) for row in curve} == {(13, 10), (13, 14)}
    compared = lab.run("compare", methods=["plsr", "lssvmr"], recipes=[[]], parameters={"lssvmr": {"kernel": "linear"}})
    assert [row["parameters"].get("kernel") for row in compared["rows"]] == [None, "linear"]


def test_a_first_look_at_a_data_set(lab):
    _, carbon = lab.stock()
    query = {"property": "soc"}
    statistics = rows_of(lab.get("/v1/datasets/soils/statistics", params=query | {"format": "csv"}))
    assert [(row["set"], row["n"]) for row in statistics] == [
        ("whole", "40"),
        ("calibration", "27"),
        ("validation", "13"),
    ]
    assert float(statistics[0]["mean"]) == pytest.approx(carbon[:40].mean())
    assert len(ok(lab.get("/v1/datasets/soils/split", params={"count": 5}))["validation"]) == 55

    assert "classes" in refused(lab.get("/v1/datasets/soils/mean-spectra", params=query | {"by": "class"}))
    ok(lab.patch("/v1/datasets/soils/properties/soc", json={"unit": "dS/m", "classes": "usda_salinity"}))
    first = ok(lab.get("/v1/datasets/soils/mean-spectra", params=query | {"by": "class"}))["groups"][0]
    assert (first["name"], first["n"]) == ("non-saline", sum(carbon[:40] < 2))


def test_the_work_list_comes_back_as_reference_values(lab):
    spectra, _ = lab.stock()
    suggested = ok(lab.post("/v1/datasets/soils/suggestions", json={"property": "soc", "count": 5}))["sample_ids"]
    assert len(set(suggested) & set(spectra.ids[40:])) == 5
    header, *lines = lab.get("/v1/datasets/soils/work-list", params={"property": "soc", "count": 5}).text.splitlines()
    assert lines == [f"{name}," for name in suggested]
    filled = "\n".join([header, *(f"{line}1.5" for line in lines)]).encode()
    assert ok(lab.upload(filled, route="references"))["matched"] == 5


def test_a_cancelled_or_superseded_attempt_publishes_nothing(lab, store):
    lab.stock()
    cancelled, superseded = (ok(lab.submit())["id"] for _ in range(2))
    with store.write("system") as db:
        assert [lifecycle.begin_attempt(db, job) for job in (cancelled, superseded, superseded)] == [1, 1, 2]
    assert ok(lab.post(f"/v1/jobs/{cancelled}/cancel"))["status"] == "cancelled"
    for job in (cancelled, superseded):
        attempt.run(store, job, 1)
    assert ok(lab.get("/v1/models"))["total"] == 0

    for _ in range(2):
        attempt.run(store, superseded, 2)
    assert len(ok(lab.get("/v1/models/soc"))["versions"]) == 1
    refused(lab.post(f"/v1/jobs/{superseded}/cancel"), 409)


def test_a_job_that_keeps_killing_its_worker_is_given_up(lab, store):
    lab.stock()
    job = ok(lab.submit())["id"]
    with store.write("system") as db:
        assert [lifecycle.begin_attempt(db, job) for _ in range(6)] == [1, 2, 3, 4, 5, None]
    assert (lab.job(job)["status"], "died 5 times" in lab.job(job)["error"]) == ("failed", True)


def test_a_model_from_a_studys_row_finds_groups_when_it_is_trained_again(lab):
    spectra, carbon, profile = made_up_profiles(20)
    ok(lab.upload(table(spectra, soc=carbon, profile=profile)))
    job = ok(lab.submit("order_sweep", methods=["plsr"], orders=[1], validation={"scheme": "kennard_stone"}))["id"]
    lab.finish(job)
    lab.finish(ok(lab.post(f"/v1/jobs/{job}/rows/0/train", json={"model": "row"}))["id"])
    assert lab.run(model="row")["grouping"]["by"] == "profile"
