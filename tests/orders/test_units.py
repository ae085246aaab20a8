"""An order has the unit of its model, whenever that was stated."""

import pytest

from tests.lab import ok, refused
from tests.orders.desk import CARBON, SOILS, Order
from tests.orders.test_surveys import surveyed
from tests.soils import made_up_soils, table


@pytest.fixture
def order(lab):
    """With six analyses, and a model that was trained without a unit."""
    spectra, carbon = made_up_soils(30)
    ok(lab.upload(table(spectra, soc=carbon), "bare"))
    lab.run(dataset="bare", model="bare")
    order = Order(lab, panel=None, models=["bare"])
    order.analyse(SOILS.ids[:6], CARBON[:6])
    return order


def set_unit(lab, dataset, unit):
    return lab.patch(f"/v1/datasets/{dataset}/properties/soc", json={"unit": unit})


def analyse(order, unit):
    return order.post("references", references=[{"sample_id": "N009", "property": "soc", "value": 1.5, "unit": unit}])


def test_no_sheet_or_setting_gives_an_order_another_unit_than_its_models(lab, order):
    assert "'bare' has no unit" in refused(analyse(order, "g/kg"))
    ok(set_unit(lab, "bare", "%"))
    assert surveyed(lab)[1]["unit"] == "%"
    for response in (analyse(order, "g/kg"), set_unit(lab, "o1", "g/kg")):
        assert "in %, so the order cannot have it in g/kg" in refused(response)
    ok(analyse(order, "wt%"))
    assert [order.results()["N000"][field] for field in ("value", "unit")] == [CARBON[0], "%"]


def test_an_order_stops_when_its_models_unit_is_corrected_and_converts_nothing(lab, order):
    for dataset in ("o1", "bare"):
        ok(set_unit(lab, dataset, "g/kg"))
    ok(set_unit(lab, "bare", "%"))
    assert "Use % in the order's settings" in refused(order.get("results"))
    assert [item["name"] for item in ok(lab.get("/v1/orders"))["items"]] == ["o1"]
    ok(set_unit(lab, "o1", "%"))
    assert [order.results()["N000"][field] for field in ("value", "unit")] == [CARBON[0], "%"]
