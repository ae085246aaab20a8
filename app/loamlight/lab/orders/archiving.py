"""Adding a finished order's analysed samples to the lab's archive."""

from dataclasses import replace
from typing import TypedDict

from sqlalchemy import select

from loamlight.arrays import by_key
from loamlight.errors import ConflictError, InputError, Message, listed
from loamlight.lab.datasets import catalogue, corrections, properties, references, samples, scans
from loamlight.lab.orders import inputs, placing
from loamlight.lab.orders.measuring import dry_scans, measure
from loamlight.lab.orders.results import up_to_date
from loamlight.lab.uploads import storing
from loamlight.readers.reading import Reading
from loamlight.schemas.names import clean_id
from loamlight.schemas.readings import Reference
from loamlight.schemas.uploads import UploadFields, UploadReport
from loamlight.store.database import Store, Transaction
from loamlight.store.queries import rows_among
from loamlight.store.tables import AuditEntry, Dataset, Sample


class Copy(TypedDict):
    """What the archive was given of one sample, as the audit trail records it."""

    values: dict[str, float]  # by property
    scans: list[str]  # their hashes


def contribution(store: Store, name: str) -> Reading:
    """The samples that have a sound, dry scan and an analysis beyond doubt.

    Other clients have a sample 1 and a profile 1 too, so ids and groups are prefixed with the order's name.
    """
    with up_to_date(store, name) as (db, dataset, order):
        if order.reported_digest != order.digest:
            raise ConflictError("An order joins the archive once its results are reported; issue its report first.")
        given = inputs.read(db, dataset, order, inputs.versions_of(store, db, dataset, order))
        findings = order.overview["properties"]
        methods = {measured: row.method for measured, row in properties.of_dataset(db, dataset).items()}
    doubted = {(doubt["sample_id"], found["property"]) for found in findings for doubt in found["doubtful"]}
    measured, reading = measure(given), Reading()
    grouped_by = {version.grouped_by for version in given.versions}
    analyses = [
        Reference(sample, version.property, values[sample], version.unit, methods[version.property])
        for sample in measured.sound_ids
        for version in given.versions
        if sample in (values := given.analyses[version.property]) and (sample, version.property) not in doubted
    ]
    analysed = by_key(analyses, lambda item: item.sample_id)
    dry = dry_scans(given.versions, {sample: measured.scans[sample] for sample in analysed})
    for sample, its_scans in dry.items():
        if its_scans:
            new_id = clean_id(f"{name}/{sample}")
            reading.references += [replace(item, sample_id=new_id) for item in analysed[sample]]
            reading.scans += [replace(scan, sample_id=new_id) for scan in its_scans]
            groups = {key: f"{name}/{text}" for key, text in given.metadata[sample].items() if key in grouped_by}
            reading.metadata[new_id] = groups | {"order": name}
    if moist := [sample for sample, its_scans in dry.items() if not its_scans]:
        reading.notes.append(f"The scans of {listed(moist)} look moist, and are left out; training needs dry ones.")
    return reading


def add(store: Store, db: Transaction, name: str, archive: str, reading: Reading) -> UploadReport:
    """Adding the same order again brings all its corrections."""
    if placing.lookup(db, archive):
        raise InputError(Message(f"{archive!r} is a client's order; name the lab's own data set.", field="dataset"))
    dataset = catalogue.find_to_change(db, archive)
    copies = _copies(db, dataset, reading)
    taken_back = _take_back(db, dataset, _last_copies(db, name, archive), copies)
    if not (reading.references or taken_back):
        problem = f"The order {name!r} has no analysed sample with a sound scan, so it has nothing to add."
        raise InputError(problem, *reading.notes)
    db.audit("order.archive", f"dataset:{name}", archive=archive, samples=len(copies), copies=copies)
    report = storing.add(store, db, archive, reading, [], UploadFields(existing="replace"))
    if taken_back:
        report.notes.insert(0, f"Values of {listed(taken_back)} were taken out, since the order no longer gives them.")
    return report


def _copies(db: Transaction, archive: Dataset, reading: Reading) -> dict[str, Copy]:
    copies = {sample_id: Copy(values={}, scans=[]) for sample_id in reading.metadata}
    for item in reading.references:
        copies[item.sample_id]["values"][item.property] = item.value
    for scan, sha256 in zip(reading.scans, scans.known_hashes(db, archive, reading.scans), strict=True):
        copies[scan.sample_id]["scans"].append(sha256)
    return copies


def _last_copies(db: Transaction, name: str, archive: str) -> dict[str, Copy]:
    entries = select(AuditEntry.detail).filter_by(subject=f"dataset:{name}", action="order.archive")
    details = db.scalars(entries.order_by(AuditEntry.id.desc()))
    return next((detail.get("copies", {}) for detail in details if detail["archive"] == archive), {})


def _take_back(db: Transaction, archive: Dataset, earlier: dict[str, Copy], copies: dict[str, Copy]) -> list[str]:
    """Remove what was copied `earlier` and is not now. Returns the samples that lost a value.

    Whatever the lab entered or changed in the archive itself stays.
    """
    in_archive, taken_back = select(Sample).filter_by(dataset_id=archive.id), []
    for (sample,) in list(rows_among(db, in_archive, Sample.name, set(earlier))):
        held, before = samples.describe(db, archive, sample), earlier[sample.name]
        now = copies.get(sample.name, Copy(values={}, scans=[]))
        old_scans = [scan for scan in held.scans if scan.sha256 in before["scans"] and scan.sha256 not in now["scans"]]
        old_values = [
            measured
            for measured, value in held.references.items()
            if before["values"].get(measured) == value and measured not in now["values"]
        ]
        for measured in old_values:
            references.withdraw(db, archive, sample, measured)
        if old_values:
            taken_back.append(sample.name)
        if sample.name in copies:
            for scan in old_scans:
                corrections.remove_scan(db, archive, corrections.find_scan(db, archive, scan.id))
        elif len(old_values) == len(held.references) and len(old_scans) == len(held.scans):
            corrections.remove_sample(db, archive, sample)
    return sorted(taken_back)
