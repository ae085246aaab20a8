"""What the pages can do, the typed client can do too. It shares their service."""

import socket
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from loamlight.client import Client
from loamlight.errors import UnauthenticatedError
from loamlight.schemas.readings import File
from tests.lab import KEY
from tests.soils import made_up_soils, table

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("workbench")]


@pytest.fixture
def client(workbench):
    with Client(workbench.url, KEY) as client:
        yield client


def test_corrections_by_client(client, name):
    client.create_dataset(name)
    client.upload(name, [File("a.csv", table(replace(made_up_soils(4)[0], ids=["a_1", "a_2", "a_3", "b_1"])))])
    assert list(client.regroup(name, "prefix", average_disagreeing=True).samples) == ["a", "b"]
    client.set_value(name, "a", "soc", 18.5)
    assert client.set_value(name, "a", "soc", 1.85).replacements[0].before == 18.5
    client.withdraw_value(name, "a", "soc")
    first, second, _ = client.sample(name, "a").scans
    client.remove_scan(name, first.id)
    client.move_scan(name, second.id, "b")
    assert len(client.rename_sample(name, "a", "pit 1/a").history) == 2
    assert client.set_metadata(name, "pit 1/a", {"site": "north"}).metadata == {"site": "north"}
    client.exclude(name, ["b"], "spilt")
    assert [sample.scan_count for sample in client.samples(name, excluded=True).items] == [2]
    client.restore(name, ["b"])
    client.remove_sample(name, "b")
    client.remove_property(name, "soc")
    assert len(client.export_dataset(name).splitlines()) == 2
    client.remove_dataset(name)
    assert client.audit(subject=f"dataset:{name}", action="sample.regroup").total == 1


def test_administration_by_client(client, workbench, name):
    made = client.create_key(name, "admin")
    assert name in [key.name for key in client.keys().items]
    assert client.revoke_key(name).revoked_at
    with Client(workbench.url, made.key) as revoked, pytest.raises(UnauthenticatedError):
        revoked.keys()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        webhook = client.register_webhook(f"http://127.0.0.1:{deaf.getsockname()[1]}/", ["prediction.recorded"])
        assert client.deliveries(webhook.id).total == 0
        assert client.resume_webhook(webhook.id).paused is None
        client.remove_webhook(webhook.id)
    assert client.webhooks().total == 0


def test_upkeep_by_client(client, workbench, name):
    spectra, _ = workbench.stock(dataset=name)
    client.train(name, "soc", name, method="plsr")
    later, carbon = made_up_soils(30, seed=1, prefix="N")
    client.predict(name, [File("new.csv", table(later))])
    client.upload(name, [File("new.csv", table(later, soc=carbon + 0.3))])
    assert client.performance(name).version == 1
    assert client.correct(name, 1, since=datetime(2020, 1, 1, tzinfo=UTC)).adjustment.kind == "bias"
    client.create_dataset(second := f"{name} 2")
    client.upload(second, [File("b.csv", table(spectra.with_values(0.95 * spectra.values + 0.01)))])
    assert client.transfer(name, 1, second, into=second).model == second
    file = File("a.safetensors", client.export_version(name, 1))
    assert client.import_version(f"{name} copy", file).version == 1
