"""A lab's day: a panel, samples with their details, a control soil, and values that come later."""

import codecs
import csv
import hashlib
import re
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

from loamlight.calibration.texture import texture_class
from loamlight.lab.predictions import retention
from loamlight.schemas.flags import FLAGS, Flag
from loamlight.spectra import Spectra
from tests.lab import files, ok, refused
from tests.soils import as_json, fractions, made_up_soils, table

NEW, TRUTH = made_up_soils(30, seed=1, prefix="N")
PROPERTIES = ["soc", "clay", "silt", "sand"]


def train(lab):
    spectra, carbon = made_up_soils(50)
    ok(lab.upload(table(spectra, **{"SOC (%)": carbon[:40]}, **fractions(spectra))))
    lab.run(property=None, model=None, properties=PROPERTIES, panel="day")


@pytest.fixture
def preparation():
    return train


def trained(lab):
    return lab.job(ok(lab.get("/v1/jobs"))["items"][-1]["id"])["result"]


def run(lab, spectra, **columns):
    return ok(lab.post("/v1/predictions?panel=day", files=files(day_csv=table(spectra, **columns))))


def values(lab, ids, numbers, name="soc"):
    references = [
        {"sample_id": sample_id, "property": name, "value": value}
        for sample_id, value in zip(ids, numbers, strict=True)
    ]
    ok(lab.post("/v1/datasets/soils/references", json={"references": references}))


def test_a_panel_is_trained_applied_and_promoted_as_one(lab):
    assert [result["metrics"]["cross_validation"]["n"] for result in trained(lab)["models"]] == [40, 50, 50, 50]
    _, *texture = run(lab, NEW)["batches"]
    for parts in zip(*(batch["predictions"] for batch in texture), strict=True):
        assert sum(part["value"] for part in parts) == pytest.approx(100)
        assert all(0 <= part["lower"] <= part["value"] <= part["upper"] <= 100 for part in parts)
        assert parts[0]["texture_class"] == texture_class(*(part["value"] for part in parts))

    assert not lab.run(property=None, model=None, properties=PROPERTIES, panel="day", method="lssvmr")["served"]
    assert {batch["version"] for batch in run(lab, NEW[:1])["batches"]} == {1}
    panel = ok(lab.post("/v1/panels/day/versions/2/promote"))
    assert [member["method"] for version in panel["versions"] for member in version["members"][:1]] == [
        "plsr",
        "lssvmr",
    ]
    assert {batch["version"] for batch in run(lab, NEW[:1])["batches"]} == {2}


def test_a_panel_that_cannot_be_trained_says_why(lab):
    panel = {"property": None, "model": None, "properties": ["soc", "rare"], "panel": "other"}
    values(lab, ["S000", "S001"], [1, 2], "rare")
    assert "rare: Calibration needs at least 10" in refused(lab.submit(**panel))
    assert "or else `properties`" in refused(lab.submit(properties=["soc"]))
    lab.run(model="other-soc")
    assert "other-soc, which exists" in refused(lab.submit(**panel))


def test_a_result_leads_back_to_its_details_and_its_spectrum(lab):
    batch = run(lab, NEW[:2], Client=["Hill Farm", "Dale"], plot=[7, 8])["batches"][0]
    first = ok(lab.get(f"/v1/predictions/{batch['id']}"))["predictions"][0]
    assert (first["metadata"], first["files"], batch["label"]) == (
        {"client": "Hill Farm", "plot": "7"},
        ["day.csv"],
        "SOC",
    )
    route = f"/v1/scans/{first['scans'][0]}"
    assert ok(lab.get(route))["reflectance"] == NEW.values[0].tolist()
    assert hashlib.sha256(lab.get(f"{route}?format=bytes").content).hexdigest() == first["scans"][0]
    again = ok(lab.post("/v1/models/day-soc/predictions", files=files(a_csv=lab.get(f"{route}?format=csv").content)))
    assert again["predictions"][0]["value"] == pytest.approx(first["value"])

    with lab.store.write("system") as db:
        retention.forget_old_scans(db, days=1e-9)
    assert "No kept scan" in refused(lab.get(route), 404)
    assert ok(lab.get(f"/v1/predictions/{batch['id']}"))["predictions"][0] == first


def test_values_of_predicted_samples_join_the_training_data(lab):
    run(lab, NEW, field=["north"] * 30)
    values(lab, [*NEW.ids[:12], "never scanned"], TRUTH[:13])
    note = lab.run()["notes"][0]
    assert "13 reference values were not used" in note
    assert "12 of them were predicted" in note
    assert "never scanned" in refused(lab.post("/v1/datasets/soils/adoptions", json={"sample_ids": ["never scanned"]}))
    assert [ok(lab.post("/v1/datasets/soils/adoptions", json={}))["adopted"] for _ in range(2)] == [12, 0]
    sample = ok(lab.get("/v1/datasets/soils/samples/N000"))
    assert (sample["reflectance"], sample["metadata"]) == ([NEW.values[0].tolist()], {"field": "north"})
    assert lab.run()["metrics"]["cross_validation"]["n"] == 52


def test_another_projects_samples_with_the_same_ids_are_adopted_only_by_name(lab):
    run(lab, NEW[:1])
    ok(lab.upload(b"id,soc\nN000,1", "other", "references"))
    assert ok(lab.post("/v1/datasets/other/adoptions", json={}))["adopted"] == 0
    assert ok(lab.post("/v1/datasets/other/adoptions", json={"sample_ids": ["N000"]}))["adopted"] == 1


def test_a_predictor_sees_no_training_sample(lab):
    lab.run(method="co_lssvmr", validation={"scheme": "holdout", "sample_ids": ["S001"]})
    key = lab.bearer("predictor")
    pages = ["models", "models/soc", "models/soc/versions/1", "models/soc/report", "panels/day"]
    for page in (*pages, "models/soc/versions/1/fitted-lines", "models/soc/versions/1/tables/importance"):
        reply = lab.get(f"/v1/{page}", headers=key)
        assert reply.is_success
        assert not re.search(r"S0\d\d|\"reference\"", reply.text), page
    for name in ("samples", "trace"):
        refused(lab.get(f"/v1/models/soc/versions/1/tables/{name}", headers=key), 403)
    assert "S001" in lab.get("/v1/models/soc/versions/1").text


def test_a_control_soil_that_fails_sends_its_run_for_review(lab):
    random = np.random.default_rng(0)

    def day(gain, name="QC1"):
        control = Spectra.of(NEW.wavelengths, NEW.values[0] * gain * random.normal(1, 0.003), [name])
        batches = run(lab, Spectra.stack([NEW[1:3], control]))["batches"]
        return {"control_failed" in result["flags"] for batch in batches for result in batch["predictions"]}

    ok(lab.post("/v1/predictions?panel=day", json=as_json(Spectra.of(NEW.wavelengths, np.full(216, 0.99), ["QC1"]))))
    assert day(1) == {False}
    ok(lab.post("/v1/controls", json={"sample_id": "QC1"}))
    hook = ok(lab.post("/v1/webhooks", json={"url": "https://lims.example/hook", "events": ["control.failed"]}))
    assert [day(gain, "qc-1") for gain in (1, 1, 1, 1, 0.9, 0.9, 1)] == [{False}] * 4 + [{True}] * 2 + [{False}]
    points = ok(lab.get("/v1/controls/QC1"))["points"]
    assert [point["failed"] for point in points] == [False] * 6 + [True, True, False]
    assert [reading["name"] for reading in points[0]["readings"]][:2] == ["brightness", "day-soc"]
    assert ok(lab.get(f"/v1/webhooks/{hook['id']}/deliveries"))["total"] == 2

    assert [day(1, "other"), day(0.9), day(1, "other")] == [{False}, {True}, {True}]  # a failure stands
    ok(lab.post("/v1/controls", json={"sample_id": "QC1", "restart": True}))
    assert day(0.9) == {False}


def test_a_bias_that_began_lately_is_corrected_from_then_on(lab):
    later, _ = made_up_soils(121, seed=2, prefix="L")
    predicted = [
        result["value"] for part in (later[:106], later[106:]) for result in run(lab, part)["batches"][0]["predictions"]
    ]
    errors = np.random.default_rng(0).normal(0, 0.1, 121) + np.repeat([0, 0.69], [106, 15])
    values(lab, later.ids, predicted - errors)
    ok(lab.post("/v1/datasets/soils/exclusions", json={"sample_ids": ["L000"], "reason": "mislabelled"}))
    run(lab, made_up_soils(50)[0][:3])

    found = ok(lab.get("/v1/models/day-soc/performance"))
    assert (found["shift"]["position"], found["left_out"]) == (105, {"excluded": 1, "trained_on": 3})
    assert len(ok(lab.get("/v1/models/day-soc/performance", params={"since": found["shift"]["since"]}))["points"]) == 15
    assert "shift" in ok(lab.get("/v1/models/day-soc"))["failed_checks"]
    corrected = ok(lab.post("/v1/models/day-soc/versions/1/correct", json={}))
    assert (corrected["adjustment"]["samples"], corrected["served"]) == (15, False)
    assert corrected["adjustment"]["offset"] == pytest.approx(-errors[106:].mean())
    assert corrected["expected_error"] >= max(
        corrected["adjustment"]["rmse_after"], trained(lab)["models"][0]["metrics"]["cross_validation"]["sep"]
    )


def test_two_analyses_that_differ_only_in_letter_case_stay_apart_across_uploads(lab):
    ok(lab.upload(b"id,SB,pH\nS000,20,6", route="references"))
    ok(lab.upload(b"id,sb,PH\nS001,21,7", route="references"))
    assert "Sb may be another analysis" in refused(lab.upload(b"id,Sb\nS002,0.1", route="references"))
    assert {"SB", "pH"} < {described["label"] for described in ok(lab.get("/v1/datasets/soils"))["properties"]}


def test_a_run_is_one_table_for_all_or_for_one_client(lab):
    ok(lab.post("/v1/controls", json={"sample_id": "N003"}))
    scans = NEW[:4].with_values(np.vstack([NEW.values[:1], np.full((1, len(NEW.wavelengths)), 0.99), NEW.values[2:4]]))
    done = run(lab, scans, Kunde=["Hill <b>", "hill <B>", "Dale", "the lab"], depth=["0-10", "10-30", "0-10", ""])
    query = {"run_id": done["run_id"]}

    wide = lab.get("/v1/predictions", params=query | {"format": "wide"}).content
    assert wide.startswith(codecs.BOM_UTF8)
    first, *others = csv.DictReader(wide.decode("utf-8-sig").splitlines())
    assert (len(others), list(first)[:4], others[0]["SOC status"]) == (
        3,
        ["sample_id", "kunde", "depth", "SOC (%)"],
        "rejected",
    )
    assert float(first["Clay (%)"]) == pytest.approx(done["batches"][1]["predictions"][0]["value"], abs=0.01)
    theirs = lab.get("/v1/predictions", params=query | {"format": "wide", "metadata": "KUNDE=hill <b>"}).text
    assert ("N001" in theirs, "Dale" in theirs) == (True, False)


def test_results_are_found_by_part_of_an_id_and_by_their_details(lab):
    run(lab, NEW[:3], client=["Hill", "Dale", "Hill"])
    run(lab, NEW[:1], client=["Dale"])

    def found(**query):
        return [
            result["sample_id"]
            for result in ok(lab.get("/v1/predictions", params=query | {"model": "day-soc"}))["items"]
        ]

    assert (found(search="n002"), found(search="%"), found(metadata="client=dale")) == (["N002"], [], ["N000", "N001"])
    long = lab.get("/v1/predictions", params={"format": "long", "metadata": "client=Hill", "model": "day-soc"})
    assert [row["client"] for row in csv.DictReader(long.content.decode("utf-8-sig").splitlines())] == ["Hill"] * 2
    assert lab.get("/v1/predictions?format=csv").content.startswith(b"sample_id,")
    for route in ("predictions?format=csv", "models/day-soc/versions/1/tables/samples?", "datasets/soils/export?"):
        assert lab.get(f"/v1/{route}&bom=true").content.removeprefix(codecs.BOM_UTF8)[:1].isalpha()
        assert lab.get(f"/v1/{route}&bom=true").content.startswith(codecs.BOM_UTF8)


def test_senaite_gets_each_propertys_keyword(lab):
    query = {"run_id": run(lab, NEW[:1])["run_id"], "format": "senaite"}
    route = "/v1/datasets/soils/properties/soc"
    assert lab.get("/v1/predictions", params=query).text.startswith(",SOC,Clay,Silt,Sand,end")
    ok(lab.patch(route, json={"keyword": "Corg_1"}))
    assert lab.get("/v1/predictions", params=query).text.startswith(",Corg_1,Clay,")
    for keyword in ("C/N", "end", "Clay"):
        assert "keyword" in refused(lab.patch(route, json={"keyword": keyword}))


def test_every_flag_has_words_for_a_client():
    assert list(FLAGS) == list(get_args(Flag))
    assert all(meaning.for_client for meaning in FLAGS.values())


def test_one_work_list_serves_a_panel(lab):
    query = {"property": ["clay", "soc", "pH"], "count": 50}
    header, *rows = lab.get("/v1/datasets/soils/work-list", params=query).text.splitlines()
    assert (header, len(rows)) == ("sample_id,Clay (%),SOC (%),pH", 50)
    found = ok(lab.post("/v1/datasets/soils/suggestions", json={"property": "clay", "also": ["soc"], "count": 50}))
    assert sorted(found["sample_ids"]) == [f"S{row:03}" for row in range(40, 50)]


def test_an_id_that_two_clients_used_is_neither_adopted_nor_checked(lab):
    run(lab, NEW[:2], client=["Hill", "Hill"])
    run(lab, replace(NEW[5:6], ids=["N000"]), client=["Dale"])
    values(lab, NEW.ids[:2], TRUTH[:2])
    assert ok(lab.get("/v1/models/day-soc/performance"))["left_out"] == {"id_reused": 1}
    assert ok(lab.post("/v1/datasets/soils/adoptions", json={}))["sample_ids"] == ["N001"]


def test_one_id_for_two_clients_in_a_table_is_refused(lab):
    day = table(replace(NEW[:2], ids=["1", "1"]), client=["Hill Farm", "Dale"])
    assert "two clients" in refused(lab.post("/v1/predictions?panel=day", files=files(day_csv=day)))


def test_a_control_soil_is_known_by_its_file_name(lab):
    ok(lab.post("/v1/controls", json={"sample_id": "QC1"}))
    for row, ids in enumerate([["qc1.asd"], ["QC1_00001", "QC100002"], ["QC10"]]):
        run(lab, replace(NEW[row : row + len(ids)], ids=ids))
    assert len(ok(lab.get("/v1/controls/QC1"))["points"]) == 2


def test_an_impossible_late_value_is_not_counted(lab):
    run(lab, NEW[:3])
    values(lab, NEW.ids[:3], [*TRUTH[:2], 999])
    assert ok(lab.get("/v1/models/day-soc/performance"))["left_out"] == {"impossible_value": 1}
