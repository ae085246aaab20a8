"""Survey jobs, their files, random draws, and ranges in `where`."""

import numpy as np
import pytest

from loamlight.client import Client
from loamlight.errors import InputError
from tests.lab import KEY, ok, refused
from tests.surveys.farm import ODD_YEAR, farm

pytestmark = pytest.mark.slow


def run(lab, **fields):
    job = lab.finish(ok(lab.submit("survey", method="plsr", **fields))["id"])
    assert job["status"] == "succeeded", job["error"]
    return job["id"], job["result"]


def analyse(lab, carbon, ids):
    values = [{"sample_id": name, "property": "soc", "value": carbon[int(name[1:])]} for name in ids]
    ok(lab.post("/v1/datasets/soils/references", json={"references": values}))


def draw(lab, count, **fields):
    body = {"property": "soc", "count": count, "random": True, **fields}
    return ok(lab.post("/v1/datasets/soils/suggestions", json=body))


def test_two_campaigns_with_their_report_and_files(lab):
    ok(lab.upload(farm()[2]))
    ok(lab.post("/v1/datasets/soils/exclusions", json={"sample_ids": ["S119"], "reason": "Dropped <i>"}))
    job, result = run(lab, by="Year")
    counts = [(row["group"], row["scanned"], row["analysed"], row["rejected"]) for row in result["rows"]]
    assert counts == [("2020", 60, 15, 1), (ODD_YEAR, 59, 15, 0), (None, 119, 30, 1)]
    assert "S001 were rejected" in result["notes"][0]
    (change,) = result["differences"]
    assert change["difference"] == pytest.approx(result["rows"][1]["mean"] - result["rows"][0]["mean"])
    assert (change["pairs"], result["sampling_unit"], result["basis"]) == (20, "core", "model")

    client = Client("http://testserver", KEY)
    client.http.close()
    client.http = lab.http
    report = client.survey_report(job).decode()
    assert all(text in report for text in ("model-based", "S001", "Dropped &lt;i&gt;", "&lt;b&gt;2025", "Latitude"))
    assert f"'{ODD_YEAR}" in client.survey_table(job, "samples").decode()
    features = ok(lab.get(f"/v1/surveys/{job}/geojson"))["features"]
    assert features[0]["geometry"]["coordinates"] == pytest.approx([13.1, 52.4], abs=0.01)
    assert [features[1]["properties"][name] for name in ("value", "status")] == [None, "rejected"]
    assert features[-1]["properties"]["group"] == ODD_YEAR


def test_stocks_need_every_layer(lab):
    _, carbon, content = farm()
    ok(lab.upload(content))
    assert "more than one year" in refused(lab.submit("survey", stock={"depth_cm": 30}))
    job = ok(lab.submit("survey", by="year", stock={"depth_cm": 30}, method="plsr"))["id"]
    assert "queued" in refused(lab.get(f"/v1/surveys/{job}/report"), 409)
    with pytest.raises(InputError, match="S001 were rejected"):
        lab.finish(job)
    analyse(lab, carbon, ["S001"])
    _, result = run(lab, by="year", stock={"depth_cm": 30})
    stocks, whole = carbon.reshape(40, 3) @ [1.2 * 10, 1.4 * 20 * 0.9, 0], result["rows"][-1]
    first = {"core": "C0", "group": "2020", "layers": 2, "stock": pytest.approx(stocks[0])}
    assert {name: result["cores"][0][name] for name in first} == first
    assert (result["unit"], whole["scanned"]) == ("t/ha", 80)
    assert whole["scanned_lower"] < stocks.mean() < whole["scanned_upper"]


def test_a_draws_work_list_reads_back_as_its_property(lab):
    lab.stock(labeled=3)
    ok(
        lab.post(
            "/v1/datasets/soils/suggestions", json={"property": "strength", "unit": "kPa", "count": 2, "random": True}
        )
    )
    header, *rows = lab.get("/v1/datasets/soils/draws/1/work-list").text.splitlines()
    filled = "\n".join([header, *(row.replace(",", ",5", 1) for row in rows)])
    ok(lab.post("/v1/datasets/soils/references", files={"files": ("sheet.csv", filled)}))
    properties = ok(lab.get("/v1/datasets/soils"))["properties"]
    assert {(found["name"], found["unit"]) for found in properties} == {("soc", "%"), ("strength", "kPa")}


def test_only_an_exactly_followed_draw_is_design_based(lab):
    spectra, carbon = lab.stock(labeled=3)
    first = draw(lab, 15, seed=7)
    recorded = ok(lab.get(f"/v1/datasets/soils/draws/{first['draw']['id']}"))
    assert first["sample_ids"] == np.random.default_rng(7).permutation(recorded["among"])[:15].tolist()
    sheet = lab.get(f"/v1/datasets/soils/draws/{recorded['id']}/work-list").text.splitlines()
    assert sheet[:2] == ["sample_id,SOC (%)", f"{first['sample_ids'][0]},"]
    assert ok(lab.get("/v1/audit", params={"action": "samples.draw"}))["items"][0]["detail"]["seed"] == 7

    analyse(lab, carbon, first["sample_ids"][:-1])
    assert lab.get("/v1/datasets/soils/draws/1/work-list").text.splitlines()[1:] == [f"{first['sample_ids'][-1]},"]
    result = run(lab)[1]
    assert (result["basis"], result["draws"]) == ("model", [])
    assert "not on the recorded draw" in result["notes"][0]
    analyse(lab, carbon, first["sample_ids"][-1:])
    assert run(lab)[1]["basis"] == "design"

    second = draw(lab, 5, seed=1)
    assert f"not used: numbers {second['draw']['id']}" in run(lab)[1]["notes"][0]
    analyse(lab, carbon, second["sample_ids"])
    job, result = run(lab)
    assert (result["basis"], result["draws"]) == ("design", [first["draw"], second["draw"]])
    assert "Seed 7" in lab.get(f"/v1/surveys/{job}/report").text
    assert "latitude and longitude" in refused(lab.get(f"/v1/surveys/{job}/geojson"))

    analyse(lab, carbon, [min(set(spectra.ids[3:]) - {*first["sample_ids"], *second["sample_ids"]})])
    assert run(lab)[1]["basis"] == "model"
    ok(lab.delete("/v1/datasets/soils"))


def test_where_takes_ranges(lab):
    ok(lab.upload(farm()[2]))
    assert run(lab, where={"depth": {"below": 30}})[1]["rows"][0]["scanned"] == 80
    assert run(lab, where={"Depth (cm)": {"min": 10, "max": 60}})[1]["rows"][0]["scanned"] == 80
    lab.run(where={"depth": {"max": 30}, "year": ["2020", ODD_YEAR]})
    assert "depth max 30" in lab.get("/v1/models/soc/report").text
    assert "wholly in that range" in refused(lab.submit(where={"depth": {"max": 5}}))
    assert "no number or span" in refused(lab.submit(where={"core": {"max": 5}}))
    assert "a range needs" in refused(lab.submit(where={"depth": {}}))


def test_a_request_that_cannot_succeed_is_refused_at_once(lab):
    lab.stock()
    assert "no metadata column 'field'" in refused(lab.submit("survey", by="field"))
    assert "No sample's site is x" in refused(lab.submit("survey", by="site", differences=[["Site 1", "x"]]))
    assert "in `by`" in refused(lab.submit("survey", differences=[["a", "b"]]))
    body = {"property": "soc", "count": 5, "seed": 1}
    assert "Only a random draw" in refused(lab.post("/v1/datasets/soils/suggestions", json=body))
