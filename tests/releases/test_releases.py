"""What each release stored opens whole today, and its models estimate as they did."""

import gzip
import json
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, func, insert, select

from loamlight.calibration import file
from loamlight.regressors.auto import process, views
from loamlight.schemas.predictions import Run
from loamlight.settings import Settings
from loamlight.store import migrating
from loamlight.store.backup import restore
from loamlight.store.database import Store, open_engine, sqlite_url
from tests.conftest import lab_on, migrated_store
from tests.databases import on_one_database
from tests.lab import files, ok

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/backup.zip"))
pytestmark = [pytest.mark.slow, pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)]
MAY_CHANGE = ("explanations", "paused")  # wording; a restore pauses webhooks


def expected(release):
    return json.loads(gzip.decompress((release / "expected.json.gz").read_bytes()))


def kept(old, new):
    """`new` as far as `old` goes: later releases may add fields."""
    if isinstance(old, dict):
        if "uncertain_class" in set(new.get("flags", ())) - set(old.get("flags", ())):  # new since 0.1.0
            new = new | {"flags": [flag for flag in new["flags"] if flag != "uncertain_class"], "status": old["status"]}
        return {key: old[key] if key in MAY_CHANGE else kept(old[key], new[key]) for key in old}
    if isinstance(old, list):
        return [kept(*pair) for pair in zip(old, new, strict=True)]
    return pytest.approx(new, rel=1e-6) if isinstance(old, float) else new


def assert_whole(lab, release):
    for path, page in expected(release)["pages"].items():
        assert kept(page, ok(lab.get(f"/v1/{path}"))) == page, path
    for path, case in expected(release)["estimates"].items():
        assert (
            kept(case["predictions"], ok(lab.post(path, json=case["scans"]))["predictions"]) == case["predictions"]
        ), path
        assert lab.get(path.replace("predictions", "report")).is_success
    for survey in ok(lab.get("/v1/jobs?kind=survey"))["items"]:
        assert "The mean soc is" in lab.get(f"/v1/surveys/{survey['id']}/report").text
        assert "S000" in lab.get(f"/v1/surveys/{survey['id']}/tables/samples").text
    (queued,) = ok(lab.get("/v1/jobs?status=queued"))["items"]
    assert lab.finish(queued["id"])["status"] == "succeeded"
    (sweep,) = ok(lab.get("/v1/jobs?kind=order_sweep"))["items"]
    ok(lab.post(f"/v1/jobs/{sweep['id']}/rows/0/train", json={"model": "row"}))
    ok(lab.post("/v1/models/auto/versions/1/transfer", json={"dataset": "second"}))
    assert ok(lab.post("/v1/models/auto/predictions?version=2", json=case["scans"]))["version"] == 2


def lay_out_in_postgres(sqlite_file, target):
    """The same rows, in tables of the same revision."""
    source, tables = open_engine(sqlite_url(sqlite_file)), MetaData()
    with source.connect() as old, migrating.changing_tables(target) as new:
        config = Config(attributes={"connection": new})
        config.set_main_option("script_location", str(migrating.MIGRATIONS))
        command.upgrade(config, old.exec_driver_sql("SELECT * FROM alembic_version").scalar())
        new.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")
        tables.reflect(new, only=lambda name, _: name != "alembic_version")
        for table in tables.sorted_tables:
            if rows := old.execute(select(table)).mappings().all():
                new.execute(insert(table), rows)
            if (counter := table.autoincrement_column) is not None:
                new.execute(
                    select(func.setval(func.pg_get_serial_sequence(table.name, counter.name), func.max(counter)))
                )
    source.dispose()


def test_its_database_is_upgraded_in_place(release, app, tmp_path, database_url):
    with zipfile.ZipFile(release / "backup.zip") as backup:
        backup.extractall(tmp_path, [name for name in backup.namelist() if name.startswith("models_store/")])
    (tmp_path / "loamlight.db").write_bytes(gzip.decompress((release / "loamlight.db.gz").read_bytes()))
    if database_url:
        with closing(Store(Settings(data_dir=tmp_path, database_url=database_url))) as store:
            lay_out_in_postgres(tmp_path / "loamlight.db", store.engine)
    with migrated_store(tmp_path, database_url) as store, lab_on(app, store) as lab:
        assert_whole(lab, release)


def test_its_backup_is_restored(release, app, store):
    with store.write("system") as db:
        restore(db, release / "backup.zip")
    with lab_on(app, store) as lab:
        assert_whole(lab, release)


@on_one_database("sqlite")
def test_its_model_files_import_whatever_the_constants_are_today(release, lab, monkeypatch):
    monkeypatch.setattr(views, "VIEWS", views.VIEWS[::-1])
    monkeypatch.setattr(views, "DARKEST", 0.3)
    monkeypatch.setattr(process.kernels, "__defaults__", (2 * process.LENGTHS,))
    models = expected(release)["pages"]["models"]["items"]
    with zipfile.ZipFile(release / "backup.zip") as backup:
        for version in (version for model in models for version in model["versions"]):
            content = backup.read(f"models_store/{version['sha256']}.safetensors")
            calibration, record = file.from_bytes(content)
            assert calibration.regressor.chosen() == record["parameters"]
            again = file.to_bytes(calibration, record)
            case = expected(release)["estimates"][
                f"/v1/models/{version['model']}/predictions?version={version['version']}"
            ]
            for exported in (content, again):
                number = ok(
                    lab.post(f"/v1/models/{version['property']}-copy/versions", files=files(a_safetensors=exported))
                )["version"]
                reply = ok(
                    lab.post(f"/v1/models/{version['property']}-copy/predictions?version={number}", json=case["scans"])
                )
                assert kept(case["predictions"], reply["predictions"]) == case["predictions"]


def test_the_client_reads_the_replies_that_it_stored_for_repeated_requests(release):
    result = expected(release)["pages"]["predictions"]["items"][0]
    batch = result | {"id": result["batch_id"], "predictions": [result], "read": [], "notes": []}
    assert (
        Run.model_validate({"run_id": result["run_id"], "batches": [batch]}).batches[0].predictions[0].value
        == result["value"]
    )
