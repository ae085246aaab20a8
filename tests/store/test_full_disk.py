"""SQLite on a small disk that really fills: a tmpfs that only a child process mounts. Linux only."""

import gzip
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from loamlight.errors import DiskFullError, UnavailableError
from loamlight.store import space
from loamlight.store.backup import back_up
from tests.conftest import lab_on, migrated_store
from tests.lab import ok, refused
from tests.soils import ASD, made_up_soils, table

pytestmark = pytest.mark.slow


MIB = 2**20


def test_on_a_small_disk(tmp_path, tmp_path_factory):
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=40m none "$0" && exec "$@"', tmp_path]
    if not shutil.which("unshare") or subprocess.run([*mount, "true"], capture_output=True).returncode:
        pytest.skip("this system lets no user mount a disk of their own")
    inner = [sys.executable, "-m", "pytest", "-q", f"{__file__}::fill_and_free", "-o", "python_functions=fill_and_free"]
    # Or it would prune earlier runs' folders, and fail on other users' files, such as those that nginx leaves.
    inner.append(f"--basetemp={tmp_path_factory.mktemp('inner')}")
    environment = os.environ | {"SMALL_DISK": str(tmp_path), "PYTEST_ADDOPTS": ""}
    done = subprocess.run([*mount, *inner], env=environment, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def fill_and_free(app, monkeypatch):
    disk = Path(os.environ["SMALL_DISK"])
    monkeypatch.setattr(space, "RESERVE_BYTES", 2 * MIB)
    monkeypatch.setattr("loamlight.lab.datasets.removal.SAMPLES_AT_ONCE", 20)

    def free():
        return shutil.disk_usage(disk).free

    with migrated_store(disk / "data", None) as store, lab_on(app, store) as lab:
        store.give_space_back()
        empty = free()
        for count in (1000, 400):  # too much for the log; then enough for the log, but not for the main file too
            refused(lab.upload(table(made_up_soils(count, wavelengths=ASD)[0])), 507)
            assert free() > empty - MIB
        for part in range(3):
            ok(lab.upload(table(made_up_soils(100, part, ASD, f"P{part}-")[0])))
            store.space.empty_log()

        with suppress(OSError), (disk / "other").open("wb", buffering=0) as other:
            while True:
                other.write(bytes(4096))
        refused(lab.post("/v1/datasets", json={"name": "more"}), 507)
        with pytest.raises(DiskFullError, match="no backup was written"):
            back_up(store, disk / "backup.zip")
        assert sorted(path.name for path in disk.iterdir()) == ["data", "other"]

        ok(lab.delete("/v1/datasets/soils"))
        assert free() + (disk / "other").stat().st_size > empty - MIB
        assert store.space.reserve.exists()
        lab.stock()


def test_compacting_lets_a_file_from_release_0_1_0_shrink(app, tmp_path):
    path = tmp_path / "loamlight.db"
    path.write_bytes(gzip.decompress((Path(__file__).parents[1] / "releases/0.1.0/loamlight.db.gz").read_bytes()))
    with migrated_store(tmp_path, None) as store, lab_on(app, store) as lab:
        store.compact()
        before = path.stat().st_size
        lab.stock(100, dataset="large", wavelengths=ASD)
        ok(lab.delete("/v1/datasets/large"))
        assert path.stat().st_size < before + MIB / 4


def test_compacting_keeps_everything(lab, store):
    lab.stock()
    store.compact()
    assert ok(lab.get("/v1/datasets/soils"))["samples"] == 60


def test_an_unwritable_folder_is_tried_once(store, tmp_path, monkeypatch):
    tries = []

    def denied(path, *_, **__):
        tries.append(path)
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(os, "open", denied)
    monkeypatch.setattr(Path, "mkdir", denied)
    with pytest.raises(UnavailableError, match="denied"):
        store.models.write(b"model")
    with pytest.raises(UnavailableError, match="denied"):
        back_up(store, tmp_path / "backup.zip")
    assert len(tries) == 2
