import io
import zipfile

import numpy as np
import pytest

from loamlight.api import payloads
from loamlight.readers import limits
from loamlight.spectra import Spectra
from tests.files import asd_file
from tests.lab import files, ok, refused
from tests.soils import ASD, as_json, made_up_soils, table

SPECTRA, CARBON = made_up_soils(6)
SCANS = made_up_soils(4, wavelengths=ASD)[0].values


def ids(lab, **query):
    return [item["sample_id"] for item in ok(lab.get("/v1/datasets/soils/samples", params=query))["items"]]


def sample(lab, name):
    return ok(lab.get(f"/v1/datasets/soils/samples/{name}"))


def send_values(lab, values, unit=None, method=None, **fields):
    rows = [
        {"sample_id": name, "property": "SOC", "value": value, "unit": unit, "method": method} for name, value in values
    ]
    return lab.post("/v1/datasets/soils/references", json={"references": rows, **fields})


def test_an_empty_cell_leaves_a_sample_unlabeled(lab):
    report = ok(lab.upload(table(SPECTRA, soc=CARBON[:2])))
    assert (report["samples_added"], report["scans_added"], report["matched"]) == (6, 6, 2)
    assert (report["read"][0]["quantity"], report["read"][0]["range"]) == ("reflectance", "350-2500 nm")
    assert ids(lab, property="SOC", labeled=True) == ["S000", "S001"]
    assert ids(lab, property="soc", labeled=False) == ["S002", "S003", "S004", "S005"]
    assert ids(lab, limit=2, offset=3) == ["S003", "S004"]


def test_the_same_scan_counts_once_in_any_form(lab):
    ok(lab.upload(table(SPECTRA, soc=CARBON)))
    again = ok(lab.upload(table(SPECTRA, soc=CARBON)))
    as_a_body = ok(lab.post("/v1/datasets/soils/spectra", json=as_json(SPECTRA)))
    assert [(report["scans_added"], report["scans_repeated"]) for report in (again, as_a_body)] == [(0, 6), (0, 6)]
    assert again["values"] == {"added": 0, "replaced": 0, "unchanged": 6, "kept": 0}
    assert ok(lab.get("/v1/datasets/soils/files"))["total"] == 1


def test_a_renamed_sample_is_not_brought_back_by_its_file(lab):
    ok(lab.upload(table(SPECTRA, soc=CARBON)))
    ok(lab.patch("/v1/datasets/soils/samples/S000", json={"sample_id": "plot/1"}))
    ok(lab.upload(table(SPECTRA, soc=CARBON)))
    assert ids(lab)[0] == "plot/1"
    assert (len(ids(lab)), ids(lab, waiting=True)) == (6, [])
    assert sample(lab, "plot/1")["references"] == {"soc": CARBON[0]}


def test_replicates_are_grouped_and_the_odd_scan_is_named(lab):
    scans = [SCANS[0], SCANS[0] * 1.01, np.full(len(ASD), 0.98)]
    sent = [("files", (f"plotA0000{number}.asd", asd_file(scan))) for number, scan in enumerate(scans)]
    (replicates,) = ok(lab.upload(sent, replicates="prefix"))["replicates"]
    assert (replicates["sample_id"], replicates["scans"], replicates["disagreeing"]) == ("plotA", 3, ["plotA00002"])

    odd = sample(lab, "plotA")["scans"][2]
    assert lab.get(f"/v1/datasets/soils/files/{odd['file_id']}").content == sent[2][1][1]
    ok(lab.delete(f"/v1/datasets/soils/scans/{odd['id']}"))
    assert sample(lab, "plotA")["replicates"]["disagreeing"] == []
    refused(lab.get(f"/v1/datasets/soils/files/{odd['file_id']}"), 404)


def test_every_problem_is_reported_and_nothing_is_stored(lab):
    sent = files(
        good_asd=asd_file(SCANS[0]),
        cut_asd=asd_file(SCANS[1])[:9000],
        raw_asd=asd_file(SCANS[2], white_reference=False),
    )
    detail = refused(lab.upload(sent))
    assert all(words in detail for words in ("cut.asd", "raw.asd", "white reference"))
    assert ids(lab) == []


def test_a_short_scan_and_a_changed_value_are_refused_together(lab):
    ok(lab.upload(table(SPECTRA, soc=CARBON)))
    detail = refused(lab.upload(files(short_asd=asd_file(SCANS[0][:700]), sheet_csv=b"sample_id,soc\nS000,99\n")))
    assert all(words in detail for words in ("short.asd", "350-1049 nm", "350-2500 nm", "existing=replace"))
    assert len(ids(lab)) == 6


def test_scans_on_another_grid_are_resampled_with_a_note(lab):
    ok(lab.upload(table(SPECTRA)))
    shifted = made_up_soils(1, wavelengths=np.arange(349.0, 2505, 4), prefix="T")[0]
    assert "resampled" in " ".join(ok(lab.upload(table(shifted)))["notes"])
    assert sample(lab, "T000")["wavelengths"] == SPECTRA.wavelengths.tolist()


def test_more_files_than_the_framework_allows_by_default(lab):
    sent = [("files", (f"s{row}.asd", asd_file(SCANS[0][:30] + row / 1e5))) for row in range(1100)]
    assert ok(lab.upload(sent))["samples_added"] == 1100


def test_a_zip_of_scans_with_their_lab_sheet(lab):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as folder:
        folder.writestr("day/A.asd", asd_file(SCANS[0]))
        folder.writestr("day/results.csv", "Sample;SOC (g/kg);Site\nA;12,5;North\n")
    ok(lab.upload(files(day_zip=archive.getvalue())))
    assert (sample(lab, "A")["references"], sample(lab, "A")["metadata"]) == ({"soc": 12.5}, {"site": "North"})


def test_a_dry_run_reports_and_stores_nothing(lab):
    rehearsed = ok(lab.upload(table(SPECTRA, soc=CARBON), dry_run="true"))
    assert ids(lab) == []
    assert rehearsed == ok(lab.upload(table(SPECTRA, soc=CARBON))) | {"stored": False, "tables": rehearsed["tables"]}


def test_values_wait_for_their_scans(lab):
    ok(lab.post("/v1/datasets", json={"name": "soils"}))
    assert ok(send_values(lab, [("S001", 2.0)]))["unmatched"] == [
        {"sample_id": "S001", "near_matches": [], "ambiguous": False, "predicted": False}
    ]
    assert (ids(lab), ids(lab, waiting=True)) == ([], ["S001"])
    ok(lab.upload(table(SPECTRA)))
    assert ids(lab, property="soc", labeled=True) == ["S001"]


def test_near_matches_are_listed_and_joined_only_when_asked_and_plain(lab):
    ok(lab.upload(table(Spectra.of(SPECTRA.wavelengths, SPECTRA.values[:4], ["Plot 007", "b1", "B01", "1-12"]))))
    values = [("plot7", 1.0), ("B1", 2.0), ("11-2", 3.0)]
    unmatched = {item["sample_id"]: item["near_matches"] for item in ok(send_values(lab, values))["unmatched"]}
    assert unmatched == {"plot7": ["Plot 007"], "B1": ["b1", "B01"], "11-2": []}
    assert ids(lab, property="soc", labeled=True) == []

    assert ok(send_values(lab, values, join_near_matches=True))["joined"] == {"plot7": "Plot 007"}
    assert (ids(lab, property="soc", labeled=True), ids(lab, waiting=True)) == (["Plot 007"], ["B1", "11-2"])


def test_a_value_is_replaced_only_when_asked_and_stays_in_the_history(lab):
    ok(lab.upload(table(SPECTRA, soc=[1.0])))
    assert "existing=replace" in refused(send_values(lab, [("S000", 2.0)]))
    ok(send_values(lab, [("S000", 2.0)], existing="replace"))
    history = sample(lab, "S000")["history"]
    assert [(entry["value"], entry["replaced_at"] is None) for entry in history] == [(1.0, False), (2.0, True)]

    ok(lab.delete("/v1/datasets/soils/references", params={"sample_id": "S000", "property": "soc"}))
    assert (sample(lab, "S000")["references"], len(sample(lab, "S000")["history"])) == ({}, 2)


def test_duplicate_analyses_are_averaged_and_give_the_laboratory_error(lab):
    ok(lab.upload(table(SPECTRA)))
    ok(send_values(lab, [("S000", 1.0), ("S000", 1.2), ("S001", 3.0)]))
    for _ in range(2):
        ok(send_values(lab, [("S001", 3.4)], existing="duplicate"))
    assert sample(lab, "S001")["references"]["soc"] == pytest.approx(3.2)
    (soc,) = ok(lab.get("/v1/datasets/soils"))["properties"]
    assert soc["laboratory_error"] == pytest.approx(np.sqrt((0.2**2 + 0.4**2) / 4))


def test_a_sheet_sent_again_with_a_second_analysis_adds_only_that(lab):
    ok(lab.upload(table(SPECTRA)))
    ok(send_values(lab, [("S000", 10.0)]))
    ok(send_values(lab, [("S000", 10.0), ("S000", 16.0)], existing="duplicate"))
    assert sample(lab, "S000")["references"]["soc"] == 13


REPLICATES = Spectra.of(SPECTRA.wavelengths, SPECTRA.values[:2], ["a_1", "a_2"])


def test_scans_stored_apart_are_not_grouped_by_halves(lab):
    ok(lab.upload(table(REPLICATES)))
    assert "a is a_1 and a_2" in refused(lab.upload(table(REPLICATES, soc=[1, 1]), replicates="prefix"))
    assert "a is a_1 and a_2" in ok(lab.upload(table(REPLICATES), replicates="prefix"))["notes"][-1]
    assert ids(lab) == ["a_1", "a_2"]


def test_values_sent_under_the_scans_own_names_reach_their_sample_once(lab):
    ok(lab.upload(table(REPLICATES), replicates="prefix"))
    assert ok(lab.upload(table(REPLICATES, soc=[2, 2])))["values"]["added"] == 1
    assert ok(lab.get("/v1/datasets/soils"))["properties"][0]["duplicated"] == 0
    assert sample(lab, "a")["references"] == {"soc": 2}


def test_a_new_scan_under_a_known_id_is_pointed_out(lab):
    ok(lab.upload(table(SPECTRA)))
    assert "replicates: S000" in ok(lab.upload(table(made_up_soils(1, seed=1)[0])))["notes"][-1]


def test_an_id_that_would_address_the_data_set_is_refused(lab):
    assert "lead elsewhere" in refused(lab.upload(table(Spectra.of(SPECTRA.wavelengths, SPECTRA.values[0], [".."]))))


def test_a_misread_property_can_be_removed(lab):
    ok(lab.upload(table(SPECTRA, soc=CARBON)))
    ok(lab.upload(b"id,sco\nS000,1\nlater,2\n", route="references"))
    ok(lab.delete("/v1/datasets/soils/properties?property=SCO"))
    assert [item["name"] for item in ok(lab.get("/v1/datasets/soils"))["properties"]] == ["soc"]
    assert (sample(lab, "S000")["references"], ids(lab, waiting=True)) == ({"soc": CARBON[0]}, [])


def test_values_on_another_scale_must_state_their_unit(lab):
    ok(lab.upload(table(SPECTRA, **{"SOC (%)": CARBON})))
    tenfold = [(f"T{row}", 10 * value) for row, value in enumerate(CARBON)]
    assert "soc (%)" in refused(send_values(lab, tenfold))
    assert "T9 (-1.2) cannot be right" in ok(send_values(lab, [*tenfold, ("T9", -1.2)], "%"))["notes"][-1]


def test_an_option_in_the_query_is_refused_not_ignored(lab):
    ok(lab.upload(table(SPECTRA[:1])))
    assert "dry_run" in refused(lab.post("/v1/datasets/soils/spectra?dry_run=true", json=as_json(SPECTRA)))
    assert ids(lab) == ["S000"]


def test_units_and_methods_are_never_mixed(lab):
    ok(lab.upload(table(SPECTRA)))
    ok(send_values(lab, [("S000", 11.0)], "g/kg", "Walkley-Black"))
    ok(send_values(lab, [("S001", 12.0)], "g kg-1", "walkley black"))
    assert "g/kg, not %" in refused(send_values(lab, [("S002", 1.2)], "%"))
    assert "dry combustion" in refused(send_values(lab, [("S002", 12.0)], method="dry combustion"))


def test_renaming_joins_waiting_values_and_merges_scans_only_when_asked(lab):
    ok(lab.upload(table(SPECTRA)))
    ok(send_values(lab, [("right", 5.0)]))
    assert ok(lab.patch("/v1/datasets/soils/samples/S000", json={"sample_id": "right"}))["references"] == {"soc": 5.0}
    assert "merge" in refused(lab.patch("/v1/datasets/soils/samples/S001", json={"sample_id": "right"}), 409)
    assert (
        ok(lab.patch("/v1/datasets/soils/samples/S001", json={"sample_id": "right", "merge": True}))["scan_count"] == 2
    )

    ok(lab.patch(f"/v1/datasets/soils/scans/{sample(lab, 'S002')['scans'][0]['id']}", json={"sample_id": "other"}))
    ok(lab.delete("/v1/datasets/soils/samples/S003"))
    assert sorted(ids(lab)) == ["S004", "S005", "other", "right"]


def test_an_export_uploads_again_unchanged_and_holds_no_formula(lab):
    ok(lab.upload(files(**{"=1+1_asd": asd_file(SCANS[0]), "007_asd": asd_file(SCANS[1])})))
    sheet = b"sample_id,SOC (g/kg),depth,note\n007,1.5,20,@home\n007,1.7,20,@home\nlater,-2,5,\n"
    ok(lab.upload(sheet, route="references"))
    ok(lab.post("/v1/datasets/soils/exclusions", json={"sample_ids": ["007"], "reason": "wet"}))
    exported = lab.get("/v1/datasets/soils/export").content
    assert not any(cell.startswith((b"=", b"@")) for line in exported.splitlines() for cell in line.split(b","))
    ok(lab.upload(exported, "copy"))
    assert sorted(lab.get("/v1/datasets/copy/export").content.splitlines()) == sorted(exported.splitlines())
    assert ok(lab.get("/v1/datasets/copy/samples/007"))["metadata"] == {"depth": "20", "note": "@home"}
    assert ok(lab.get("/v1/datasets/copy"))["excluded"] == 1
    assert ok(lab.upload(exported))["scans_added"] == 0


def test_a_misspelt_field_is_refused(lab):
    assert "quantiy" in refused(lab.upload(table(SPECTRA), quantiy="percent"))
    (spectrum,) = as_json(SPECTRA[:1])["spectra"]
    assert "quantity" in refused(lab.post("/v1/spectra/preview", json={"spectra": [spectrum | {"quantity": "x"}]}))


@pytest.mark.parametrize("declared", [True, False])
def test_a_body_past_the_limit_is_refused(lab, monkeypatch, declared):
    monkeypatch.setattr(limits, "BODY_BYTES", 1000)
    monkeypatch.setattr(payloads, "OTHER_BODY_BYTES", 1000)
    assert "at most" in refused(lab.upload(table(SPECTRA)), 413)
    body = b'{"name": "' + b"x" * 2000 + b'"}'
    sent = lab.post(
        "/v1/datasets", content=body if declared else iter([body]), headers={"Content-Type": "application/json"}
    )
    assert "at most" in refused(sent, 413)


def test_a_preview_applies_a_recipe_and_stores_nothing(lab):
    recipe = '[{"step": "trim", "start": 400, "end": 500}, {"step": "absorbance"}]'
    (shown,) = ok(lab.post("/v1/spectra/preview", files=files(a_asd=asd_file(SCANS[0])), data={"recipe": recipe}))[
        "spectra"
    ]
    assert (shown["sample_id"], shown["wavelengths"], shown["splices"]) == ("a", list(range(400, 501)), [1000, 1800])
    np.testing.assert_allclose(shown["values"], -np.log10(SCANS[0][50:151]))
    assert "soil_carbon" in refused(lab.post("/v1/spectra/preview", json={**as_json(SPECTRA), "recipe": "soil"}))


def test_a_previews_spectra_can_be_sent_again(lab):
    spectra = ok(lab.post("/v1/spectra/preview", files=files(a_asd=asd_file(SCANS[0]))))["spectra"]
    assert ok(lab.post("/v1/spectra/preview", json={"spectra": spectra}))["spectra"] == spectra


def test_a_recipe_that_swells_many_spectra_is_refused(lab):
    narrow = Spectra.of([400, 1400, 2400], np.full((8000, 3), 0.3))
    recipe = '[{"step": "resample", "spacing": 0.101}, {"step": "trim", "end": 401}]'
    sent = {"files": files(a_csv=table(narrow)), "data": {"recipe": recipe}}
    assert "wider spacing" in refused(lab.post("/v1/spectra/preview", **sent), 413)
