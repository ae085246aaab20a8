import re
import threading

import pytest
from sqlalchemy import event, func, select

from loamlight.errors import ConflictError, InputError
from loamlight.store.backup import back_up, restore
from loamlight.store.tables import Draw
from tests.conftest import lab_on, migrated_store
from tests.databases import new_database
from tests.lab import ok

pytestmark = pytest.mark.slow


PAGES = ("datasets/soils", "datasets/soils/samples/S000", "models/soc/versions/1", "jobs", "predictions", "keys")


@pytest.mark.parametrize("source_kind", ["sqlite", "the same"])
def test_a_backup_restores_data_models_and_history(app, store, database_kind, source_kind, tmp_path):
    archive = tmp_path / "backup.zip"
    with (
        new_database("sqlite" if source_kind == "sqlite" else database_kind) as url,
        migrated_store(tmp_path / "source", url) as source,
        lab_on(app, source) as lab,
    ):
        spectra, _ = lab.stock()
        ok(lab.upload(b"sample_id,soc\nS000,3\n", route="references", existing="replace"))
        lab.run()
        predictions = lab.predict(spectra[50:])["predictions"]
        pages = [ok(lab.get(f"/v1/{page}")) for page in PAGES]
        original, trail = lab.get("/v1/datasets/soils/files/1").content, ok(lab.get("/v1/audit"))["items"]
        assert back_up(source, archive) == []

    with store.write("system") as db:
        restore(db, archive)
    with lab_on(app, store) as lab:
        assert [ok(lab.get(f"/v1/{page}")) for page in PAGES] == pages
        assert ok(lab.get("/v1/audit"))["items"][1:] == trail
        assert lab.get("/v1/datasets/soils/files/1").content == original
        assert lab.predict(spectra[50:])["predictions"] == predictions
        lab.stock(dataset="more")  # new rows must not collide with restored ids
    with pytest.raises(ConflictError), store.write("system") as db:
        restore(db, archive)


def test_a_backup_holds_nothing_of_uploads_that_land_while_it_is_copied(app, lab, tmp_path):
    lab.stock(20, 20, "before")
    copier, landed = threading.get_ident(), []

    def upload_between_tables(_connection, _cursor, statement, *_):
        if threading.get_ident() == copier and re.search(r"FROM (samples|scans|reference_values)$", statement):
            landed.append(lab.stock(20, 20, f"during {len(landed)}"))

    event.listen(lab.store.engine, "before_cursor_execute", upload_between_tables)
    back_up(lab.store, tmp_path / "backup.zip")
    assert len(landed) == 3
    with migrated_store(tmp_path / "restored", None) as restored:
        with restored.write("system") as db:
            restore(db, tmp_path / "backup.zip")
        with lab_on(app, restored) as copy:
            (item,) = ok(copy.get("/v1/datasets"))["items"]
            assert (item["name"], item["scans"], item["properties"][0]["labeled"]) == ("before", 20, 20)
            assert ok(copy.get("/v1/audit?action=dataset.upload"))["total"] == 1


def test_a_draw_after_a_restore_never_takes_the_id_of_a_lost_one(app, store, tmp_path):
    def draw(lab):
        ok(lab.post("/v1/datasets/soils/suggestions", json={"property": "soc", "count": 3, "random": True}))
        with lab.store.read() as db:
            return db.scalar(select(func.max(Draw.id)))

    with migrated_store(tmp_path / "source", None) as source, lab_on(app, source) as lab:
        lab.stock()
        back_up(source, tmp_path / "backup.zip")
        lost = [draw(lab), draw(lab)]
    with store.write("system") as db:
        restore(db, tmp_path / "backup.zip")
    with lab_on(app, store) as lab:
        new = draw(lab)
        assert new > max(lost)
        ok(lab.get(f"/v1/datasets/soils/draws/{new}"))


def test_results_tell_apart_two_calibrations_that_a_restore_gave_one_number(app, store, tmp_path):
    def trained_and_used(lab, spectra, components):
        lab.run(parameters={"components": components})
        batch, sha256 = lab.predict(spectra[:1], version=1), ok(lab.get("/v1/models/soc/versions/1"))["sha256"]
        (found,) = ok(lab.get("/v1/predictions"))["items"]
        assert found["model_sha256"] == ok(lab.get(f"/v1/predictions/{batch['id']}"))["model_sha256"] == sha256
        assert sha256 in lab.get("/v1/models/soc/report").text
        return batch

    with migrated_store(tmp_path / "source", None) as source, lab_on(app, source) as lab:
        spectra, _ = lab.stock(20, 20)
        back_up(source, tmp_path / "backup.zip")
        lost = trained_and_used(lab, spectra, 2)
    with store.write("system") as db:
        restore(db, tmp_path / "backup.zip")
    with lab_on(app, store) as lab:
        new = trained_and_used(lab, spectra, 3)
    assert new["version"] == lost["version"]
    assert new["model_sha256"] != lost["model_sha256"]


def test_a_cut_backup_is_refused(store, tmp_path):
    archive = tmp_path / "backup.zip"
    back_up(store, archive)
    archive.write_bytes(archive.read_bytes()[:-50])
    with pytest.raises(InputError, match="not a whole"), store.write("system") as db:
        restore(db, archive)
