"""A carbon project's survey, as its developer submits it and a verifier rebuilds it."""

import re

import numpy as np
import pytest

from tests.api.test_surveys import analyse, draw, run
from tests.lab import ok, refused
from tests.soils import table
from tests.surveys.farm import carbon_project
from tests.surveys.verifier import Verifier

pytestmark = pytest.mark.slow


STOCK = {"depth_cm": 30}


def bounded(figure, value="value"):
    return pytest.approx((figure[value], figure["lower"], figure["upper"]), abs=1e-7)


def verified(lab, job, result):
    """Rebuild every mean, difference and fixed-depth figure from the workbook."""
    verifier = Verifier(lab.get(f"/v1/surveys/{job}/workbook").content)
    measure = result["stock"]["comparison"].replace("_", " ") if result["stock"] else "concentration"
    figures = [(row["group"] or "The whole", None, row, "mean") for row in result["rows"]]
    figures += [(change["second"], change["first"], change, "difference") for change in result["differences"]]
    for group, less, figure, value in figures:
        assert verifier.figure(group, measure, less) == bounded(figure, value)
        if figure["fixed_depth"]:
            assert verifier.figure(group, "fixed depth", less) == bounded(figure["fixed_depth"])
    return verifier


def test_every_figure_is_rebuilt_from_the_workbook(lab):
    spectra, _, columns = carbon_project()
    ok(lab.upload(table(spectra, **columns)))
    job, result = run(lab, by=["crop", "year"], stock=STOCK, change_to_detect=1)
    groups = ["2020", "2025", "grass / 2020", "grass / 2025", "wheat / 2020", "wheat / 2025", None]
    assert [row["group"] for row in result["rows"]] == groups
    assert [change["second"] for change in result["differences"]] == ["2025", "grass / 2025", "wheat / 2025"]
    assert [bool(row["total"]) for row in result["rows"]] == [True, True] + [False] * 5
    change, verifier = result["differences"][0], verified(lab, job, result)
    assert abs(change["workings"]["correction"]) > 0.01
    assert change["fixed_depth"]["value"] > change["difference"] + 1
    for figure, *names in ((result["rows"][0], "2020", None), (change, "2025", "2020")):
        tonnes = verifier.area() * np.array(verifier.figure(names[0], "equivalent mass", names[1]))
        assert tuple(tonnes) == bounded(figure["total"]["tonnes"])
        assert tuple(tonnes * 44 / 12) == bounded(figure["total"]["tonnes_co2"])
        assert figure["relative_uncertainty"] == pytest.approx((tonnes[2] - tonnes[0]) / abs(tonnes[0]))

    report = lab.get(f"/v1/surveys/{job}/report").text
    order = ["In 2020, the mean stock", "In 2025", "the change is", "Filters", "Assumptions", "Totals"]
    places = [report.index(text) for text in order]
    assert places == sorted(places)
    assert all(text in report for text in ("t of CO₂", "compliance with no standard", "To detect 1.00 t/ha"))
    # The points are 0.001 degrees of latitude apart, which is 111 m.
    heights = sorted({float(y) for y in re.findall(r"M[\d.]+ ([\d.]+)h0", report)})
    pixels, metres = re.search(r'v5h([\d.]+)v-5"/>\s*<text[^>]*>(\d+) m<', report).groups()
    assert (heights[1] - heights[0]) * int(metres) / float(pixels) == pytest.approx(111, abs=1)

    verified(lab, *run(lab, by="stratum", where={"year": "2020", "depth": {"max": 30}}))
    assert "keeps only part of a stratum" in refused(lab.submit("survey", where={"crop": "wheat"}))
    ok(lab.submit("survey", where={"stratum": "slope"}))


def test_a_stratified_draw_is_followed_until_a_drawn_sample_is_excluded(lab):
    spectra, carbon, columns = carbon_project(analysed=[0])
    ok(lab.upload(table(spectra, **columns)))
    drawn = draw(lab, 36, seed=3, strata=["stratum", "year"])
    recorded = ok(lab.get("/v1/datasets/soils/draws/1"))
    shuffled, counts = np.random.default_rng(3).permutation(recorded["among"]), []
    for ids in recorded["strata"].values():
        chosen = [name for name in drawn["sample_ids"] if name in ids]
        assert chosen == [name for name in shuffled if name in ids][: len(chosen)]
        counts.append(len(chosen))
    assert counts == [12, 12, 6, 6]
    assert ok(lab.get("/v1/datasets/soils/draws"))["items"][0]["sample_ids"] == drawn["sample_ids"]

    analyse(lab, carbon, drawn["sample_ids"])
    job, result = run(lab, by="year", stock=STOCK)
    assert {figure["basis"] for figure in (*result["rows"], *result["differences"])} == {"design"}
    verified(lab, job, result)
    job, result = run(lab, where={"year": "2025"})
    assert (result["basis"], result["where"], result["filtered_out"]) == ("design", {"year": "2025"}, 72)
    assert "Only samples with year 2025. That leaves out 72." in lab.get(f"/v1/surveys/{job}/report").text

    lost = drawn["sample_ids"][0]
    ok(lab.post("/v1/datasets/soils/exclusions", json={"sample_ids": [lost], "reason": "Too high"}))
    result = run(lab)[1]
    assert (result["basis"], result["draws"]) == ("model", [])
    assert f"{lost} were excluded" in result["notes"][0]
    body = {"property": "soc", "count": 3, "random": True, "strata": "stratum"}
    assert "4 or more" in refused(lab.post("/v1/datasets/soils/suggestions", json=body))


def test_an_area_holds_though_its_only_row_is_left_out(lab):
    spectra, _, columns = carbon_project(analysed=range(0, 144, 4))
    columns["Stratum"] = [1 if name == "Valley" else 2 for name in columns["Stratum"]]
    columns["Area (ha)"] = [{0: 150, 24: 50}.get(row) for row in range(144)]
    ok(lab.upload(table(spectra, **columns)))
    ok(lab.post("/v1/datasets/soils/exclusions", json={"sample_ids": spectra.ids[:3], "reason": "Lost"}))
    result = run(lab, where={"year": "2025", "stratum": ["1", "2"]}, stock=STOCK, recipe=[])[1]
    assert [(row["stratum"], row["area_ha"]) for row in result["strata"]] == [("1", 150), ("2", 50)]
