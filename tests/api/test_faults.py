import errno
import os
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager

import pytest
from sqlalchemy import event, text

from loamlight.calibration import file
from loamlight.errors import DiskFullError
from loamlight.store.database import Store
from tests.databases import database_down
from tests.lab import files, ok, refused
from tests.soils import as_json, made_up_soils, table

pytestmark = pytest.mark.slow


@contextmanager
def database_full(store):
    """SQLite really runs out of pages. Postgres raises the error that it has for a full disk."""
    if store.is_sqlite:

        def cap(connection, _):
            connection.execute("PRAGMA max_page_count=1")  # no more than it has now

        store.engine.dispose()
        event.listen(store.engine, "connect", cap)
        yield
        event.remove(store.engine, "connect", cap)
        store.engine.dispose()
    else:
        with store.write("system") as db:
            db.execute(
                text("CREATE FUNCTION no_room() RETURNS trigger AS $$ BEGIN RAISE disk_full; END $$ LANGUAGE plpgsql")
            )
            db.execute(text("CREATE TRIGGER no_room BEFORE INSERT ON scans EXECUTE FUNCTION no_room()"))
        yield
        with store.write("system") as db:
            db.execute(text("DROP TRIGGER no_room ON scans"))


def test_a_database_outage_gives_503_and_then_passes(lab, store):
    lab.stock()
    with database_down(store):
        response = lab.get("/v1/datasets")
        assert "try again" in refused(response, 503)
        assert response.headers["Retry-After"]
        assert (lab.get("/health").status_code, lab.get("/ready").json()["database"]) == (200, False)
    assert ok(lab.get("/v1/datasets/soils"))["samples"] == 60


def test_a_full_database_stores_nothing_and_loses_nothing(lab, store):
    lab.stock()
    more = table(made_up_soils(100, seed=1, prefix="T")[0])
    with database_full(store):
        assert "disk is full" in refused(lab.upload(more), 507)
        assert ok(lab.get("/v1/datasets/soils"))["samples"] == 60
    assert ok(lab.upload(more))["samples_added"] == 100


def test_a_full_model_store_leaves_no_partial_model(lab, store, monkeypatch):
    spectra, _ = lab.stock()
    lab.run()

    def no_room(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", no_room)
    with pytest.raises(DiskFullError, match="model store's disk is full"):
        lab.run(method="lssvmr")
    assert len(list(store.models.folder.iterdir())) == len(ok(lab.get("/v1/models/soc"))["versions"]) == 1
    assert lab.predict(spectra[:1])["version"] == 1


def test_a_damaged_model_file_harms_only_its_version(lab, store):
    spectra, _ = lab.stock()
    lab.run()
    lab.run(method="lssvmr")
    path = store.models.path(ok(lab.get("/v1/models/soc/versions/2"))["sha256"])
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    assert "damaged" in refused(lab.post("/v1/models/soc/predictions?version=2", json=as_json(spectra[:1])), 503)
    assert "damaged" in refused(lab.post("/v1/models/soc/versions/2/promote"), 503)
    assert lab.predict(spectra[:1])["version"] == 1


def test_a_whole_model_file_that_cannot_be_opened_is_the_services_fault(lab, monkeypatch):
    spectra, _ = lab.stock()
    lab.run()
    monkeypatch.setattr(file, "stored_parts", dict)
    assert "cannot be served" in refused(lab.post("/v1/models/soc/predictions", json=as_json(spectra[:1])), 503)
    monkeypatch.undo()
    assert lab.predict(spectra[:1])["version"] == 1


def test_concurrent_uploads_trainings_and_predictions_all_succeed(lab):
    spectra, _ = lab.stock()
    lab.run(model="served")

    def upload(seed):
        content = table(made_up_soils(20, seed, prefix=f"T{seed}-")[0])
        return ok(lab.post("/v1/datasets/soils/spectra", files=files(a_csv=content)))["scans_added"]

    with ThreadPoolExecutor(12) as threads:
        uploads = threads.map(upload, [1, 1, 2, 2, 3, 3])
        trainings = threads.map(lambda _: lab.run()["version"], range(4))
        predictions = threads.map(lambda row: lab.predict(spectra[row : row + 1], "served")["id"], range(20))
    assert (sum(uploads), sorted(trainings), len(set(predictions))) == (60, [1, 2, 3, 4], 20)


def test_a_prediction_that_must_wait_to_write_holds_up_nothing_else(lab, store):
    spectra, _ = lab.stock()
    lab.run()
    with ThreadPoolExecutor(1) as thread, closing(Store(store.settings)) as worker:
        with worker.write("system") as db:
            db.audit("test", "the lock")
            prediction = thread.submit(lab.post, "/v1/models/soc/predictions", json=as_json(spectra[:1]))
            wait([prediction], 0.3)
            ok(lab.get("/health"))
        ok(prediction.result())
    assert ok(lab.get("/v1/predictions"))["total"] == 1
