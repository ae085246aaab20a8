"""What result files hold."""

import csv
import io

import pytest
from python_calamine import CalamineWorkbook

from loamlight.api import result_files
from loamlight.spectra import Spectra
from tests.lab import files, ok, refused
from tests.soils import made_up_soils, table

NEW, _ = made_up_soils(3, seed=1, prefix="N")


def train(lab):
    lab.stock(30, 30)
    lab.run()


@pytest.fixture
def preparation():
    return train


def predicted(lab, columns, **fields):
    return ok(lab.post("/v1/models/soc/predictions", files=files(day_csv=table(NEW, **columns)), data=fields))


def exported(lab, form, **query):
    content = lab.get("/v1/predictions", params={"format": form, **query}).raise_for_status().content
    if form == "xlsx":
        header, *rows = (
            CalamineWorkbook.from_filelike(io.BytesIO(content))
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()
        )
    else:
        header, *rows = csv.reader(content.decode("utf-8-sig").splitlines())
    assert len({name.lower() for name in header}) == len(header)
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_metadata_never_takes_the_place_of_a_result_column(lab):
    columns = {"lab_no": ["L1", "L2", "L3"], "status": ["late"] * 3, "status (metadata)": ["paid"] * 3}
    batch = predicted(lab, columns | {"SOC status": ["asked"] * 3}, id_column="lab_no")
    for form in ("wide", "long", "xlsx"):
        rows = exported(lab, form, run_id=batch["run_id"])
        assert [row["sample_id"] for row in rows] == ["L1", "L2", "L3"]
        assert [row["sample_id (metadata)"] for row in rows] == list(NEW.ids)
        assert rows[0]["SOC status" if form == "wide" else "status"] == batch["predictions"][0]["status"]
        assert {"late", "paid", "asked"} < set(rows[0].values())


def test_every_metadata_cell_is_exported(lab, monkeypatch):
    names = ["Straße", "EC (µS/cm)", "ΟΔΟΣ", *(f"remark {number}" for number in range(250))]
    batch = predicted(lab, {name: [f"{name} of {sample}" for sample in NEW.ids] for name in names})
    predicted(lab, {"strasse": ["another"] * 3})
    metadata = batch["predictions"][0]["metadata"]
    assert len(metadata) == len(names)
    for form in ("long", "xlsx"):
        first, *_, last = exported(lab, form)
        assert metadata.items() < first.items()
        assert (first["strasse"], last["strasse"], last["straße"]) == ("", "another", "")
    monkeypatch.setattr(result_files, "MOST_CELLS", 1000)
    assert "narrow the search" in refused(lab.get("/v1/predictions?format=long"), 413)


def test_senaite_gets_no_control_soil_and_a_redone_sample_is_listed(lab):
    ok(lab.post("/v1/controls", json={"sample_id": "QC1"}))

    def sent(values):
        run_id = lab.predict(Spectra.of(NEW.wavelengths, values, ["A", "B", "C", "QC1_1"]))["run_id"]
        reply = lab.get("/v1/predictions", params={"run_id": run_id, "format": "senaite"})
        reasons = {row["sample_id"]: row["reason"] for row in exported(lab, "senaite_omitted", run_id=run_id)}
        assert reply.headers["Loamlight-Omitted"] == str(len(reasons))
        return dict(line.split(",")[:2] for line in reply.text.splitlines()[1:-1]), reasons

    a, b, c, soil = made_up_soils(30)[0].values[:4]
    first, reasons = sent([a, b, c, soil])
    assert (list(first), reasons) == (["A", "B", "C"], {})
    second, reasons = sent([a, c, 0 * c + 0.99, soil])
    assert (second, list(reasons)) == ({"A": first["A"], "B": first["C"]}, ["B", "C"])
    assert f"keeps the SOC of {first['B']} that it was sent first, so change it to {first['C']}" in reasons["B"]
    assert all(text in reasons["C"] for text in ("rejected", "retract"))
    assert exported(lab, "senaite_units") == [{"keyword": "SOC", "property": "soc", "unit": "%", "model": "soc"}]


def test_downloads_are_audited_and_found_by_date(lab):
    before = ok(lab.get("/v1/audit"))["items"][0]["created_at"]
    key = lab.bearer("analyst")
    for path in ("datasets/soils/export", "models/soc/versions/1/file", "predictions?format=csv", "predictions"):
        lab.get(f"/v1/{path}", headers=key).raise_for_status()
    *exports, created, _ = ok(lab.get("/v1/audit", params={"since": before}))["items"]
    assert [(entry["actor"], entry["action"], entry["subject"]) for entry in reversed(exports)] == [
        ("analyst", "export", subject) for subject in ("dataset:soils", "model:soc", "predictions")
    ]
    assert ok(lab.get("/v1/audit", params={"until": exports[-1]["created_at"]}))["items"][0] == created
