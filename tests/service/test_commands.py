"""The client, its commands and the watched folder, against one running service."""

import csv
import re
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from typer.testing import CliRunner

from loamlight import watch
from loamlight.cli import app
from loamlight.client import Client
from loamlight.errors import InputError, NotFoundError, UnauthenticatedError, UnavailableError
from loamlight.schemas.readings import File
from loamlight.watch import Watcher
from tests.databases import new_database, on_one_database
from tests.files import asd_file
from tests.lab import ENDLESS, KEY, Service, ok
from tests.soils import ASD, made_up_soils

pytestmark = pytest.mark.xdist_group("commands")

SPECTRA, CARBON = made_up_soils(30, wavelengths=ASD)
SCAN = asd_file(SPECTRA.values[0])


def invoke(service, *arguments, **environment):
    result = CliRunner().invoke(
        app, list(map(str, arguments)), env=service.environment | environment, catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def service(tmp_path_factory, database_kind):
    """With a model that the commands themselves trained from a day's folder."""
    day = tmp_path_factory.mktemp("day")
    for name, values in zip(SPECTRA.ids, SPECTRA.values, strict=True):
        (day / f"{name}.asd").write_bytes(asd_file(values))
    (day / "lab.csv").write_text(
        "id,SOC (%)\n" + "".join(f"{n},{c}\n" for n, c in zip(SPECTRA.ids, CARBON, strict=True))
    )
    with new_database(database_kind) as url, closing(Service(tmp_path_factory.mktemp("service"), url)) as service:
        service.start()
        assert "30 scans added" in invoke(service, "upload", "soils", day)
        assert "version 1 is served" in invoke(service, "train", "soils", "soc", "--method", "plsr")
        yield service


@pytest.fixture
def client(service):
    with Client(service.url, KEY) as client:
        yield client


@pytest.fixture
def watcher(client, tmp_path):
    (tmp_path / "in").mkdir()
    return lambda **options: Watcher(client, ["soc"], tmp_path / "in", tmp_path / "out", settle_seconds=0, **options)


def settle(watcher):
    return [outcome for _ in range(3) for outcome in watcher.poll()]


def results(watcher):
    return sorted(path for path in watcher.outbox.iterdir() if path.is_file())


def test_predict_prints_and_saves(service, tmp_path):
    (tmp_path / "[red]a.asd").write_bytes(SCAN)
    printed = invoke(service, "predict", "soc", tmp_path / "[red]a.asd", "--out", tmp_path / "out.csv")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert re.search(rf"\[red\]a +{row['value']}0* .* ok", printed)
    assert float(row["value"]) == pytest.approx(CARBON[0], abs=0.3)


def test_a_refusal_is_one_line_and_a_failing_status(service):
    done = service.command("train", "soils", "ec")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "properties: soc" in done.stderr


def test_the_command_borrows(service):
    service.stock(80, 80, "archive", seed=7, prefix="A")
    assert "soils of archive" in invoke(service, "train", "soils", "soc", "--model", "lent", "--borrow", "archive:soc")


def test_the_client_raises_the_services_errors(service, client):
    with pytest.raises(NotFoundError, match="no model 'a b'"):
        client.model("a b")
    with pytest.raises(InputError, match=r"cut\.asd"):
        client.predict("soc", [File("cut.asd", SCAN[:999])])
    with Client(service.url, "wrong") as stranger, pytest.raises(UnauthenticatedError):
        stranger.dataset("soils")


@pytest.mark.slow
@on_one_database("postgres")
def test_keys_and_a_backup_with_a_queued_job_restored_elsewhere(service, tmp_path):
    key = invoke(service, "keys", "create", "lims").strip()
    ok(service.get("/v1/models", headers={"Authorization": f"Bearer {key}"}))
    invoke(service, "keys", "revoke", "lims")
    assert service.get("/v1/models", headers={"Authorization": f"Bearer {key}"}).status_code == 401

    ahead, job = ok(service.submit(**ENDLESS))["id"], ok(service.submit(model="later"))["id"]
    invoke(service, "backup", tmp_path / "backup.zip")
    for job_id in (job, ahead):
        ok(service.post(f"/v1/jobs/{job_id}/cancel"))
    with closing(Service(tmp_path / "restored")) as restored:
        invoke(restored, "restore", tmp_path / "backup.zip")
        assert "lims" in invoke(restored, "keys", "list")
        restored.start()
        ok(restored.post(f"/v1/jobs/{ahead}/cancel"))
        assert restored.finish(job)["status"] == "succeeded"


def test_a_watched_scan_is_read_only_when_whole_and_reported_once(service, watcher):
    first = watcher()
    for size in (100, 9000, len(SCAN)):
        (first.inbox / "growing.asd").write_bytes(SCAN[:size])
        assert list(first.poll()) == []
    assert len(settle(first)) == 1
    (result,) = results(first)
    assert result.read_text().splitlines()[1].startswith("growing,soc,")

    result.unlink()  # the LIMS takes it
    assert (settle(first), settle(watcher()), results(first)) == ([], [], [])
    assert ok(service.get("/v1/predictions?sample_id=growing"))["total"] == 1


@pytest.mark.parametrize("crash_at", [1, 2, 3], ids=["staging", "noting", "renaming"])
def test_a_watcher_that_crashes_still_reports_once(service, watcher, monkeypatch, crash_at):
    first, renames, rename = watcher(), [], Path.replace
    (first.inbox / f"crash{crash_at}.asd").write_bytes(SCAN)

    def failing(source, target):
        renames.append(target)
        if len(renames) == crash_at:
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(KeyboardInterrupt):
        settle(first)
    assert results(first) == []
    assert len(settle(watcher())) == len(results(first)) == 1
    assert ok(service.get(f"/v1/predictions?sample_id=crash{crash_at}"))["total"] == 1


def test_bad_scans_go_to_review_not_to_the_lims(watcher):
    senaite = watcher(format="senaite")
    (senaite.inbox / "cut.asd").write_bytes(SCAN[:9000])
    (senaite.inbox / "Thumbs.db").write_bytes(b"\0")
    (senaite.inbox / "panel.asd").write_bytes(asd_file(0.98 + 0 * ASD))
    settle(senaite)
    assert results(senaite) == []
    refusal, omission = sorted((senaite.outbox / watch.REVIEW).iterdir())
    assert "cut.asd" in refusal.read_text()
    assert "rejected" in omission.read_text()


def test_a_proxys_passing_refusal_does_not_cost_a_scan(watcher, monkeypatch):
    watching = watcher()
    (watching.inbox / "a.asd").write_bytes(SCAN)
    with monkeypatch.context() as patch:
        patch.setattr(Client._send.retry, "sleep", lambda _: None)
        patch.setattr(watching.client.http, "send", lambda _: httpx.Response(429))
        with pytest.raises(UnavailableError):
            settle(watching)
    settle(watching)
    assert len(results(watching)) == 1


def test_namesakes_in_two_folders_are_not_averaged(service, tmp_path):
    for day, values in zip(("monday", "tuesday"), SPECTRA.values, strict=False):
        (tmp_path / day).mkdir()
        (tmp_path / day / "scan.asd").write_bytes(asd_file(values))
    with pytest.raises(InputError, match=r"monday/scan\.asd and tuesday/scan\.asd"):
        invoke(service, "predict", "soc", tmp_path / "monday", tmp_path / "tuesday")


def test_a_result_never_overwrites_the_scans(service, tmp_path):
    (scan := tmp_path / "a.asd").write_bytes(SCAN)
    result = CliRunner().invoke(app, ["predict", "soc", str(scan), "--out", str(scan)], env=service.environment)
    assert (result.exit_code, scan.read_bytes()) == (2, SCAN)


def test_a_scan_whose_model_is_unavailable_is_tried_again(service, client, watcher, tmp_path):
    client.train("soils", "soc", "away", method="plsr")
    stored = service.folder / "models_store" / f"{client.model('away').versions[0].sha256}.safetensors"
    moved, watching = stored.rename(tmp_path / "moved"), replace(watcher(), models=["away"])
    (watching.inbox / "a.asd").write_bytes(SCAN)
    with pytest.raises(UnavailableError):
        settle(watching)
    moved.rename(stored)
    assert "wrote" in settle(watching)[0]


def test_the_client_loads_none_of_the_services_libraries():
    script = "import sys, loamlight.client, loamlight.cli, loamlight.commands.display; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"fastapi", "numpy", "scipy", "sklearn", "sqlalchemy"} & set(loaded)


def test_regrouping_is_shown_and_asked_about_first(service, client, tmp_path):
    for number, level in enumerate([1, 1.01, 0.4], 1):
        (tmp_path / f"pit_{number}.asd").write_bytes(asd_file(level * SPECTRA.values[0]))
    invoke(service, "upload", "pits", tmp_path)
    declined = CliRunner().invoke(app, ["regroup", "pits", "prefix"], input="n\n", env=service.environment)
    assert ("pit_3 is left out" in declined.output, declined.exit_code, client.dataset("pits").samples) == (True, 1, 3)
    invoke(service, "regroup", "pits", "prefix", "--yes")
    assert client.sample("pits", "pit").scan_count == 2

    client.set_value("pits", "pit", "soc", 1.85)
    (sheet := tmp_path / "lab.csv").write_text("sample,soc\npit,18.5\n")
    assert re.search(r"pit +soc +1.85 +18.5", invoke(service, "upload", "pits", sheet, "--field", "existing=keep"))
