"""Data sets."""

from sqlalchemy import delete, func, select, update

from loamlight.errors import ConflictError, Message
from loamlight.lab.datasets.properties import describe_properties
from loamlight.lab.models import versions
from loamlight.schemas.base import Page
from loamlight.schemas.datasets import DatasetView
from loamlight.spectra import grid
from loamlight.spectra.region import region_of, wavenumber_range
from loamlight.store.database import Transaction
from loamlight.store.queries import Window, by_name, count, each, paged
from loamlight.store.tables import HAS_SCANS, AuditEntry, Dataset, Order, Property, Report, Sample, StoredScan


def find(db: Transaction, name: str) -> Dataset:
    return by_name(db, Dataset, name, "data set", "create it")


def find_to_change(db: Transaction, name: str) -> Dataset:
    """Find and lock a data set. Every change starts here, which tells an order that its results are out of date."""
    db.lock(f"dataset {name}")
    dataset = find(db, name)
    db.execute(update(Order).filter_by(id=dataset.id).values(changes=Order.changes + 1))
    return dataset


def create(db: Transaction, name: str) -> DatasetView:
    db.lock(f"dataset {name}")
    if db.scalar(select(Dataset.id).where(Dataset.name == name)):
        problem = f"A data set named {name!r} exists already; upload to it, or choose another name."
        raise ConflictError(Message(problem, field="name"))
    db.add(Dataset(name=name))
    db.audit("dataset.create", f"dataset:{name}")
    return describe(db, find(db, name))


def find_to_remove(db: Transaction, name: str) -> Dataset:
    db.lock(f"dataset {name}")
    if number := db.scalar(select(Report.number).filter_by(order_id=find(db, name).id).limit(1)):
        raise ConflictError(f"The report {number} was issued, so its order is kept, even after a withdrawal.")
    return find_to_change(db, name)


def remove(db: Transaction, name: str) -> None:
    dataset = find_to_remove(db, name)
    db.audit("dataset.remove", f"dataset:{name}", samples=describe(db, dataset).samples)
    versions.keep_stated_units(db, Property.dataset_id == dataset.id)
    db.execute(delete(Dataset).where(Dataset.id == dataset.id))


def page(db: Transaction, window: Window, *, orders: bool = True) -> Page[DatasetView]:
    query = select(Dataset) if orders else select(Dataset).where(Dataset.id.not_in(select(Order.id)))
    return paged(db, query.order_by(Dataset.name), window, each(lambda dataset: describe(db, dataset)))


def describe(db: Transaction, dataset: Dataset) -> DatasetView:
    sample_ids = select(Sample.id).where(Sample.dataset_id == dataset.id)
    counting = select(func.count(), func.count(StoredScan.sample_id.distinct()))
    scans, samples = db.execute(counting.where(StoredScan.sample_id.in_(sample_ids))).one()
    order = db.get(Order, dataset.id)
    entries = select(AuditEntry.created_at).where(AuditEntry.subject == f"dataset:{dataset.name}")
    return DatasetView.of(
        dataset,
        changed_at=db.scalar(entries.where(AuditEntry.action != "export").order_by(AuditEntry.id.desc()).limit(1)),
        samples=samples,
        scans=scans,
        excluded=count(db, sample_ids.where(Sample.exclusion.is_not(None), HAS_SCANS)),
        waiting=count(db, sample_ids) - samples,
        bands=None if dataset.wavelengths is None else len(dataset.wavelengths),
        range=None if dataset.wavelengths is None else grid.describe(dataset.wavelengths),
        region=None if dataset.wavelengths is None else region_of(dataset.wavelengths).name,
        wavenumber_range=None if dataset.wavelengths is None else wavenumber_range(dataset.wavelengths),
        properties=describe_properties(db, dataset),
        client=order.details["client"] if order else None,
    )
