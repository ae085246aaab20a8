"""Data sets."""

from datetime import datetime

from pydantic import Field
from sqlalchemy import delete, func, select

from loamlight.errors import ConflictError, NotFoundError, listed
from loamlight.spectra import grid
from loamlight.store.database import Work
from loamlight.store.properties import PropertyView, describe_properties
from loamlight.store.queries import Page, View, Window, count, each, paged
from loamlight.store.tables import HAS_SCANS, Dataset, Sample, StoredScan


class DatasetView(View):
    name: str
    created_at: datetime
    samples: int
    scans: int
    excluded: int
    waiting: int = Field(description="samples that have reference values but no scan yet")
    bands: int | None
    range: str | None
    properties: list[PropertyView]


def find(work: Work, name: str) -> Dataset:
    if dataset := work.scalar(select(Dataset).where(Dataset.name == name)):
        return dataset
    names = work.scalars(select(Dataset.name).order_by(Dataset.name))
    raise NotFoundError(f"There is no data set {name!r}; create it, or use one of these: {listed(names)}.")


def find_to_change(work: Work, name: str) -> Dataset:
    work.lock(f"dataset {name}")
    return find(work, name)


def create(work: Work, name: str) -> DatasetView:
    work.lock(f"dataset {name}")
    if work.scalar(select(Dataset.id).where(Dataset.name == name)):
        raise ConflictError(f"A data set named {name!r} exists already; upload to it, or choose another name.")
    work.add(Dataset(name=name))
    work.audit("dataset.create", f"dataset:{name}")
    return describe(work, find(work, name))


def remove(work: Work, name: str) -> None:
    dataset = find_to_change(work, name)
    work.audit("dataset.remove", f"dataset:{name}", samples=describe(work, dataset).samples)
    work.execute(delete(Dataset).where(Dataset.id == dataset.id))


def page(work: Work, window: Window) -> Page[DatasetView]:
    return paged(work, select(Dataset).order_by(Dataset.name), window, each(lambda dataset: describe(work, dataset)))


def describe(work: Work, dataset: Dataset) -> DatasetView:
    own = select(Sample.id).where(Sample.dataset_id == dataset.id)
    counting = select(func.count(), func.count(StoredScan.sample_id.distinct())).where(StoredScan.sample_id.in_(own))
    scans, samples = work.execute(counting).one()
    return DatasetView(
        name=dataset.name,
        created_at=dataset.created_at,
        samples=samples,
        scans=scans,
        excluded=count(work, own.where(Sample.exclusion.is_not(None), HAS_SCANS)),
        waiting=count(work, own) - samples,
        bands=None if dataset.wavelengths is None else len(dataset.wavelengths),
        range=None if dataset.wavelengths is None else grid.describe(dataset.wavelengths),
        properties=describe_properties(work, dataset),
    )
