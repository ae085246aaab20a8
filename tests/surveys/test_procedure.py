"""The plain function."""

import numpy as np
import pytest

from loamlight.errors import InputError
from loamlight.spectra import Spectra
from loamlight.surveys import Drawn, survey
from tests.soils import made_up_profiles, made_up_soils, soaked

SOILS, CARBON = made_up_soils(90)
VALUES = np.where(np.arange(90) < 30, CARBON, np.nan)


def test_groups_are_named_as_typed_and_make_up_the_whole():
    fields = ["North", "north ", None] * 20 + ["Field 10", "Field 9"] * 15
    found = survey(SOILS, VALUES, metadata={"Field": fields}, by="FIELD", method="plsr")
    counts = [(row.group, row.scanned, row.analysed) for row in found.rows]
    assert counts == [("Field 9", 15, 0), ("Field 10", 15, 0), ("North", 40, 20), (None, 90, 30)]
    assert "No sample of Field 9, Field 10 was analysed" in " ".join(found.notes)
    assert "are in no group" in " ".join(found.notes)
    whole = found.rows[-1]
    assert whole.lower < whole.scanned_lower < CARBON.mean() < whole.scanned_upper < whole.upper


def test_profiles_stay_whole_in_validation_and_in_the_areas_interval():
    spectra, carbon, pits = made_up_profiles(20)
    values = np.where(np.arange(80) % 3, np.nan, carbon)
    found = survey(spectra, values, metadata={"Profile no": pits}, method="plsr")
    assert (found.grouping.by, found.sampling_unit, found.rows[0].sampling_units) == ("profile no", "profile no", 20)
    loose = survey(spectra, values, metadata={"Profile no": pits}, sampling_unit=False, method="plsr")
    assert (loose.sampling_unit, loose.rows[0].sampling_units) == (None, 80)


def test_where_the_groups_are_sites_each_rests_on_its_own_samples():
    found = survey(SOILS, VALUES, metadata={"site": np.arange(90) % 6}, by="site", method="plsr")
    assert [row.sampling_units for row in found.rows] == [15] * 6 + [6]
    assert np.mean([row.mean for row in found.rows[:-1]]) == pytest.approx(found.rows[-1].mean)


@pytest.mark.parametrize(("name", "is_dried"), [("soc", True), ("water content", False)])
def test_a_moist_scan_is_dried_unless_water_is_surveyed(name, is_dried):
    found = survey(Spectra.stack([SOILS[:89], soaked(SOILS[89:])]), VALUES, property=name, method="plsr")
    assert ("moist" in found.samples[-1].flags) == is_dried


def test_dried_scans_widen_the_interval_of_a_mean_as_they_widen_their_own():
    def reach(scans):
        whole = survey(Spectra.stack([SOILS[:30], scans]), VALUES, method="plsr").rows[-1]
        return whole.scanned_upper - whole.mean

    assert reach(soaked(SOILS[30:])) > 1.5 * reach(SOILS[30:])


def test_a_draw_must_have_reached_every_sample():
    assert survey(SOILS, VALUES, drawn=Drawn(SOILS.ids), method="plsr").basis == "design"
    with pytest.raises(InputError, match="S089 had no chance"):
        survey(SOILS, VALUES, drawn=Drawn(SOILS.ids[:-1]), method="plsr")


def test_no_sample_passes_the_ceiling_of_its_unit():
    analysed = np.where(np.quantile(CARBON, 0.6) > CARBON, CARBON, np.nan)
    values = 100 * analysed / np.nanmax(analysed)
    assert max(sample.value for sample in survey(SOILS, values, method="plsr").samples) > 120
    assert max(sample.value for sample in survey(SOILS, values, unit="%", method="plsr").samples) == pytest.approx(100)
