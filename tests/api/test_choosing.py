"""Comparisons and budgets through the API."""

import io

import numpy as np
import pandas as pd
import pytest

from tests.lab import ok, refused
from tests.soils import made_up_soils, table

pytestmark = pytest.mark.slow


def test_the_downloaded_estimates_rebuild_a_comparison(lab):
    lab.stock(30, 30)
    fields = {"methods": ["plsr", "lssvmr"], "validation": {"folds": 3, "seed": 7}, "repeats": 2}
    job = lab.finish(ok(lab.submit("compare", **fields))["id"])
    lines = pd.read_csv(io.BytesIO(lab.get(f"/v1/jobs/{job['id']}/estimates").content))
    assert len(lines) == 2 * 2 * 30
    errors = np.sqrt(((lines.estimate - lines.reference) ** 2).groupby(lines.row).mean())
    assert list(errors) == pytest.approx([row["rmse"] for row in job["result"]["rows"]])
    assert "versus_baseline.verdict" in lab.get(f"/v1/jobs/{job['id']}", params={"format": "csv"}).text
    training = ok(lab.post(f"/v1/jobs/{job['id']}/rows/0/train", json={"model": "chosen"}))
    assert training["request"]["validation"]["seed"] == 7
    assert "comparison" in refused(lab.get(f"/v1/jobs/{training['id']}/estimates"), 409)


def test_a_sheet_s_column_of_fold_numbers_is_followed_by_a_panel(lab):
    spectra, carbon = made_up_soils(30)
    ok(lab.upload(table(spectra, soc=carbon, clay=9 * carbon, Fold=[row % 3 + 1 for row in range(30)])))
    validation = {"fold_by": "fold"}
    panel = lab.run(property=None, model=None, properties=["soc", "clay"], panel="both", validation=validation)
    alone = lab.run(validation=validation)
    assert panel["models"][0]["metrics"]["cross_validation"] == pytest.approx(alone["metrics"]["cross_validation"])
    (cause,) = lab.submit(validation={"fold_by": "block"}).json()["causes"]
    assert cause["values"] == {"field": "fold_by"}


def test_a_learning_curve_runs_to_the_labels_at_hand_and_beyond(lab):
    lab.stock(20, 12)
    job = lab.finish(ok(lab.submit("learning_curve", group_by="site"))["id"])
    assert "each site kept whole" in job["result"]["notes"][0]
    lines = pd.read_csv(io.BytesIO(lab.get(f"/v1/jobs/{job['id']}", params={"format": "csv"}).content))
    assert list(lines.labeled)[-3:] == [12, 24, 48]
    assert list(lines["projected.rmse"].dropna()) == pytest.approx([p["rmse"] for p in job["result"]["projections"]])
