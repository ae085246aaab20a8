"""Groups, classes and tolerances, as a client meets them."""

import numpy as np
import pytest

from tests.lab import files, ok, refused
from tests.soils import as_json, made_up_profiles, made_up_soils, table

SPECTRA, CARBON, PROFILE = made_up_profiles(16)


@pytest.mark.parametrize("cells", [PROFILE, [row // 4 + 1 for row in range(64)]], ids=["names", "numbers"])
def test_a_column_in_any_language_groups_validation_and_names_known_groups(lab, cells):
    ok(lab.upload(table(SPECTRA, soc=CARBON, Kuoppa=cells)))
    trained = lab.run(method="lssvmr")
    assert trained["grouping"] == {"by": "kuoppa", "groups": 16, "chosen": "measured"}
    assert "new kuoppa" in lab.get("/v1/models/soc/report").text
    batch = ok(lab.post("/v1/models/soc/predictions", files=files(a_csv=table(SPECTRA[:2], Kuoppa=[cells[0], 99]))))
    assert [result["known_group"] for result in batch["predictions"]] == [True, False]
    scans = {"spectra": [as_json(SPECTRA[:1])["spectra"][0] | {"metadata": {"Kuoppa": cells[0]}}]}
    assert ok(lab.post("/v1/models/soc/predictions", json=scans))["predictions"][0]["known_group"]


def test_a_new_version_keeps_the_grouping_unless_told_otherwise(lab):
    lab.stock()
    asked = [None, "site", None, False, None]
    found = [lab.run(validation={"group_by": column})["grouping"] for column in asked]
    assert [grouping and grouping["chosen"] for grouping in found] == [None, "given", "inherited", None, None]
    assert ok(lab.get("/v1/models/soc/versions/5"))["validation"]["group_by"] is None  # it looked for groups again


def test_the_headline_is_never_the_easy_samples_that_kennard_stone_holds_out(lab):
    lab.stock()
    lab.run(validation={"scheme": "kennard_stone"})
    version = ok(lab.get("/v1/models/soc/versions/1"))
    assert version["expected_error"] == max(
        version["metrics"][block]["rmse"] for block in ("cross_validation", "validation")
    )


@pytest.mark.parametrize(("unit", "factor"), [("dS/m", 1), ("µS/cm", 1000), ("uS cm-1", 1000), ("mS/m", 100)])
def test_usda_classes_follow_the_unit(lab, unit, factor):
    spectra, salinity = made_up_soils(40)
    ok(lab.upload(table(spectra, ec=factor * salinity)))
    change = ok(lab.patch("/v1/datasets/soils/properties/ec", json={"unit": unit, "classes": "usda_salinity"}))
    assert change["classes"]["limits"] == [factor * limit for limit in (2, 4, 8, 16)]
    counts = np.array(lab.run(property="ec")["confusion"]["counts"])
    assert counts.sum(axis=1).tolist() == np.histogram(salinity, [0, 2, 4, 8, 16, 99])[0].tolist()
    lowest = lab.predict(spectra[salinity == salinity.min()])["predictions"][0]
    assert (lowest["class"], sum(lowest["class_probabilities"].values())) == ("non-saline", pytest.approx(1, abs=1e-3))


def test_usda_classes_are_refused_for_values_that_cannot_be_in_their_unit(lab):
    spectra, salinity = made_up_soils(20)
    ok(lab.upload(table(spectra, ec=1000 * salinity)))
    route = "/v1/datasets/soils/properties/ec"
    assert "no unit" in refused(lab.patch(route, json={"classes": "usda_salinity"}))
    assert "is in %" in refused(lab.patch(route, json={"classes": "usda_salinity", "unit": "%"}))


def test_results_beyond_the_tolerance_form_a_work_list(lab):
    spectra, _ = lab.stock()
    lab.run()
    half_widths = {
        result["sample_id"]: result["upper"] - result["value"] for result in lab.predict(spectra[40:])["predictions"]
    }
    tolerance = float(np.median(list(half_widths.values())))
    ok(lab.patch("/v1/datasets/soils/properties/soc", json={"tolerance": tolerance}))
    wide = {
        result["sample_id"]
        for result in lab.predict(spectra[40:])["predictions"]
        if "beyond_tolerance" in result["flags"]
    }
    assert wide == {name for name, result in half_widths.items() if result > tolerance}

    header, first, *rest = lab.get("/v1/models/soc/work-list?format=csv").content.decode("utf-8-sig").splitlines()
    assert first == f"{max(half_widths, key=half_widths.get)},"
    assert wide <= {line.rstrip(",") for line in (first, *rest)}
    ok(lab.upload(f"{header}\n{first}1.5".encode(), route="references"))
    assert len(ok(lab.get("/v1/models/soc/work-list"))["samples"]) == len(rest)


def test_a_unit_set_after_training_is_shown_with_the_model_and_its_results(lab):
    spectra, carbon = made_up_soils(30)
    ok(lab.upload(table(spectra, soc=carbon)))
    lab.run()
    ok(lab.patch("/v1/datasets/soils/properties/soc", json={"unit": "g/kg"}))
    assert lab.predict(spectra[:1])["unit"] == "g/kg"
    assert [ok(lab.get(f"/v1/models/soc{path}"))["unit"] for path in ("", "/versions/1")] == ["g/kg"] * 2
    assert ok(lab.get("/v1/models/soc/work-list"))["columns"] == ["soc (g/kg)"]


@pytest.mark.parametrize("then", ["copy", "retrain", "remove the property", "remove the data set"])
def test_a_unit_set_after_training_stays_with_the_model(lab, then):
    spectra, carbon = made_up_soils(30)
    ok(lab.upload(table(spectra, soc=carbon)))
    lab.run()
    ok(lab.patch("/v1/datasets/soils/properties/soc", json={"unit": "%"}))
    before, model = lab.predict(spectra[:3]), "soc"
    if then == "copy":
        content, model = lab.get("/v1/models/soc/versions/1/file").content, "copy"
        ok(lab.post("/v1/models/copy/versions", files=files(soc_safetensors=content)))
    elif then == "retrain":
        lab.run()
        ok(lab.patch("/v1/datasets/soils/properties/soc", json={"unit": "g/kg"}))
    else:
        ok(lab.delete("/v1/datasets/soils" + "/properties?property=soc" * (then == "remove the property")))
    after = lab.predict(spectra[:3], model)
    assert after["unit"] == ok(lab.get(f"/v1/models/{model}/versions/1"))["unit"] == "%"
    assert [result["value"] for result in after["predictions"]] == [result["value"] for result in before["predictions"]]
