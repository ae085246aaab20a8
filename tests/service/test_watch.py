"""The watched folder's names, replicates and ledger."""

import csv
import hashlib
import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from loamlight.client import Client
from loamlight.errors import InputError, Message, UnavailableError
from loamlight.spectra import Spectra
from loamlight.watch import REVIEW, Watcher, inbox
from tests.files import asd_file, csv_file
from tests.lab import KEY, ok
from tests.soils import ASD, made_up_soils, table


def train(lab):
    lab.stock(30, 25, wavelengths=ASD)
    lab.run()


@pytest.fixture
def preparation():
    return train


@pytest.fixture
def spectra():
    return made_up_soils(30, wavelengths=ASD)[0].values


@pytest.fixture
def save(spectra, tmp_path):
    """Each file gets a scan of its own."""
    (tmp_path / "in").mkdir()
    rows = iter(spectra)
    return lambda *names: [(tmp_path / "in" / name).write_bytes(asd_file(next(rows))) for name in names]


@pytest.fixture
def watcher(lab, save, tmp_path, monkeypatch):
    def send(request):
        content = b"".join(request.stream)
        return lab.http.request(request.method, str(request.url), content=content, headers=dict(request.headers))

    with Client("http://testserver", KEY) as client:
        monkeypatch.setattr(client.http, "send", send)
        yield lambda **options: Watcher(
            client, ["soc"], tmp_path / "in", tmp_path / "out", **{"settle_seconds": 0} | options
        )


def settle(watcher):
    return [outcome for _ in range(4) for outcome in watcher.poll()]


def results(watcher):
    """Each row's sample and number of scans."""
    tables = (csv.DictReader(path.read_text("utf-8").splitlines()) for path in watcher.outbox.glob("*.csv"))
    return sorted((row["sample_id"], len(row["scans"].split())) for table in tables for row in table)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_odd_names_are_handled_like_any_other(watcher, save):
    watching, long = watcher(), "土壌試料" * 20
    save(os.fsdecode(b"M\xfcller.asd"), f"{long}.asd", "z.asd")
    (watching.inbox / f"b{long}.csv").write_text("not,a\nscan,file\n")
    "".join(settle(watching)).encode()
    assert results(watching) == [("M%fcller", 1), ("z", 1), (long, 1)]
    assert len(list((watching.outbox / REVIEW).iterdir())) == 1


def test_a_table_in_doubt_is_predicted_once_its_mapping_is_confirmed(watcher, spectra):
    watching = watcher(ask_again_seconds=0)
    path = watching.inbox / "day.csv"
    path.write_bytes(csv_file([["id", *ASD], ["A", *-np.log10(spectra[0])]]))
    (outcome,) = settle(watching)
    assert "`quantity`" in outcome
    watching.client.remember_mapping([path], quantity="absorbance", columns={"id": "id"})
    settle(watching)
    assert (results(watching), list((watching.outbox / REVIEW).iterdir())) == ([("A", 1)], [])


def test_a_file_that_keeps_failing_holds_up_no_other(watcher, save, monkeypatch):
    watching, predict = watcher(), Client.predict
    save("a.asd", "b.asd")

    def failing(client, models, files, **options):
        if files[0].name == "a.asd":
            raise UnavailableError("An unexpected error.")
        return predict(client, models, files, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Client, "predict", failing)
        with pytest.raises(UnavailableError):
            settle(watching)
    assert results(watching) == [("b", 1)]
    settle(watching)
    assert results(watching) == [("a", 1), ("b", 1)]


def test_a_renamed_scan_is_done_but_a_copy_is_another(watcher, save):
    watching = watcher()
    save("a.asd")
    settle(watching)
    renamed = (watching.inbox / "a.asd").rename(watching.inbox / "b.asd")
    assert settle(watching) == ["b.asd: done already, as a.asd"]
    (watching.inbox / "c.asd").write_bytes(renamed.read_bytes())
    settle(watcher())
    assert results(watching) == [("a", 1), ("c", 1)]


@pytest.mark.parametrize("replicates", [None, "prefix"])
def test_the_ledger_of_release_0_1_0_counts(watcher, save, replicates):
    watching = watcher(fields={"quantity": None, "replicates": None}, replicates=replicates)
    save("a.asd")
    what = b"['a.asd', ['soc'], 0.9, [('quantity', None), ('replicates', None)]]"
    identity = hashlib.sha256(what + (watching.inbox / "a.asd").read_bytes()).hexdigest()
    (watching.outbox / ".loamlight" / identity).touch()
    (watching.outbox / ".loamlight" / f"{identity}.staged").write_text("sample_id,scans\nold,1\n")
    settle(watching)
    (watching.inbox / "a.asd").rename(watching.inbox / "b.asd")
    settle(watching)
    assert results(watching) == [("old", 1)]


def test_by_default_a_sample_waits_while_its_dish_is_repacked(watcher, save, monkeypatch):
    watching, waited = watcher(replicates="prefix", settle_seconds=None), 0
    monkeypatch.setattr(inbox, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + waited))
    save("plot_1.asd")
    waited = 60
    settle(watching)
    save("plot_2.asd")
    waited = 180
    settle(watching)
    assert results(watching) == [("plot", 2)]


def test_a_sample_waits_for_its_newest_replicate(watcher, save):
    watching = watcher(replicates="prefix")
    save("plot_1.asd", "plot_2.asd", "field_1.asd")
    (watching.inbox / "field_2.asd").touch()
    list(watching.poll())
    save("plot_3.asd")
    list(watching.poll())
    assert results(watching) == [("field", 1)]
    settle(watching)
    assert results(watching) == [("field", 1), ("plot", 3)]


def test_runs_wait_until_whole_and_never_take_a_file_that_was_saved_anew(watcher, save):
    watching = watcher(replicates="2")
    save("s8.asd", "s9.asd", "s10.asd")
    assert "s10.asd: waiting for the rest of its 2 replicates" in settle(watching)
    save("s9.asd", "s11.asd")
    settle(watcher(replicates="2"))
    assert results(watching) == [("s10", 2), ("s8", 2)]


def test_an_envi_library_waits_for_its_header(watcher, spectra):
    watching = watcher()
    (watching.inbox / "day.sli").write_bytes(spectra[:2].astype("<f8").tobytes())
    assert "waiting" in settle(watching)[0]
    (watching.inbox / "day.hdr").write_text(
        f"ENVI\nsamples = {len(ASD)}\nlines = 2\nbands = 1\nfile type = ENVI Spectral Library\ndata type = 5\n"
        f"byte order = 0\nspectra names = {{a, b}}\nwavelength = {{{', '.join(map(str, ASD))}}}\n"
    )
    settle(watching)
    assert results(watching) == [("a", 1), ("b", 1)]


def test_a_group_is_reported_once_wherever_the_watcher_crashes(lab, watcher, save, monkeypatch):
    rename, expected = Path.replace, []
    for crash_at in range(2, 9):  # the first rename is the plan's
        renames, sample = iter(range(1, 99)), "abcdefghi"[crash_at]

        def failing(source, target, renames=renames, crash_at=crash_at):
            if next(renames) == crash_at:
                raise KeyboardInterrupt
            return rename(source, target)

        save(f"{sample}_1.asd", f"{sample}_2.asd")
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", failing)
            with pytest.raises(KeyboardInterrupt):
                settle(watcher(replicates="prefix"))
        save(f"{sample}_3.asd")
        settle(watcher(replicates="prefix"))
        expected += [(sample, 1), (sample, 2)]
    assert results(watcher()) == expected
    assert ok(lab.get("/v1/predictions"))["total"] == len(expected)


def test_a_backlog_goes_by_when_it_was_scanned_and_no_sample_overtakes_a_control(lab, watcher, spectra, monkeypatch):
    def scan(name, gain, hour):
        content = table(Spectra.of(ASD, gain * spectra[0], [name]), taken_at=[f"2024-05-01T{hour:02}:00"])
        (watching.inbox / f"{name}.csv").write_bytes(content)

    def failing(client, models, files, **options):
        if files[0].name == "QC1_9.csv":
            raise UnavailableError("An unexpected error.")
        return predict(client, models, files, **options)

    watching, predict = watcher(), Client.predict
    ok(lab.post("/v1/controls", json={"sample_id": "QC1"}))
    for name, gain, hour in [("A", 0.9, 10), ("QC1_9", 0.9, 9), ("Z", 1, 8)]:  # as a copy leaves them
        scan(name, gain, hour)
    for number, gain in enumerate([1, 1.001, 0.999, 1.002, 0.998, 1.0005]):
        scan(f"QC1_{number}", gain, number)
    with monkeypatch.context() as patch:
        patch.setattr(Client, "predict", failing)
        with pytest.raises(UnavailableError):
            settle(watching)
    assert ("Z", 1) in results(watching)
    assert ("A", 1) not in results(watching)
    settle(watching)
    held = {name: "control_failed" in next(watching.outbox.glob(f"{name}*.csv")).read_text() for name in "ZA"}
    assert held == {"Z": False, "A": True}


def test_no_sample_overtakes_a_control_that_is_still_settling_or_in_doubt(lab, watcher, spectra, monkeypatch):
    def scan(name, hour):
        content = table(Spectra.of(ASD, spectra[hour], [name]), taken_at=[f"2024-05-01T{hour:02}:00"])
        (watching.inbox / f"{name}.csv").write_bytes(content)

    def doubting(client, models, files, **options):
        if files[0].name == "QC1.csv":
            raise InputError(Message("Is this reflectance?", "in_doubt"))
        return predict(client, models, files, **options)

    watching, predict = watcher(ask_again_seconds=0), Client.predict
    ok(lab.post("/v1/controls", json={"sample_id": "QC1"}))
    scan("A", 10)
    assert not list(watching.poll())
    scan("QC1", 9)  # copied after it
    with monkeypatch.context() as patch:
        patch.setattr(Client, "predict", doubting)
        settle(watching)
    assert results(watching) == []
    settle(watching)
    assert results(watching) == [("A", 1), ("QC1", 1)]
