import csv
import io
import zipfile

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from loamlight.calibration import Pools, calibrate
from loamlight.lab.models.loading import loaded
from loamlight.spectra import Spectra
from tests.files import asd_file
from tests.lab import files, ok, refused
from tests.soils import ASD, COARSE, as_json, made_up_soils, table

NEW, TRUTH = made_up_soils(30, seed=1, prefix="N")


def train(lab):
    lab.stock(labeled=60)
    lab.run()


@pytest.fixture
def preparation():
    return train


def values(batch):
    return np.array([item["value"] for item in batch["predictions"]])


def test_the_service_predicts_as_the_library_does_and_records_it(lab):
    batch = ok(lab.post("/v1/models/soc/predictions", json=as_json(NEW)))
    np.testing.assert_allclose(values(batch), calibrate(Pools.of(*made_up_soils(60)), "plsr")[0].values(NEW))
    assert (batch["model"], batch["version"], batch["property"], batch["unit"]) == ("soc", 1, "soc", "%")
    assert ok(lab.get(f"/v1/predictions/{batch['id']}")) == batch


def test_another_grid_is_resampled_and_a_short_one_refused(lab):
    scan = made_up_soils(30, seed=1, wavelengths=ASD + 0.5)[0].values[0]
    batch = ok(lab.post("/v1/models/soc/predictions", files=files(a_asd=asd_file(scan, first=350.5))))
    assert values(batch)[0] == pytest.approx(values(lab.predict(NEW[:1]))[0], abs=0.3)
    assert "resampled" in " ".join(batch["notes"])
    detail = refused(lab.post("/v1/models/soc/predictions", files=files(short_asd=asd_file(scan[:700]))))
    assert all(words in detail for words in ("short.asd", "350-1049 nm", "400-2450 nm"))


def test_a_later_version_is_served_only_once_promoted(lab):
    assert lab.run(method="lssvmr")["served"] is False
    assert [lab.predict(NEW[:1], **query)["version"] for query in ({}, {"version": 2})] == [1, 2]
    for version in (2, 1):
        ok(lab.post(f"/v1/models/soc/versions/{version}/promote"))
        assert lab.predict(NEW[:1])["version"] == version
    assert "latest is 2" in refused(lab.post("/v1/models/soc/predictions?version=3", json=as_json(NEW[:1])), 404)


def test_a_model_keeps_one_property_and_unit(lab):
    ok(lab.upload(table(NEW, **{"SOC (g/kg)": TRUTH}), "other"))
    assert "not soc (g/kg)" in refused(lab.submit(dataset="other"))


def test_classes_and_rounding_follow_the_property(lab):
    ok(
        lab.patch(
            "/v1/datasets/soils/properties/soc",
            json={"classes": {"names": ["low", "high"], "limits": [2]}, "decimals": 1},
        )
    )
    batch = lab.predict(NEW)
    assert [item["class"] for item in batch["predictions"]] == ["high" if v >= 2 else "low" for v in values(batch)]
    rows = csv.DictReader(lab.get(f"/v1/predictions/{batch['id']}?format=csv").text.splitlines())
    assert [float(row["value"]) for row in rows] == values(batch).round(1).tolist()


def test_predictions_are_found_by_sample_model_and_time(lab):
    first, second = lab.predict(NEW[:3]), lab.predict(NEW[2:4])

    def found(**query):
        return [(item["batch_id"], item["sample_id"]) for item in ok(lab.get("/v1/predictions", params=query))["items"]]

    assert found(sample_id="N002", model="soc") == [(second["id"], "N002"), (first["id"], "N002")]
    assert found(since=second["created_at"]) == [(second["id"], "N003"), (second["id"], "N002")]
    assert found(until=first["created_at"]) == []
    assert "soc" in refused(lab.get("/v1/predictions?model=sco"), 404)
    assert "sample_id" in refused(lab.get("/v1/predictions?sample=N002"))


def test_exports_keep_ids_as_text(lab):
    names = ["=1+1", "{=2}", "007", "https://x"]
    batch = ok(lab.post("/v1/models/soc/predictions", json=as_json(Spectra.of(COARSE, NEW.values[:4], names))))
    assert "\n'=1+1," in lab.get(f"/v1/predictions/{batch['id']}?format=csv").text
    workbook = lab.get(f"/v1/predictions/{batch['id']}?format=xlsx").content
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(workbook)).get_sheet_by_index(0, load_merged_cells=False)
    assert [row[0] for row in sheet.to_python()[1:]] == names
    assert b"<f" not in zipfile.ZipFile(io.BytesIO(workbook)).read("xl/worksheets/sheet1.xml")


def test_several_models_export_to_senaite_without_doubtful_rows(lab):
    spectra, carbon = made_up_soils(60)
    ok(lab.upload(table(spectra, nitrogen=carbon / 10)))
    ok(lab.patch("/v1/datasets/soils/properties/soc", json={"decimals": 2}))
    lab.run(property="nitrogen", model="n")
    scans = Spectra.of(COARSE, [*spectra.values[:2], np.full(len(COARSE), 0.99)], ["good", "a,b", "panel"])
    run = ok(
        lab.post("/v1/predictions", params={"model": ["soc", "n"]}, json=as_json(scans) | {"quantity": "reflectance"})
    )
    soc, nitrogen = (batch["predictions"][0]["value"] for batch in run["batches"])

    export = lab.get("/v1/predictions", params={"run_id": run["run_id"], "format": "senaite"})
    assert export.text == f",SOC,nitrogen,end\ngood,{soc:.2f},{nitrogen:.{run['batches'][1]['decimals']}f},\nend,,,\n"
    assert export.headers["Loamlight-Omitted"] == "2"
    omitted = lab.get("/v1/predictions", params={"run_id": run["run_id"], "format": "senaite_omitted"}).text
    assert [row["sample_id"] for row in csv.DictReader(omitted.splitlines())] == ["a,b", "panel"]


def test_senaite_never_gets_a_result_that_a_later_scan_overruled(lab):
    lab.predict(NEW[:1])
    lab.predict(NEW[:1].with_values(np.full((1, len(COARSE)), 0.99)))
    assert "N000" not in lab.get("/v1/predictions?format=senaite&status=ok").text


def test_later_reference_values_reveal_a_bias_and_a_new_version_corrects_it(lab):
    assert "there are 0" in refused(lab.post("/v1/models/soc/versions/1/correct", json={}))
    batch = lab.predict(NEW)
    predicted, sound = values(batch), np.array([item["status"] == "ok" for item in batch["predictions"]])
    lab.predict(made_up_soils(60)[0])  # training samples prove nothing, and must not count
    reference = 1.2 * TRUTH + 0.5
    sheet = "\n".join(["sample_id,soc", *(f"{name},{value}" for name, value in zip(NEW.ids, reference, strict=True))])
    assert all(item["predicted"] for item in ok(lab.upload(sheet.encode(), route="references"))["unmatched"])

    performance = ok(lab.get("/v1/models/soc/performance?flagged=false"))
    assert [point["sample_id"] for point in performance["points"]] == NEW[sound].ids
    assert performance["bias"]["value"] == pytest.approx(np.mean((predicted - reference)[sound]))
    assert not performance["bias"]["passed"]

    corrected = ok(lab.post("/v1/models/soc/versions/1/correct", json={"slope": True, "flagged": False}))
    assert (corrected["version"], corrected["served"], corrected["derived_from"]["version"]) == (2, False, 1)
    assert corrected["adjustment"]["rmse_after"] < corrected["adjustment"]["rmse_before"] / 2
    np.testing.assert_allclose(
        values(lab.predict(NEW, version=2)), np.polyval(np.polyfit(predicted[sound], reference[sound], 1), predicted)
    )
    assert len(ok(lab.get("/v1/models/soc/performance?version=2"))["points"]) == np.count_nonzero(~sound)


def test_values_by_another_reference_method_cannot_check_a_model(lab):
    ok(lab.patch("/v1/datasets/soils/properties/soc", json={"method": "dry combustion"}))
    lab.run(model="dry")
    ok(lab.upload(b"id,soc (Walkley-Black)\nlater,1\n", "other", "references"))
    assert "follows dry combustion" in refused(lab.get("/v1/models/dry/performance?dataset=other"))


def test_a_transfer_serves_a_second_instrument(lab):
    def on_second(spectra):
        shifted = [np.interp(COARSE + 4, COARSE, row) for row in spectra.values]
        return spectra.with_values(np.array(shifted) * (0.9 + COARSE / 2e4) + 0.02)

    ok(lab.upload(table(on_second(made_up_soils(60)[0][:20])), "second"))
    ok(lab.post("/v1/models/soc/versions/1/transfer", json={"dataset": "second", "model": "soc2"}))
    wanted, transferred = values(lab.predict(NEW)), lab.predict(on_second(NEW), "soc2")
    assert np.abs(values(transferred) - wanted).mean() < np.abs(values(lab.predict(on_second(NEW))) - wanted).mean() / 5
    assert not any("outside_calibration" in item["flags"] for item in transferred["predictions"][:10])


def test_an_exported_model_imports_and_predicts_the_same(lab):
    content, before = lab.get("/v1/models/soc/versions/1/file").content, lab.predict(NEW)["predictions"]
    for path in lab.store.models.folder.iterdir():
        path.unlink()
    loaded.cache_clear()
    ok(lab.post("/v1/models/copy/versions", files=files(soc_safetensors=content)))
    assert lab.predict(NEW, "copy")["predictions"] == before
    assert "not a whole" in refused(lab.post("/v1/models/copy/versions", files=files(soc_safetensors=content[:500])))
