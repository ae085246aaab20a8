"""A panel's versions and names, beside models that were trained or corrected alone."""

import pytest

from loamlight.errors import InputError
from tests.lab import ok, refused
from tests.soils import as_json, fractions, made_up_soils, table

PANEL = {"property": None, "model": None, "properties": ["soc", "clay"], "panel": "day"}
NEW, TRUTH = made_up_soils(15, seed=1, prefix="N")


@pytest.fixture
def lab(lab):
    spectra, carbon = made_up_soils(30)
    ok(lab.upload(table(spectra, soc=carbon, **fractions(spectra))))
    return lab


def served(lab):
    return [batch["version"] for batch in ok(lab.post("/v1/predictions?panel=day", json=as_json(NEW)))["batches"]]


def test_going_back_to_a_version_restores_the_corrections_that_it_was_served_with(lab):
    lab.run(**PANEL)
    assert served(lab) == [1, 1]
    sheet = "\n".join(["id,soc", *(f"{name},{value + 0.5}" for name, value in zip(NEW.ids, TRUTH, strict=True))])
    ok(lab.upload(sheet.encode(), route="references"))
    for slope in (False, True):  # the second is never served
        ok(lab.post("/v1/models/day-soc/versions/1/correct", json={"slope": slope}))
    ok(lab.post("/v1/models/day-soc/versions/2/promote"))
    lab.run(**PANEL)

    for version, members in ((2, [4, 2]), (1, [2, 1]), (1, [2, 1])):
        ok(lab.post(f"/v1/panels/day/versions/{version}/promote"))
        assert served(lab) == members
    ok(lab.post("/v1/models/day-soc/versions/1/promote"))  # the correction is withdrawn
    for version in (2, 1):
        ok(lab.post(f"/v1/panels/day/versions/{version}/promote"))
    assert served(lab) == [1, 1]


def test_a_panel_cannot_take_the_name_of_a_model_whose_job_is_queued(lab):
    ok(lab.submit(model="day-soc"))
    assert "day-soc, which exists or is being trained" in refused(lab.submit(**PANEL))


def test_a_panel_fails_whole_if_a_model_took_its_name_meanwhile(lab):
    panel = ok(lab.submit(**PANEL))
    lab.run(model="day-soc")
    with pytest.raises(InputError, match="day-soc, which exists"):  # a worker records this as the job's error
        lab.finish(panel["id"])
    assert [len(model["versions"]) for model in ok(lab.get("/v1/models"))["items"]] == [1]
