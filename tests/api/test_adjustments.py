"""Corrections and transfers: what they must show before they are accepted, and what a version records of them."""

import numpy as np
import pytest

from loamlight.calibration import Pools, calibrate, file
from tests.lab import files, ok, refused
from tests.soils import made_up_soils, table

NEW, TRUTH = made_up_soils(40, seed=1, prefix="N")


@pytest.fixture
def lab(lab):
    lab.stock()
    lab.run()
    return lab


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
