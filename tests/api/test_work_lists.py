"""Work lists order only what is not done, and searches and downloads find the right sample."""

import io
from dataclasses import replace

import pandas as pd

from tests.lab import ok, refused
from tests.soils import made_up_soils, table


def sheet(response):
    return pd.read_csv(io.BytesIO(response.content), index_col="sample_id")


def send(lab, dataset, text):
    return ok(lab.upload(text.encode(), dataset, "references"))


def test_suggestions_for_two_properties_leave_only_the_lacking_cells_empty(lab):
    spectra, carbon = made_up_soils(20)
    ok(lab.upload(table(spectra, soc=carbon, clay=9 * carbon[:12])))
    response = lab.get("/v1/datasets/soils/work-list", params={"property": ["soc", "clay"], "count": 5})
    assert sheet(response).isna().sum().to_dict() == {"soc": 0, "clay": 5}
    values = ok(lab.upload(response.content, route="references"))["values"]
    assert (values["added"], values["unchanged"]) == (0, 5)


def test_a_panel_orders_no_analysis_that_is_done(lab):
    spectra, carbon = made_up_soils(30)
    ok(lab.upload(table(spectra, **{"soc (%)": carbon, "clay (%)": 9 * carbon})))
    lab.run(property=None, model=None, properties=["soc", "clay"], panel="both")
    for name in ("soc", "clay"):
        ok(lab.patch(f"/v1/datasets/soils/properties/{name}", json={"tolerance": 1e-9}))
    send(lab, "last year", "sample_id,soc (%),clay (%)\nN003,1,2\n")  # another sample of that id
    for model in ("both-soc", "both-clay"):
        lab.predict(made_up_soils(4, seed=1, prefix="N")[0], model)
    send(lab, "soils", "sample_id,soc (%),clay (%)\nN000,1.5,\nn-1,2,20\n")
    send(lab, "project", "sample_id,clay (g/kg)\nN002,250\n")
    ordered = sheet(lab.get("/v1/panels/both/work-list?format=csv")).astype(object).fillna("ordered")
    assert {name: list(row) for name, row in ordered.iterrows()} == {
        "N000": [1.5, "ordered"],
        "N002": ["ordered", 25],
        "N003": ["ordered", "ordered"],
    }
    assert set(sheet(lab.get("/v1/models/both-soc/work-list?format=csv")).index) == {"N002", "N003"}


def test_a_model_s_work_list_reads_back_as_its_property_whatever_the_unit(lab):
    spectra, carbon = made_up_soils(20)
    ok(lab.upload(table(spectra, soc=carbon)))
    ok(lab.patch("/v1/datasets/soils/properties/soc", json={"unit": "ppm CO2-C", "tolerance": 1e-9}))
    lab.run()
    lab.predict(made_up_soils(2, seed=1, prefix="N")[0])
    filled = sheet(lab.get("/v1/models/soc/work-list?format=csv")).fillna(1.5)
    assert send(lab, "soils", filled.to_csv())["properties"] == ["soc"]
    assert ok(lab.get("/v1/models/soc/work-list"))["samples"] == []


def test_ids_are_found_in_any_letter_case_and_a_scan_bears_its_own_sample_s_name(lab):
    spectra, _ = lab.stock()
    lab.run()
    names = ["Müller (1)", "Mueller 2", "Straße.3"]
    batches = [lab.predict(replace(spectra[:1], ids=[name])) for name in names]
    ok(lab.upload(table(replace(spectra[:3], ids=names)), "farms"))
    for route in ("/v1/predictions", "/v1/datasets/farms/samples"):
        for search, expected in {"MÜLLER (": names[:1], "STRAßE.": names[2:], "ü.": [], "ELLER": names[1:2]}.items():
            assert [item["sample_id"] for item in ok(lab.get(route, params={"search": search}))["items"]] == expected

    (sha256,) = {batch["predictions"][0]["scans"][0] for batch in batches}
    wanted = {"sample_id": names[1], "run_id": batches[1]["run_id"]}
    assert list(sheet(lab.get(f"/v1/scans/{sha256}", params=wanted | {"format": "csv"})).index) == [names[1]]
    refused(lab.get(f"/v1/scans/{sha256}", params=wanted | {"sample_id": names[0]}), 404)


def test_a_work_list_reads_back_as_its_property_though_that_is_named_like_metadata(lab):
    ok(lab.upload(table(made_up_soils(20)[0])))
    response = lab.get("/v1/datasets/soils/work-list", params={"property": "depth to rock (cm)", "count": 5})
    assert send(lab, "soils", sheet(response).fillna(40).to_csv())["properties"] == ["depth to rock"]
