"""Moist scans in service."""

import pytest

from tests.lab import ok
from tests.soils import made_up_soils, soaked, table

NEW, TRUTH = made_up_soils(3, seed=1, prefix="N")


@pytest.mark.parametrize(("name", "dries"), [("soc", True), ("Moisture", False)])
def test_a_moist_scan_is_dried_unless_water_is_what_is_estimated(lab, name, dries):
    spectra, values = made_up_soils(30)
    ok(lab.upload(table(spectra, **{f"{name} (%)": values})))
    lab.run(property=name)
    assert ok(lab.get("/v1/models/soc/versions/1"))["dries_scans"] == dries
    assert {"moist" in result["flags"] for result in lab.predict(soaked(NEW))["predictions"]} == {dries}
