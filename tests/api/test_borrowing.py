"""Borrowing from another data set, through the API."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from loamlight.lab.datasets import scans
from tests import mid_infrared
from tests.databases import on_one_database
from tests.lab import files, ok, refused
from tests.soils import COARSE, made_up_profiles, made_up_soils, table

pytestmark = [pytest.mark.slow, on_one_database("postgres")]


BORROWING = {"method": "auto", "borrow": ["archive"], "validation": {"folds": 3}}
NEW, TRUTH = made_up_soils(40, seed=9, prefix="N")


@pytest.fixture
def lab(lab):
    lab.stock(150, 150, "archive", seed=1, prefix="ARCH")
    return lab


def estimates(lab, model="soc"):
    return lab.predict(NEW, model)["predictions"]


def error(lab, model):
    return np.sqrt(np.mean((np.array([result["value"] for result in estimates(lab, model)]) - TRUTH) ** 2))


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
    ok(lab.post("/v1/models/copy/versions", files=files(model_safetensors=content)))
    assert error(lab, "copy") == error(lab, "soc")


def test_an_archive_is_read_once_until_it_changes(lab, monkeypatch):
    lab.stock(40, 10)
    first, read, original = lab.run(**BORROWING), [], scans.mean_spectra
    monkeypatch.setattr(
        scans, "mean_spectra", lambda db, dataset, rows: read.append(dataset.name) or original(db, dataset, rows)
    )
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
    lab.run(**BORROWING | {"model": "first"})
    result = lab.run(**BORROWING)
    assert ok(lab.get("/v1/models/soc/performance"))["points"] == []
    assert (result["unit"], (result["metrics"]["cross_validation"] or {"n": 0})["n"]) == ("%", labeled)
    found = estimates(lab)
    assert all(row["status"] == "review" and "unconfirmed" in row["flags"] for row in found)
    assert np.mean([row["lower"] <= true <= row["upper"] for row, true in zip(found, TRUTH, strict=True)]) >= 0.75

    assert ok(lab.get("/v1/models"))["items"][0]["versions"][0]["expected_error"] > 0
    assert "not confirmed" in lab.get("/v1/models/soc/report").text
    assert len(ok(lab.get("/v1/models/soc/work-list"))["samples"]) == len(NEW)
    for route in (
        "/v1/models/soc/versions/1/tables/samples",
        "/v1/models/soc/versions/1/fitted-lines",
        "/v1/predictions?format=csv",
    ):
        assert lab.get(route).is_success
    content = lab.get("/v1/models/soc/versions/1/file").content
    ok(lab.post("/v1/models/copy/versions", files=files(model_safetensors=content)))

    sheet = "sample_id,SOC (%)\n" + "\n".join(f"{name},{value}" for name, value in zip(NEW.ids, TRUTH, strict=True))
    ok(lab.post("/v1/datasets/soils/references", files=files(sheet_csv=sheet.encode())))
    ok(lab.post("/v1/models/soc/versions/1/correct", json={}))
    ok(lab.post("/v1/models/soc/versions/2/promote"))
    assert not any("unconfirmed" in result["flags"] for result in estimates(lab))


def test_a_panel_borrows_each_property(lab):
    for name, count, seed, prefix in (("archive", 150, 1, "ARCH"), ("soils", 30, 0, "S")):
        spectra, carbon = made_up_soils(count, seed, prefix=prefix)
        values = {"SOC (%)": carbon, "n": carbon / 10} if name == "archive" else {"SOC (%)": carbon[:12]}
        ok(lab.upload(table(spectra, **values), name))
    panel = {"property": None, "model": None, "properties": ["soc", "n"], "panel": "both"}
    carbon, nitrogen = (trained["borrowed"] for trained in lab.run(**BORROWING | panel)["models"])
    assert carbon["gain"] > 0
    assert (nitrogen["archives"][0]["property"], nitrogen["unconfirmed_error"] > 0) == ("n", True)
    assert lab.get("/v1/panels/both").is_success


def test_the_curve_shows_both_with_groups_whole(lab):
    spectra, carbon, pits = made_up_profiles(15)
    ok(lab.upload(table(spectra, soc=carbon, pit=pits)))
    curve = lab.run("learning_curve", borrow=["archive"], counts=[0, 10])
    assert [(row["labeled"], row["method"]) for row in curve["rows"]] == [
        (0, "auto_borrowing"),
        (10, "auto"),
        (10, "auto_borrowing"),
    ]
    alone, borrowing = (row["metrics"]["validation"]["rmse"] for row in curve["rows"][1:])
    assert curve["rows"][2]["gain"] == pytest.approx(100 * (1 - borrowing / alone))
    assert "each pit kept whole" in curve["notes"][0]
    assert "between 0 and 40" in refused(lab.submit("learning_curve", borrow=["archive"], counts=[50]))


def test_a_survey_borrows(lab):
    _, carbon = lab.stock(60, 12)
    result = lab.run("survey", borrow=["archive"])
    assert any("150 soils of archive" in note for note in result["notes"])
    assert result["rows"][-1]["mean"] == pytest.approx(carbon.mean(), rel=0.05)


def test_what_cannot_borrow_is_refused_at_submission(lab):
    lab.stock(40, 2, wavelengths=COARSE[:60])
    lab.stock(40, 40, "far", wavelengths=COARSE[100:])
    lab.stock(20, 20, "small")
    ok(lab.upload(mid_infrared.table(*mid_infrared.made_up_absorbance(30)), "mir"))
    for change, reason in (
        ({"method": "plsr"}, "Only `auto` can borrow"),
        ({"recipe": "soil_salinity"}, "plain reflectance"),
        ({"borrow": ["soils"]}, "from itself"),
        ({"borrow": ["far"]}, "too little of the range"),
        ({"borrow": ["mir"]}, "same spectral region"),
        ({"borrow": ["small"]}, "at least 30"),
        ({"property": "som", "borrow": [{"dataset": "archive", "property": "soc"}]}, "at least 3 reference values"),
    ):
        assert reason in refused(lab.submit(**BORROWING | change))
    assert "nowhere" in refused(lab.submit(**BORROWING | {"borrow": ["nowhere"]}), 404)


def test_the_manual_turns_ossl_tables_into_an_archive(lab, tmp_path):
    bands = np.arange(350.0, 2501, 2)
    spectra, carbon = made_up_soils(62, seed=3, wavelengths=bands)
    keys = pd.DataFrame({"dataset.code_ascii_txt": "MADE.UP", "id.layer_uuid_txt": [f"{n:031x}f" for n in range(62)]})
    visnir = pd.DataFrame(spectra.values, columns=[f"scan_visnir.{band:g}_ref" for band in bands])
    visnir.iloc[:30, :25] = visnir.iloc[60] = np.nan  # some sources start at 400 nm, and some have no such scan
    tables = {
        "visnir_L0": visnir,
        "soillab_L1": pd.DataFrame({"oc_usda.c729_w.pct": [*carbon[:61], np.nan], "ph.h2o_usda.a268_index": np.nan}),
        "soilsite_L0": pd.DataFrame({"id.dataset.site_ascii_txt": np.arange(62) // 3}),
    }
    for seed, (name, sheet) in enumerate(tables.items()):
        shuffled = keys.join(sheet).sample(frac=1, random_state=seed)
        shuffled.to_csv(tmp_path / f"ossl_{name}_v1.2.csv.gz", index=False, na_rep="NA")
    page = (Path(__file__).parents[2] / "docs" / "borrowing.md").read_text(encoding="utf-8")
    subprocess.run([sys.executable, "-c", page.split("```python")[1].split("```")[0]], cwd=tmp_path, check=True)

    ok(lab.upload((tmp_path / "ossl.csv").read_bytes(), "ossl"))
    lab.stock(30, 10)
    (lent,) = lab.run(**BORROWING | {"borrow": ["ossl"]})["borrowed"]["archives"]
    assert (lent["soils"], lent["unit"], lent["share"] > 0.5) == (60, "%", True)


def test_a_stated_unit_is_converted_and_an_unstated_one_is_measured(lab):
    spectra, carbon = made_up_soils(150, seed=1, prefix="ARCH")
    ok(lab.upload(table(spectra, **{"SOC (g/kg)": 10 * carbon}), "stated"))
    ok(lab.upload(table(spectra, soc=10 * carbon), "unstated"))
    lab.stock(30, 2)
    lab.run(**BORROWING)
    (lent,) = lab.run(**BORROWING | {"borrow": ["stated"], "model": "stated"})["borrowed"]["archives"]
    assert (lent["conversion"], error(lab, "stated")) == (0.1, pytest.approx(error(lab, "soc"), rel=0.02))
    assert "state their units" in refused(lab.submit(**BORROWING | {"borrow": ["unstated"]}))

    spectra, carbon = made_up_soils(30)
    ok(lab.upload(table(spectra, soc=carbon[:4])))
    (lent,) = lab.run(**BORROWING | {"borrow": ["unstated"]})["borrowed"]["archives"]
    assert (lent["reading"], lent["unit_factor"]) == ("in_another_unit", pytest.approx(10, rel=0.3))


def test_a_correction_confirms_no_model_that_its_values_contradict(lab):
    ok(lab.upload(table(made_up_soils(30)[0])))
    lab.run(**BORROWING)
    estimates(lab)
    ok(lab.upload(table(NEW, **{"SOC (%)": TRUTH[::-1]})))
    assert "every result is for review" not in str(ok(lab.post("/v1/models/soc/versions/1/correct", json={})))
    ok(lab.post("/v1/models/soc/versions/2/promote"))
    assert all("weak_model" in result["flags"] for result in estimates(lab))
