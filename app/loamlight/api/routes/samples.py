from typing import Annotated

from fastapi import Query

from loamlight.api import access
from loamlight.api.access import Analyst
from loamlight.api.parameters import Number, Paging
from loamlight.lab.datasets import catalogue, corrections, references, regrouping, samples
from loamlight.schemas.base import Page
from loamlight.schemas.names import ColumnName
from loamlight.schemas.samples import (
    Changed,
    NewExclusion,
    Regrouped,
    Regrouping,
    Restoration,
    SampleChange,
    SampleDetail,
    SampleFilter,
    SampleView,
    ScanChange,
)
from loamlight.store.database import Transaction
from loamlight.store.tables import Dataset, Sample, StoredScan

router = access.router("/v1/datasets/{name}", "samples")


@router.get("/samples")
def list_samples(
    call: Analyst, name: str, window: Paging, wanted: Annotated[SampleFilter, Query()]
) -> Page[SampleView]:
    with call.read() as db:
        return samples.page(db, catalogue.find(db, name), wanted, window)


@router.get("/samples/{sample_id:path}")
def get_sample(call: Analyst, name: str, sample_id: str) -> SampleDetail:
    """A sample with its scans and the history of its values."""
    with call.read() as db:
        dataset = catalogue.find(db, name)
        return samples.describe(db, dataset, samples.find(db, dataset, sample_id))


@router.patch("/samples/{sample_id:path}")
def change_sample(call: Analyst, name: str, sample_id: str, body: SampleChange) -> SampleDetail:
    """Rename a sample, or change its metadata."""

    def change(db: Transaction) -> SampleDetail:
        dataset, sample = _sample_to_change(db, name, sample_id)
        if body.sample_id:
            sample = corrections.rename(
                db, dataset, sample, body.sample_id, as_replicates=body.merge, existing=body.existing
            )
        if body.metadata:
            corrections.set_metadata(db, dataset, sample, body.metadata)
        return samples.describe(db, dataset, sample)

    return call.write(change)


@router.delete("/samples/{sample_id:path}", status_code=204)
def remove_sample(call: Analyst, name: str, sample_id: str) -> None:
    call.write(lambda db: corrections.remove_sample(db, *_sample_to_change(db, name, sample_id)))


@router.delete("/references", status_code=204)
def withdraw_reference(call: Analyst, name: str, sample_id: str, property: ColumnName) -> None:
    """Return a sample to the unlabeled pool. The value stays in its history."""
    call.write(lambda db: references.withdraw(db, *_sample_to_change(db, name, sample_id), property))


@router.patch("/scans/{scan_id}", status_code=204)
def move_scan(call: Analyst, name: str, scan_id: Number, body: ScanChange) -> None:
    """Give a scan to another sample."""
    call.write(lambda db: corrections.move_scan(db, *_scan_to_change(db, name, scan_id), body.sample_id))


@router.delete("/scans/{scan_id}", status_code=204)
def remove_scan(call: Analyst, name: str, scan_id: Number) -> None:
    call.write(lambda db: corrections.remove_scan(db, *_scan_to_change(db, name, scan_id)))


@router.post("/regroupings")
def regroup_replicates(call: Analyst, name: str, body: Regrouping) -> Regrouped:
    """Form samples anew from the names of their scans."""

    def regroup(db: Transaction) -> Regrouped:
        return regrouping.regroup(db, catalogue.find_to_change(db, name), body)

    return call.answer(call.rehearse(regroup)) if body.dry_run else call.write(regroup)


@router.post("/exclusions")
def exclude_samples(call: Analyst, name: str, body: NewExclusion) -> Changed:
    """Leave samples out of modelling. Nothing is deleted."""
    return call.write(lambda db: _set_exclusion(db, name, body.sample_ids, body.reason))


@router.post("/restorations")
def restore_samples(call: Analyst, name: str, body: Restoration) -> Changed:
    """Take excluded samples back."""
    return call.write(lambda db: _set_exclusion(db, name, body.sample_ids, None))


def _set_exclusion(db: Transaction, name: str, sample_ids: list[str], reason: str | None) -> Changed:
    corrections.set_exclusion(db, catalogue.find_to_change(db, name), sample_ids, reason)
    return Changed(samples=len(set(sample_ids)))


def _sample_to_change(db: Transaction, name: str, sample_id: str) -> tuple[Dataset, Sample]:
    dataset = catalogue.find_to_change(db, name)
    return dataset, samples.find(db, dataset, sample_id)


def _scan_to_change(db: Transaction, name: str, scan_id: int) -> tuple[Dataset, StoredScan]:
    dataset = catalogue.find_to_change(db, name)
    return dataset, corrections.find_scan(db, dataset, scan_id)
