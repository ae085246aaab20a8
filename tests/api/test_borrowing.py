"""Borrowing from another data set, through the API."""

import numpy as np
import pytest

from loamlight.lab.datasets import scans
from tests import mid_infrared
from tests.lab import files, ok, refused
from tests.soils import COARSE, made_up_soils, table

BORROWING = {"method": "auto", "borrow": ["archive"], "validation": {"folds": 3}}
NEW, TRUTH = made_up_soils(40, seed=9, prefix="N")


@pytest.fixture
def lab(lab):
    lab.stock(150, 150, "archive", seed=1, prefix="ARCH")
    return lab


def estimates(lab, model="soc"):
    return lab.predict(NEW, model)["predictions"]


def error(lab, model):
    return np.sqrt(np.mean((np.array([own["value"] for own in estimates(lab, model)]) - TRUTH) ** 2))


def test_a_version_gains_says_so_and_travels_alone(lab):
    lab.stock(40, 10)
    alone = lab.run(**BORROWING | {"borrow": [], "model": "alone"})
    result = lab.run(**BORROWING)
    borrowed, (lent,) = result["borrowed"], result["borrowed"]["archives"]
    assert error(lab, "soc") < 0.8 * error(lab, "alone")
    assert borrowed["error_without"] == pytest.approx(alone["metrics"]["cross_validation"]["rmse"])
    assert result["metrics"]["cross_validation"]["n"] == 10
    assert (lent["dataset"], lent["property"], lent["soils"], lent["reading"]) == ("archive", "soc", 150, "as_it_is")
    assert "150 soils of archive" in result["notes"][0]
    assert lent["digest"] in lab.get("/v1/audit").text
    assert lent["digest"] in lab.get("/v1/models/soc/report").text

    content = lab.get("/v1/models/soc/versions/1/file").content
    assert b"ARCH0" not in content
    ok(lab.post("/v1/models/copy/versions", files=[("file", ("model.safetensors", content))]))
    assert error(lab, "copy") == error(lab, "soc")


def test_an_archive_is_read_once_until_it_changes(lab, monkeypatch):
    lab.stock(40, 10)
    first, read, original = lab.run(**BORROWING), [], scans.mean_spectra
    monkeypatch.setattr(scans, "mean_spectra", lambda db, own, rows: read.append(own.name) or original(db, own, rows))
    assert lab.run(**BORROWING)["metrics"] == first["metrics"]
    assert "archive" not in read

    ok(lab.upload(table(*made_up_soils(1, seed=5, prefix="MORE")[:1], soc=[2.0]), "archive"))
    (lent,) = lab.run(**BORROWING)["borrowed"]["archives"]
    assert lent["soils"] == 151
    assert lent["digest"] != first["borrowed"]["archives"][0]["digest"]


@pytest.mark.parametrize("labeled", [0, 1, 6])
def test_too_few_labels_give_results_for_review(lab, labeled):
    spectra, carbon = made_up_soils(30)
    ok(lab.upload(table(spectra, **({"SOC (%)": carbon[:labeled]} if labeled else {}))))
    result = lab.run(**BORROWING)
    assert (result["unit"], (result["metrics"]["cross_validation"] or {"n": 0})["n"]) == ("%", labeled)
    found = estimates(lab)
    assert all(own["status"] == "review" and "unconfirmed" in own["flags"] for own in found)
    assert np.mean([own["lower"] <= true <= own["upper"] for own, true in zip(found, TRUTH, strict=True)]) >= 0.75

    assert ok(lab.get("/v1/models"))["items"][0]["versions"][0]["expected_error"] > 0
    assert "not confirmed" in lab.get("/v1/models/soc/report").text
    assert len(ok(lab.get("/v1/models/soc/work-list"))["samples"]) == len(NEW)
    for route in ("/v1/models/soc/versions/1?format=csv", "/v1/predictions?format=csv"):
        assert lab.get(route).is_success
    content = lab.get("/v1/models/soc/versions/1/file").content
    ok(lab.post("/v1/models/copy/versions", files=[("file", ("model.safetensors", content))]))

    sheet = "sample_id,SOC (%)\n" + "\n".join(f"{name},{value}" for name, value in zip(NEW.ids, TRUTH, strict=True))
    ok(lab.post("/v1/datasets/soils/references", files=files(sheet_csv=sheet.encode())))
    ok(lab.post("/v1/models/soc/versions/1/corrections", json={}))
    ok(lab.post("/v1/models/soc/versions/2/promote"))
    assert not any("unconfirmed" in own["flags"] for own in estimates(lab))


def test_a_panel_borrows_each_property(lab):
    for name, count, seed, prefix in (("archive", 150, 1, "ARCH"), ("soils", 30, 0, "S")):
        spectra, carbon = made_up_soils(count, seed, prefix=prefix)
        values = {"SOC (%)": carbon, "n": carbon / 10} if name == "archive" else {"SOC (%)": carbon[:12]}
        ok(lab.upload(table(spectra, **values), name))
    panel = {"property": None, "model": None, "properties": ["soc", "n"], "panel": "both"}
    carbon, nitrogen = (own["borrowed"] for own in lab.run(**BORROWING | panel)["models"])
    assert carbon["gain"] > 0
    assert (nitrogen["archives"][0]["property"], nitrogen["unconfirmed_error"] > 0) == ("n", True)
    assert lab.get("/v1/panels/both").is_success


def test_what_cannot_borrow_is_refused_at_submission(lab):
    lab.stock(40, 2, wavelengths=COARSE[:60])
    lab.stock(40, 40, "far", wavelengths=COARSE[100:])
    lab.stock(20, 20, "small")
    ok(lab.upload(mid_infrared.table(*mid_infrared.made_up_absorbance(30)), "mir"))
    for change, reason in (
        ({"method": "plsr"}, "Only the method auto"),
        ({"recipe": "soil_salinity"}, "plain reflectance"),
        ({"borrow": ["soils"]}, "from itself"),
        ({"borrow": ["far"]}, "too little of the range"),
        ({"borrow": ["mir"]}, "same spectral region"),
        ({"borrow": ["small"]}, "at least 30"),
        ({"property": "som", "borrow": [{"dataset": "archive", "property": "soc"}]}, "at least 3 reference values"),
    ):
        assert reason in refused(lab.submit(**BORROWING | change))
    assert "nowhere" in refused(lab.submit(**BORROWING | {"borrow": ["nowhere"]}), 404)
