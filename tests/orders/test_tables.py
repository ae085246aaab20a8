"""What training and orders make of a table as it was read."""

import numpy as np
import pytest

from loamlight.calibration.refinement.kriging import Neighbourhood
from tests.files import csv_file
from tests.lab import files, ok, refused
from tests.orders.desk import Order
from tests.soils import made_up_profiles, made_up_soils, table

pytestmark = pytest.mark.slow


def horizons(count, with_values):
    """Three pits to a site, numbered from 1 in each."""
    spectra, carbon, _ = made_up_profiles(count)
    rows = [
        [f"site {row // 12}", 1 + row // 4 % 3, 10 * (row % 4), 10 * (row % 4 + 1), carbon[row] if with_values else ""]
        for row in range(len(carbon))
    ]
    header = ["Site", "Sample", "Top", "Bottom", "SOC (%)", *spectra.wavelengths]
    return csv_file([header, *([*cells, *values] for cells, values in zip(rows, spectra.values, strict=True))])


def test_training_and_orders_group_a_horizon_table_by_its_profiles(lab, monkeypatch):
    ok(lab.upload(horizons(21, with_values=True), "pits"))
    assert lab.run(dataset="pits", model="layers")["grouping"]["by"] == "profile"

    seen, of = [], Neighbourhood.of
    monkeypatch.setattr(
        Neighbourhood, "of", lambda points, groups, *more: seen.append(groups) or of(points, groups, *more)
    )
    ok(lab.post("/v1/datasets", json={"name": "farm", "order": {"client": "Hill Farm", "models": ["layers"]}}))
    ok(lab.upload(horizons(6, with_values=False), "farm"))
    ok(lab.post("/v1/datasets/farm/suggestions", json={"count": 3, "property": "soc"}))
    assert np.bincount(seen[-1]).tolist() == [4] * 6


def test_an_order_weighs_its_model_s_spectra(lab):
    nm = np.arange(740.0, 1071, 10)
    spectra, carbon = made_up_soils(30, wavelengths=nm)
    ok(lab.upload(table(spectra, soc=carbon), "pocket", quantity="reflectance"))
    lab.run(dataset="pocket", model="pocket")
    order = Order(lab, spectra=None, panel=None, models=["pocket"])

    def sent(values):
        return lab.post(f"{order.route}/spectra", files=files(a_csv=csv_file([["id", *nm], ["A", *values]])))

    assert "look like absorbance" in refused(sent(-np.log10(spectra.values[0])))
    assert ok(sent(spectra.values[0]))["read"][0]["quantity"] == "reflectance"
