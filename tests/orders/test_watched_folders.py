"""A watched folder's subfolders as orders."""

import csv

import pytest

from loamlight.errors import InputError, UnavailableError
from loamlight.watch import REVIEW, OrderWatcher
from loamlight.watch.ledger import Ledger
from tests.files import asd_file
from tests.lab import ok
from tests.orders.desk import CARBON, SOILS, Order
from tests.soils import ASD, made_up_soils, table

pytestmark = pytest.mark.slow


@pytest.fixture
def start(client, tmp_path):
    (tmp_path / "in").mkdir()
    usual = {"settle_seconds": 0, "ask_again_seconds": 0, "fields": {"quantity": "reflectance"}}
    return lambda **options: OrderWatcher(
        client, tmp_path / "in", tmp_path / "out", {"panel": "day"}, **usual | options
    )


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    return save


def settle(watcher):
    return [outcome for _ in range(2) for outcome in watcher.poll()]


def carbon_in(watcher, name):
    rows = csv.DictReader((watcher.outbox / name).read_text("utf-8").splitlines())
    return {row["sample_id"]: row for row in rows if row["property"] == "soc"}


def sheet(value):
    return f"sample,SOC (%)\nN000,{value}\n".encode()


def test_files_are_uploaded_once_and_the_results_follow_the_order(start, save, client):
    watcher = start()
    save("Hill Farm/114/scans.csv", table(SOILS[:4]))
    save("Hill Farm/114/lab.csv", sheet(round(CARBON[0], 2)) + b"another client's,2.5\n")
    settle(watcher)
    assert [(order.name, order.client) for order in client.orders().items] == [("114", "Hill Farm")]
    assert [row["source"] for row in carbon_in(watcher, "114.csv").values()] == ["analysis", *["estimate"] * 3]

    (watcher.outbox / "114.csv").unlink()  # as a LIMS does
    (watcher.inbox / "Hill Farm/114/scans.csv").rename(watcher.inbox / "Hill Farm/114/monday.csv")
    assert settle(start()) == []

    client.remove_sample("114", "N003")
    client.set_value("114", "N000", "soc", 1.25)
    client.change_order("114", client="Hill Farm Ltd")
    assert settle(start()) == ["Hill Farm/114: wrote 114.csv"]
    results = carbon_in(watcher, "114.csv")
    assert (list(results), results["N000"]["value"]) == (["N000", "N001", "N002"], "1.25")


def test_folders_of_one_name_never_share_an_order(lab, start, save, client):
    Order(lab, "114", "hill  farm", spectra=None)
    Order(lab, "115", "Moor Farm", spectra=None)
    folders = ["Brook & Co/114", "Hill Farm/114", "Lake Farm/114", "115", "soils"]
    watcher = start()
    for row, folder in enumerate(folders):
        save(f"{folder}/scans.csv", table(SOILS[row : row + 1]))
    settle(watcher)
    save("114/scans.csv", table(SOILS[5:6]))
    settle(watcher)
    found = {order.name: (order.client, *carbon_in(watcher, f"{order.name}.csv")) for order in client.orders().items}
    assert found == {
        "114 Brook - Co": ("Brook & Co", "N000"),
        "114": ("hill  farm", "N001"),
        "114 Lake Farm": ("Lake Farm", "N002"),
        "115": ("Moor Farm", "N003"),
        "soils 2": ("soils", "N004"),
        "114 2": ("114", "N005"),
    }


def test_a_removed_orders_folder_never_feeds_its_namesake(lab, start, save, client):
    watcher = start()
    save("Hill Farm/114/a.csv", table(SOILS[:1]))
    settle(watcher)
    ok(lab.delete("/v1/datasets/114"))
    Order(lab, "114", "Brook Farm", spectra=None)
    save("Hill Farm/114/b.csv", table(SOILS[1:2]))
    assert "was removed" in " ".join(settle(watcher))
    assert client.dataset("114").samples == 0


def test_a_refusal_holds_up_nothing_and_goes_once_it_is_mended(start, save):
    watcher = start()
    save("114/a.csv", table(SOILS[:2]))
    save("114/cut.asd", b"as7")
    save("114/lab.csv", sheet("1.2.3"))
    save("Hill Farm/115/monday/a.csv", table(SOILS[:2]))
    assert sum("refused" in outcome for outcome in settle(watcher) + settle(watcher)) == 3
    assert list(carbon_in(watcher, "114.csv")) == ["N000", "N001"]
    save("114/lab.csv", sheet(1.23))
    settle(watcher)
    refused = sorted(path.read_text().splitlines()[0] for path in (watcher.outbox / REVIEW).iterdir())
    assert refused == ["114/cut.asd", "Hill Farm/115/monday"]


def test_a_crash_after_an_upload_adds_nothing_twice(start, save, client, monkeypatch):
    def fail(*_):
        raise UnavailableError("The power is cut.")

    watcher = start(format="senaite", replicates="2")
    save("114/scans.csv", table(SOILS[:4]))
    save("114/lab.csv", sheet(1.2))
    with monkeypatch.context() as patched:
        patched.setattr(Ledger, "note", fail)
        with pytest.raises(UnavailableError):
            settle(watcher)
    outcomes = settle(start(format="senaite", replicates="2"))
    assert sum("added 0 scans and 0 values" in outcome for outcome in outcomes) == 2
    assert client.dataset("114").scans == 4
    assert len(client.sample("114", "N000").history) == 1


def test_results_are_never_taken_for_an_order(client, tmp_path):
    with pytest.raises(InputError, match="outside the watched one"):
        OrderWatcher(client, tmp_path, tmp_path / "results", {"panel": "day"})


def test_a_samples_replicates_go_together_and_a_lab_sheet_is_none_of_them(start, save, client):
    spectra, _ = made_up_soils(2, seed=2, wavelengths=ASD)
    watcher = start(replicates="2", fields={})
    for name, values in zip(["a001", "a002", "b001"], spectra.values[[0, 0, 1]], strict=True):
        save(f"114/{name}.asd", asd_file(values * (1 + int(name[1:]) / 1000)))
    save("114/a001 results.csv", sheet(1.2))
    assert "114/b001.asd: waiting for the rest of its 2 replicates" in settle(watcher)
    dataset = client.dataset("114")
    assert (dataset.samples, dataset.scans, dataset.waiting) == (1, 2, 1)
