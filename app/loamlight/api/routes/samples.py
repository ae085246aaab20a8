from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field

from loamlight.api import access
from loamlight.api.access import Analyst
from loamlight.api.parameters import Body, Number, Paging
from loamlight.schemas.names import ColumnName, LongText, SampleId
from loamlight.store import corrections, datasets, references, samples
from loamlight.store.database import Work
from loamlight.store.queries import Page
from loamlight.store.samples import SampleDetail, SampleFilter, SampleView
from loamlight.store.tables import Dataset, Sample, StoredScan

router = access.router("/v1/datasets/{name}", "samples")


class SampleChange(Body):
    sample_id: SampleId | None = Field(None, description="a new id")
    merge: bool = Field(False, description="allow the new id to be another scanned sample's, making them replicates")
    metadata: dict[ColumnName, LongText | None] = Field({}, max_length=100, description="null removes a column")


class ScanChange(Body):
    sample_id: SampleId


class Restoration(Body):
    sample_ids: list[SampleId] = Field(min_length=1, max_length=100_000)


class NewExclusion(Restoration):
    reason: LongText = Field(examples=["ROBPCA outlier; the dish was half empty"])


class Changed(BaseModel):
    samples: int


@router.get("/samples")
def list_samples(
    call: Analyst,
    name: str,
    window: Paging,
    property: ColumnName | None = None,
    labeled: bool | None = None,
    excluded: bool | None = None,
    waiting: Annotated[bool, Query(description="list the samples that have values but no scan instead")] = False,
    search: Annotated[str | None, Query(max_length=200, description="part of an id")] = None,
) -> Page[SampleView]:
    wanted = SampleFilter(property, labeled, excluded, waiting, search)
    with call.read() as work:
        return samples.page(work, datasets.find(work, name), wanted, window)


@router.get("/samples/{sample_id:path}")
def get_sample(call: Analyst, name: str, sample_id: str) -> SampleDetail:
    """A sample with its scans and the history of its values."""
    with call.read() as work:
        dataset = datasets.find(work, name)
        return samples.describe(work, dataset, samples.find(work, dataset, sample_id))


@router.patch("/samples/{sample_id:path}")
def change_sample(call: Analyst, name: str, sample_id: str, body: SampleChange) -> SampleDetail:
    """Rename a sample, or change its metadata."""

    def change(work: Work) -> SampleDetail:
        dataset, sample = _sample_to_change(work, name, sample_id)
        if body.sample_id:
            sample = corrections.rename(work, dataset, sample, body.sample_id, as_replicates=body.merge)
        if body.metadata:
            corrections.set_metadata(work, dataset, sample, body.metadata)
        return samples.describe(work, dataset, sample)

    return call.write(change)


@router.delete("/samples/{sample_id:path}", status_code=204)
def remove_sample(call: Analyst, name: str, sample_id: str) -> None:
    call.write(lambda work: corrections.remove_sample(work, *_sample_to_change(work, name, sample_id)))


@router.delete("/references", status_code=204)
def withdraw_reference(call: Analyst, name: str, sample_id: str, property: ColumnName) -> None:
    """Return a sample to the unlabeled pool. The value stays in its history."""
    call.write(lambda work: references.withdraw(work, *_sample_to_change(work, name, sample_id), property))


@router.patch("/scans/{scan_id}", status_code=204)
def move_scan(call: Analyst, name: str, scan_id: Number, body: ScanChange) -> None:
    """Give a scan to another sample."""
    call.write(lambda work: corrections.move_scan(work, *_scan_to_change(work, name, scan_id), body.sample_id))


@router.delete("/scans/{scan_id}", status_code=204)
def remove_scan(call: Analyst, name: str, scan_id: Number) -> None:
    call.write(lambda work: corrections.remove_scan(work, *_scan_to_change(work, name, scan_id)))


@router.post("/exclusions")
def exclude_samples(call: Analyst, name: str, body: NewExclusion) -> Changed:
    """Leave samples out of modelling. Nothing is deleted."""
    return call.write(lambda work: _set_exclusion(work, name, body.sample_ids, body.reason))


@router.post("/restorations")
def restore_samples(call: Analyst, name: str, body: Restoration) -> Changed:
    """Take excluded samples back."""
    return call.write(lambda work: _set_exclusion(work, name, body.sample_ids, None))


def _set_exclusion(work: Work, name: str, sample_ids: list[str], reason: str | None) -> Changed:
    corrections.set_exclusion(work, datasets.find_to_change(work, name), sample_ids, reason)
    return Changed(samples=len(set(sample_ids)))


def _sample_to_change(work: Work, name: str, sample_id: str) -> tuple[Dataset, Sample]:
    dataset = datasets.find_to_change(work, name)
    return dataset, samples.find(work, dataset, sample_id)


def _scan_to_change(work: Work, name: str, scan_id: int) -> tuple[Dataset, StoredScan]:
    dataset = datasets.find_to_change(work, name)
    return dataset, corrections.find_scan(work, dataset, scan_id)
