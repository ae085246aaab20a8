"""Mappings are shown, confirmed, remembered, used and deleted."""

import json

import numpy as np
import pytest

from tests.files import csv_file, jcamp_file, soil_like, xlsx_file
from tests.lab import files, ok, refused
from tests.soils import made_up_soils, table

NM = np.arange(740, 1071, 10)
COLUMNS = {"Bag": "id", "C": {"role": "property", "name": "SOC", "unit": "%"}, "Mass": "metadata"}


def sheet(bag):
    return csv_file([["Bag", "C", "Mass"], [bag, 1.5, 20.5]])


def scans(name, nm, values):
    return csv_file([["id", *nm], [name, *values]])


def remembered(lab):
    return ok(lab.get("/v1/mappings"))["items"]


def test_a_confirmed_mapping_is_used_until_it_is_deleted(lab):
    assert "`columns`" in refused(lab.upload(sheet(11), route="references"))
    preview = ok(lab.post("/v1/mappings/preview", files=files(a_csv=sheet(11))))
    assert preview["tables"][0]["rows"] == [["11", "1.5", "20.5"]]
    assert "no column holds sample ids" in preview["problems"][0]

    rehearsed = ok(lab.upload(sheet(11), route="references", columns=json.dumps(COLUMNS), dry_run=True))
    assert (rehearsed["tables"][0]["sample_ids"], remembered(lab)) == (["11"], [])
    first = ok(lab.upload(sheet(11), route="references", columns=json.dumps(COLUMNS)))
    (mapping,) = remembered(lab)
    assert (first["mappings_used"], mapping["headers"]) == ([], ["Bag", "C", "Mass"])

    second = ok(lab.upload(sheet(12).upper().replace(b",", b";"), dataset="other", route="references"))
    assert (second["mappings_used"], second["properties"]) == ([mapping["id"]], ["soc"])
    assert any("remembered" in note for note in second["notes"])
    assert ok(lab.get("/v1/datasets/other/samples/12"))["metadata"] == {"mass": "20.5"}

    ok(lab.delete(f"/v1/mappings/{mapping['id']}"))
    refused(lab.upload(sheet(13), route="references"))
    refused(lab.delete(f"/v1/mappings/{mapping['id']}"), 404)


def test_a_confirmed_horizon_table_makes_later_ids_in_the_same_way(lab):
    ok(lab.upload(b"id,depth,soc\nA,0-10,2\nA,10-30,1\n", route="references", columns="{}"))
    assert ok(lab.upload(b"id,depth,soc\nB,0-10,2\n", route="references"))["unmatched"][0]["sample_id"] == "B 0-10"


def test_a_row_of_units_outranks_a_remembered_unit(lab):
    ok(lab.upload(b"id,soc\n,%\nA,2\n", route="references", columns='{"soc": {"role": "property", "unit": "%"}}'))
    assert ok(lab.upload(b"id,soc\n,g/kg\nA,20\n", "other", "references"))["ranges"][0]["unit"] == "g/kg"


def test_the_header_row_and_sheet_are_remembered(lab):
    def book(title_rows, value):
        rows = [*[["Sample", "May", "batch", "two"]] * title_rows, ["bag", "C"], ["A", value]]
        return xlsx_file({"Raw": [["id", "C"], ["A", 9]], "Checked": rows})

    ok(lab.upload(book(1, 1.5), route="references", sheet="Checked", header_row=2))
    assert ok(lab.upload(book(3, 2.5), "other", "references"))["ranges"][0]["most"] == 2.5


def test_a_remembered_quantity_never_overrules_the_values(lab):
    assert "`quantity`" in refused(lab.upload(scans("A", NM, -np.log10(soil_like(NM)))))
    full = np.arange(400, 2501, 20)
    for dataset, nm in (("short", NM), ("full", full)):
        ok(lab.upload(scans("A", nm, -np.log10(soil_like(nm))), dataset, quantity="absorbance"))
        again = ok(lab.upload(scans("B", nm, -np.log10(soil_like(nm, 0.3))), dataset))
        assert again["read"][0]["quantity"] == "absorbance"
    assert ok(lab.upload(scans("C", full, soil_like(full, 0.2)), "full"))["read"][0]["quantity"] == "reflectance"


@pytest.mark.parametrize("first", ["absorbance", "reflectance"])
def test_a_remembered_quantity_is_not_given_to_spectra_of_the_other(lab, first):
    def sent(name, quantity, level):
        return scans(name, NM, -np.log10(soil_like(NM, level)) if quantity == "absorbance" else soil_like(NM, level))

    other = "reflectance" if first == "absorbance" else "absorbance"
    ok(lab.upload(sent("A", first, 0.4), quantity=first))
    assert ok(lab.upload(sent("B", first, 0.3)))["read"][0]["quantity"] == first
    assert "`quantity`" in refused(lab.upload(sent("C", other, 0.2)))


def test_a_predictor_changes_no_mapping(lab):
    sent = {
        "files": files(a_csv=sheet(11)),
        "data": {"columns": json.dumps(COLUMNS)},
        "headers": lab.bearer("predictor"),
    }
    assert ok(lab.post("/v1/mappings/preview", **sent))["problems"] == []
    refused(lab.post("/v1/mappings", **sent), 403)
    assert remembered(lab) == []


def test_the_id_column_is_remembered_when_asked(lab):
    ok(lab.post("/v1/mappings", files=files(a_csv=b"id,bag,soc\nA,7,1\n"), data={"id_column": "bag"}))
    assert ok(lab.upload(b"id,bag,soc\nB,8,1\n", route="references"))["unmatched"][0]["sample_id"] == "8"


def dated(*rows):
    full = np.arange(400, 2501, 20)
    return csv_file(
        [
            ["id", "date", *full],
            *([name, f"2024-05-0{day}", *soil_like(full, 0.1 * day + 0.01 * len(name))] for name, day in rows),
        ]
    )


def names(lab, dataset):
    return {sample["sample_id"] for sample in ok(lab.get(f"/v1/datasets/{dataset}/samples"))["items"]}


def test_a_control_soil_keeps_its_id_on_every_date(lab):
    ok(lab.post("/v1/controls", json={"sample_id": "QC1"}))
    ok(lab.upload(dated(("QC1", 1), ("A", 1), ("QC1", 2), ("B", 2)), "days"))
    ok(lab.upload(dated(("QC1", 3)), "days"))
    assert names(lab, "days") == {"QC1", "A", "B"}
    ok(lab.upload(dated(("QC1", 1), ("A", 1), ("A", 2)), "campaigns"))
    assert names(lab, "campaigns") == {"QC1", "A 2024-05-01", "A 2024-05-02"}


def test_a_later_upload_from_another_date_is_no_replicate(lab):
    ok(lab.upload(dated(("A", 1))))
    assert "'A' differs in 'date'" in refused(lab.upload(dated(("A", 2))))
    ok(lab.upload(dated(("A", 2)), columns='{"id": "id_part", "date": "id_part"}'))
    assert names(lab, "soils") == {"A", "A 2024-05-02"}


def test_a_prediction_weighs_the_model_s_spectra_and_uses_mappings(lab):
    spectra, carbon = made_up_soils(30, wavelengths=NM.astype(float))
    ok(lab.upload(table(spectra, soc=carbon), quantity="reflectance"))
    lab.run()
    ok(lab.delete(f"/v1/mappings/{remembered(lab)[0]['id']}"))
    reflectance, route = spectra.values[0], "/v1/models/soc/predictions"
    (expected,) = ok(lab.post(route, files=files(a_csv=scans("A", NM, reflectance))))["predictions"]
    sent = files(a_csv=scans("A", NM, -np.log10(reflectance)))
    assert "look like absorbance" in refused(lab.post(route, files=sent))
    as_json = {"sample_id": "A", "wavelengths": NM.tolist(), "values": (-np.log10(reflectance)).tolist()}
    assert "look like absorbance" in refused(lab.post(route, json={"spectra": [as_json]}))

    ok(lab.post(route, files=sent, data={"quantity": "absorbance"}))
    assert remembered(lab) == []
    ok(lab.post("/v1/mappings", files=sent, data={"quantity": "absorbance"}))
    assert np.isclose(ok(lab.post(route, files=sent))["predictions"][0]["value"], expected["value"])


def test_coarse_scans_cannot_swell_on_a_fine_grid(lab):
    fine = {"FIRSTX": 400, "LASTX": 2500, "NPOINTS": 20_000, "YFACTOR": 0.001, "XUNITS": "NANOMETERS"}
    ok(lab.upload(jcamp_file("400 E00T0000", **fine)))
    nm = np.arange(400, 2501, 20)
    rows = [["id", *nm], *([row, *[20 + row % 50] * len(nm)] for row in range(400))]
    assert "band values" in refused(lab.upload(csv_file(rows)), 413)
