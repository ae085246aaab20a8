"""Corrections and transfers: what they must show before they are accepted, and what a version records of them."""

from dataclasses import replace

import numpy as np
import pytest

from loamlight.calibration import Pools, calibrate, file
from loamlight.lab.predictions import retention
from tests.lab import files, ok, refused
from tests.soils import made_up_soils, table

NEW, TRUTH = made_up_soils(40, seed=1, prefix="N")


def train(lab):
    lab.stock()
    lab.run()


@pytest.fixture
def preparation():
    return train


def on_second_instrument(spectra):
    return spectra.with_values(spectra.values * (0.9 + spectra.wavelengths / 2e4) + 0.02)


def predict(lab, spectra, version=1, **columns):
    sent = files(new_csv=table(spectra, **columns))
    return ok(lab.post("/v1/models/soc/predictions", params={"version": version}, files=sent))["predictions"]


def analyse(lab, ids, values):
    sheet = "\n".join(["id,soc", *(f"{name},{value}" for name, value in zip(ids, values, strict=True))])
    ok(lab.upload(sheet.encode(), route="references"))


def correct(lab, version=1):
    return lab.post(f"/v1/models/soc/versions/{version}/correct", json={})


def test_a_version_lists_every_adjustment_that_led_to_it(lab):
    ok(lab.upload(table(on_second_instrument(made_up_soils(60)[0][:20])), "second"))
    ok(lab.post("/v1/models/soc/versions/1/transfer", json={"dataset": "second"}))
    predict(lab, on_second_instrument(NEW), version=2)
    analyse(lab, NEW.ids, TRUTH + 0.5)
    version = ok(correct(lab, 2))

    transfer, correction = version["adjustments"]
    assert (transfer["kind"], transfer["samples"], transfer["applied_to"]["version"]) == ("transfer", 20, 1)
    assert (correction["kind"], correction["sample_ids"], correction["applied_to"]["version"]) == ("bias", NEW.ids, 2)
    assert (version["adjustment"], version["derived_from"]) == (correction, correction["applied_to"])
    np.testing.assert_array_less(
        *([step[f"rmse_{when}"] for step in (transfer, correction)] for when in ("after", "before"))
    )
    report = lab.get("/v1/models/soc/report?version=3").text
    assert all(words in report for words in ("transferred to another instrument", "corrected for bias"))
    seen = lab.get("/v1/models/soc/versions/3", headers=lab.bearer("predictor")).text
    assert not any(name in seen for name in ("S001", "N001"))


@pytest.mark.parametrize("record", [None, {"validation": 1}, {"format": 2, "adjustment": 1}])
def test_a_model_file_from_a_notebook_is_refused_with_the_reason(lab, record):
    content = file.to_bytes(calibrate(Pools.of(NEW, TRUTH), "plsr")[0], record)
    assert "saved in a notebook" in refused(lab.post("/v1/models/mine/versions", files=files(a_safetensors=content)))


def test_a_bias_that_several_clients_share_is_corrected_for_all(lab):
    predict(lab, NEW, client=["Hill", "Dale"] * 20)
    analyse(lab, NEW.ids[:12], TRUTH[:12] + 0.5)
    change = ok(correct(lab))["adjustment"]
    assert (change["scope"]["basis"], change["scope"]["clients"]) == ("clients", 2)
    assert change["offset"] == pytest.approx(0.5, abs=0.15)


def test_one_clients_bias_is_refused_while_others_are_served(lab):
    predict(lab, NEW[:20], Kunde=["Hill"] * 20)
    analyse(lab, NEW.ids[:20], TRUTH[:20] + 0.5)
    assert ok(correct(lab))["adjustment"]["scope"]["basis"] == "calibration"
    predict(lab, NEW[20:], Kunde=["Dale"] * 20)
    assert all(words in refused(correct(lab)) for words in ("one client, hill", "their order"))


def test_a_correction_that_would_harm_a_client_is_refused(lab):
    predict(lab, NEW, client=["Hill", "Hill", "Dale"] * 14)
    analyse(lab, NEW.ids, TRUTH + np.resize([1, 1, 0], 40))
    assert "would make dale worse" in refused(correct(lab))


def test_a_bias_of_one_kind_of_soil_is_refused_though_no_client_is_named(lab):
    spectra, carbon = made_up_soils(100, seed=2, prefix="R")
    rich = np.argsort(carbon)[-15:]
    predict(lab, spectra[rich])
    analyse(lab, spectra[rich].ids, carbon[rich] + 0.5)
    assert "of one kind" in refused(correct(lab))


def test_a_correction_from_few_samples_of_no_named_client_still_covers_soils_without_the_bias(lab):
    predict(lab, NEW[:12])
    analyse(lab, NEW.ids[:12], TRUTH[:12] + 1)
    ok(correct(lab))
    assert "may be of one region" in str(ok(lab.get("/v1/models/soc/versions/2"))["notes"])
    others = zip(predict(lab, NEW[12:], version=2), TRUTH[12:], strict=True)
    assert np.mean([result["lower"] <= truth <= result["upper"] for result, truth in others]) > 0.8


def test_without_their_scans_check_samples_show_nothing_of_their_kind(lab):
    predict(lab, NEW)
    analyse(lab, NEW.ids, TRUTH + 0.5)
    with lab.store.write("system") as db:
        retention.forget_old_scans(db, 1e-9)
    assert "no longer kept" in refused(correct(lab))


def test_a_few_mixed_up_standards_are_left_out_and_many_are_refused(lab):
    standards = on_second_instrument(made_up_soils(60)[0][:20])
    for name, ids in {"swapped": ["S001", "S000", *standards.ids[2:]], "shifted": [*standards.ids[1:], "S000"]}.items():
        ok(lab.upload(table(replace(standards, ids=ids)), name))
    route = "/v1/models/soc/versions/1/transfer"
    assert "S001 (like S000)" in refused(lab.post(route, json={"dataset": "shifted"}))
    assert ok(lab.post(route, json={"dataset": "swapped"}))["adjustment"]["sample_ids"] == standards.ids[2:]
    assert "S000 (like S001)" in ok(lab.get("/v1/models/soc/versions/2"))["notes"][-1]


def test_a_unit_that_was_stated_after_training_guards_checks_and_new_versions(lab):
    ok(lab.upload(table(NEW[:20], soc=TRUTH[:20]), "bare"))
    lab.run(dataset="bare", model="bare")
    ok(lab.patch("/v1/datasets/bare/properties/soc", json={"unit": "%"}))
    ok(lab.upload(table(NEW[20:], **{"soc (g/kg)": 10 * TRUTH[20:]}), "later"))
    assert "estimates in %" in refused(lab.get("/v1/models/bare/performance?dataset=later"))
    assert "estimates in %" in refused(lab.post("/v1/models/bare/versions/1/correct", json={"dataset": "later"}))
    assert "estimates soc (%)" in refused(lab.submit(dataset="later", model="bare"))


def test_a_rescan_by_another_operator_is_the_same_sample(lab):
    for operator, field in (("Ann", "north"), ("Bo", "south")):
        predict(lab, NEW[:2], Operator=[operator] * 2, field=["north", field], **{"scan date": [operator] * 2})
    analyse(lab, NEW.ids[:2], TRUTH[:2])
    found = ok(lab.get("/v1/models/soc/performance"))
    assert ([point["sample_id"] for point in found["points"]], found["left_out"]) == (["N000"], {"id_reused": 1})
