"""Placing an order, and changing what it asks for."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import select

from loamlight.calibration.groups import plain
from loamlight.errors import InputError, Message, NotFoundError, listed
from loamlight.lab.datasets import catalogue, properties, samples
from loamlight.lab.models import panels, versions
from loamlight.schemas.datasets import DatasetView
from loamlight.schemas.models import VersionView
from loamlight.schemas.orders import Acceptance, NewOrder, OrderChange, OrderDetails
from loamlight.schemas.readings import Reference
from loamlight.store.columns import now
from loamlight.store.database import Transaction
from loamlight.store.tables import IS_CURRENT, Dataset, Order, ReferenceValue


def lookup(db: Transaction, name: str) -> Order | None:
    return db.scalar(select(Order).join(Dataset).where(Dataset.name == name))


def ordered_versions(db: Transaction, name: str) -> dict[str, VersionView]:
    """The version that estimates each of an order's properties. A data set that is no order has none."""
    order = lookup(db, name)
    found = (versions.view(*versions.find_version(db, *version)) for version in (order.versions if order else ()))
    return {version.property: version for version in found}


def find(db: Transaction, name: str) -> tuple[Dataset, Order]:
    dataset = catalogue.find(db, name)
    if order := db.get(Order, dataset.id):
        return dataset, order
    raise NotFoundError(f"The data set {name!r} is no order. Create one with `order`, which names its client.")


def find_to_change(db: Transaction, name: str) -> tuple[Dataset, Order]:
    catalogue.find_to_change(db, name)
    return find(db, name)


def place(db: Transaction, name: str, wanted: NewOrder) -> DatasetView:
    catalogue.create(db, name)
    dataset = catalogue.find(db, name)
    details = wanted.model_copy(update={"received_on": wanted.received_on or now().date()})
    order = Order(
        id=dataset.id,
        client=plain(wanted.client),
        details=details.model_dump(mode="json", include=set(OrderDetails.model_fields)),
        panel=wanted.panel,
        compositions=[],
    )
    _take_served_versions(db, dataset, order, wanted.models)
    db.add(order)
    db.audit("order.place", f"dataset:{name}", client=wanted.client, versions=dict(order.versions))
    return catalogue.describe(db, dataset)


def change(db: Transaction, name: str, wanted: OrderChange) -> None:
    order, fields = find_to_change(db, name)[1], wanted.model_dump(mode="json", exclude_unset=True)
    optional = ("client_address", "client_reference")
    if emptied := [field for field, value in fields.items() if value is None and field not in optional]:
        raise InputError(Message(f"An order needs its `{emptied[0]}`; give one.", field=emptied[0]))
    db.audit("order.change", f"dataset:{name}", before={field: order.details[field] for field in fields}, after=fields)
    order.details = order.details | fields
    order.client = plain(order.details["client"])


def renew(db: Transaction, name: str) -> None:
    """Estimate with the versions that are served now."""
    dataset, order = find_to_change(db, name)
    before = dict(order.versions)
    _take_served_versions(db, dataset, order, list(before))
    if dict(order.versions) != before:
        db.audit("order.renew", f"dataset:{name}", before=before, after=dict(order.versions))


def accept(db: Transaction, name: str, wanted: Acceptance) -> None:
    """Vouch for an analysis as it stands. A later value for the same sample is doubted afresh."""
    dataset, order = find_to_change(db, name)
    sample, owner = samples.find(db, dataset, wanted.sample_id), properties.find(db, dataset, wanted.property)
    query = select(ReferenceValue.value).filter_by(sample_id=sample.id, property_id=owner.id).where(IS_CURRENT)
    if (value := db.scalar(query)) is None:
        raise NotFoundError(f"Sample {sample.name!r} has no value of {owner.name}.")
    if (analysis := [sample.name, owner.name, value]) not in order.accepted:
        order.accepted = [*order.accepted, analysis]
    db.audit("analysis.accept", f"dataset:{name}", sample_id=sample.name, property=owner.name, value=value)


def _take_served_versions(db: Transaction, dataset: Dataset, order: Order, models: Sequence[str]) -> None:
    panel = panels.find_version(db, order.panel)[1] if order.panel else None
    names = dict.fromkeys([*(panel.members if panel else ()), *models])
    served = [versions.view(*versions.find_version(db, name)) for name in names]
    if twice := [name for name, count in Counter(version.property for version in served).items() if count > 1]:
        raise InputError(f"An order has one result for each property, and several models estimate {listed(twice)}.")
    order.versions = [[version.model, version.version] for version in served]
    if panel:  # a retrained one may have dropped fractions that the order still estimates
        taken = {part for composition in panel.wholes for part in composition["parts"]}
        kept = [composition for composition in order.compositions if taken.isdisjoint(composition["parts"])]
        order.compositions = [*panel.wholes, *kept]
    # From now on, an analysis in another unit or by another method is refused.
    headings = [
        Reference("", version.property, 0, unit=version.unit, method=version.reference_method, label=version.label)
        for version in served
    ]
    properties.register(db, dataset, headings)
