"""A survey of an order."""

import numpy as np
import pytest

from tests.api.test_carbon_projects import verified
from tests.lab import ok
from tests.orders.desk import CARBON, SOILS, Order
from tests.soils import made_up_soils

TRUTH = dict(zip(SOILS.ids, CARBON + 0.3, strict=True))


def surveyed(lab, **fields):
    job = lab.finish(
        ok(lab.post("/v1/jobs", json={"kind": "survey", "dataset": "o1", "property": "soc", **fields}))["id"]
    )
    return job["id"], job["result"]


def test_a_survey_uses_the_orders_results_with_few_analyses_or_none(lab):
    order = Order(lab, spectra=None)
    order.scan(SOILS, field=["east", "west"] * 20)
    ok(lab.post("/v1/controls", json={"sample_id": "QC000"}))
    order.scan(made_up_soils(1, prefix="QC")[0])
    for analysed in ([], SOILS.ids[:3]):
        if analysed:
            order.analyse(analysed, [TRUTH[name] for name in analysed])
        job, result = surveyed(lab, by="field")
        values, whole = {name: item["value"] for name, item in order.results().items()}, result["rows"][-1]
        assert {sample["sample_id"]: sample["value"] for sample in result["samples"]} == values
        assert (whole["mean"], whole["analysed"]) == (pytest.approx(np.mean([*values.values()])), len(analysed))
        assert whole["lower"] < whole["scanned_lower"] < whole["mean"]
    assert whole["scanned_lower"] < np.mean([*TRUTH.values()]) < whole["scanned_upper"]
    assert "results, from the model" in lab.get(f"/v1/surveys/{job}/report").text
    verified(lab, job, result)

    drawn = ok(order.post("suggestions", property="soc", count=8, random=True, seed=1))["sample_ids"]
    order.analyse(drawn, [TRUTH[name] for name in drawn])
    job, result = surveyed(lab)
    assert result["basis"] == "design"
    verified(lab, job, result)
