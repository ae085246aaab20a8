"""Removing a data set in parts, as on a full disk."""

import pytest

from loamlight.errors import DiskFullError
from tests.lab import ok, refused
from tests.soils import table

pytestmark = pytest.mark.slow


def test_a_full_disk_never_lets_a_reported_order_lose_samples(lab, store, monkeypatch):
    spectra, _ = lab.stock(20, 20)
    lab.run()
    ok(lab.post("/v1/datasets", json={"name": "o1", "order": {"client": "Hill", "models": ["soc"]}}))
    ok(lab.upload(table(spectra[:2]), "o1"))
    ok(lab.http.put("/v1/laboratory", json={"name": "Lab", "address": "Mill Lane"}))
    ok(lab.post("/v1/datasets/o1/reports", json={}))

    def full_once(_actor):
        monkeypatch.undo()
        raise DiskFullError("No transaction can begin.")

    monkeypatch.setattr(store, "write", full_once)
    refused(lab.delete("/v1/datasets/o1"), 409 if store.is_sqlite else 507)
    assert ok(lab.get("/v1/datasets/o1"))["samples"] == 2
