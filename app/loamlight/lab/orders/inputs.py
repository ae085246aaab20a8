"""All that an order's results rest on, read at one moment."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from natsort import natsorted
from sqlalchemy import select

from loamlight.arrays import Floats, Mask
from loamlight.errors import InputError, Message
from loamlight.lab.datasets import properties, scans
from loamlight.lab.predictions import control_soils, instruments, serving
from loamlight.lab.predictions.control_soils import control_of
from loamlight.lab.predictions.instruments import Instrument, Scanning
from loamlight.lab.predictions.serving import Served
from loamlight.schemas.classes import in_unit
from loamlight.schemas.panels import Composition
from loamlight.schemas.units import same_unit
from loamlight.spectra.scan import Scan
from loamlight.store.database import Store, Transaction
from loamlight.store.tables import IS_CURRENT, Dataset, Order, Property, ReferenceValue, Sample, StoredScan


@dataclass(frozen=True)
class OrderScan:
    scan: Scan
    sha256: str
    is_held: bool  # a control soil had failed on its instrument


@dataclass(frozen=True)
class OrderInputs:
    """Without control soils and excluded samples, and sorted, so that the way in which they arrived leaves no trace."""

    versions: list[Served]
    compositions: list[Composition]
    level: float
    scans: dict[str, list[OrderScan]]  # by sample; one that has only analyses is not among them
    metadata: dict[str, dict[str, str]]  # of every sample
    analyses: dict[str, dict[str, float]]  # by property and sample
    accepted: set[tuple[str, str]]  # sample and property

    def reference(self, version: Served) -> Floats:
        """Of each scanned sample; NaN where there is none."""
        return np.array([self.analyses[version.property].get(name, np.nan) for name in self.scans])

    def is_accepted(self, version: Served) -> Mask:
        return np.array([(name, version.property) in self.accepted for name in self.scans], bool)


def versions_of(store: Store, db: Transaction, dataset: Dataset, order: Order) -> list[Served]:
    """Load an order's versions.

    Classes, a tolerance or decimals that are set on the order's own property go before the model's.
    """
    described, versions = properties.of_dataset(db, dataset), []
    for model, number in order.versions:
        version = serving.served(store, model, number)
        version = replace(version, decimals=version.printed_decimals)
        if owner := described.get(version.property):
            check_unit(version, owner.unit)
            unit, asked = version.unit or owner.unit, version.criteria
            criteria = asked.of(
                owner.name, unit, in_unit(owner.classes, unit) or asked.classes, owner.tolerance or asked.tolerance
            )
            decimals = version.decimals if owner.decimals is None else owner.decimals
            version = replace(version, criteria=criteria, decimals=decimals, unit=unit)
        versions.append(version)
    return versions


def check_unit(version: Served, unit: str | None) -> None:
    """An order has the unit of its model, so that its analyses, settings and estimates never need converting."""
    if not same_unit(unit, version.unit):
        problem = (
            f"The model {version.model!r} estimates {version.label} in {version.unit}, so the order cannot have it in"
            f" {unit}. Use {version.unit} in the order's settings and analyses; a new unit converts no stored value."
        )
        raise InputError(Message(problem, field="unit"))


def conditions(db: Transaction, order: Order, versions: list[Served]) -> str:
    """A hash of what can change an order's results from outside its data set."""
    asked = [(version.criteria, version.label, version.unit, version.decimals) for version in versions]
    return hashlib.sha256(
        ascii([asked, sorted(control_soils.marked(db)), sorted(_held_scans(db, order, versions))]).encode()
    ).hexdigest()


def read(db: Transaction, dataset: Dataset, order: Order, versions: list[Served]) -> OrderInputs:
    controls = control_soils.marked(db)
    query = select(Sample.id, Sample.name, Sample.attributes, Sample.joined_ids).order_by(Sample.name)
    rows = natsorted(db.execute(query.filter_by(dataset_id=dataset.id, exclusion=None)), lambda row: row.name)
    samples = {row.id: row for row in rows if not control_of(row.name, controls)}
    names = {key: row.name for key, row in samples.items()}
    # An analysis stays accepted when its sample is renamed, merged or regrouped.
    known_as = [(row.name, alias) for row in samples.values() for alias in (row.name, *(row.joined_ids or ()))]
    acceptances = set(map(tuple, order.accepted))
    analyses, accepted = {}, set()
    for version in versions:
        measured = version.property
        analyses[measured] = values = _analyses(db, dataset, measured, names)
        accepted |= {(name, measured) for name, alias in known_as if (alias, measured, values.get(name)) in acceptances}
    return OrderInputs(
        versions=versions,
        compositions=[Composition.model_validate(composition) for composition in order.compositions],
        level=order.details["level"],
        scans=_scans(db, dataset, names, _held_scans(db, order, versions)),
        metadata={row.name: row.attributes for row in samples.values()},
        analyses=analyses,
        accepted=accepted,
    )


def _held_scans(db: Transaction, order: Order, versions: list[Served]) -> set[int]:
    """The ids of those that were made while a control soil showed their instrument to have failed."""
    if not control_soils.marked(db) or (bands := db.get_one(Dataset, order.id).wavelengths) is None:
        return set()
    query = select(StoredScan.id, StoredScan.instrument, StoredScan.taken_at, StoredScan.created_at, StoredScan.sha256)
    rows = db.execute(query.join(Sample).where(Sample.dataset_id == order.id)).all()
    made = [Scanning(Instrument.of(row.instrument, bands), row.taken_at, row.created_at, row.sha256) for row in rows]
    states = instruments.states(db, made, [version.model for version in versions])
    return {row.id for row, found in zip(rows, states, strict=True) if found.state == "failed"}


def _scans(
    db: Transaction, dataset: Dataset, names: dict[int, str], held: Collection[int]
) -> dict[str, list[OrderScan]]:
    stored = scans.whole_rows(db, list(names))
    return {
        name: [
            OrderScan(scans.as_scan(row, name, scans.grid_of(dataset)), row.sha256, row.id in held)
            for row in sorted(stored[key], key=lambda row: row.sha256)
        ]
        for key, name in names.items()
        if key in stored
    }


def _analyses(db: Transaction, dataset: Dataset, measured: str, names: dict[int, str]) -> dict[str, float]:
    query = select(ReferenceValue.sample_id, ReferenceValue.value).join(Property)
    rows = db.execute(query.where(Property.dataset_id == dataset.id, Property.name == measured, IS_CURRENT))
    return {names[key]: value for key, value in rows if key in names}
