"""Adding a finished order's analysed samples to the lab's archive."""

from dataclasses import replace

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
from loamlight.store.tables import Dataset, Sample, StoredResult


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
    taken_back = _take_back(db, name, catalogue.find_to_change(db, archive), reading)
    if not (reading.references or taken_back):
        problem = f"The order {name!r} has no analysed sample with a sound scan, so it has nothing to add."
        raise InputError(problem, *reading.notes)
    db.audit("order.archive", f"dataset:{name}", archive=archive, samples=len(reading.metadata))
    report = storing.add(store, db, archive, reading, [], UploadFields(existing="replace"))
    if taken_back:
        report.notes.insert(0, f"Values of {listed(taken_back)} were taken out, since the order no longer gives them.")
    return report


def _take_back(db: Transaction, name: str, archive: Dataset, reading: Reading) -> list[str]:
    """Remove what the order gave earlier and `reading` lacks. Returns the samples that lost a value.

    The order's history tells its values from those that the lab entered in the archive itself, which stay.
    """
    history = select(StoredResult.sample_id, StoredResult.property).filter_by(order_id=placing.find(db, name)[1].id)
    history = history.where(StoredResult.content["source"].as_string() == "analysis").distinct()
    ever_given = {(f"{name}/{sample}", measured) for sample, measured in db.execute(history)}
    outdated = ever_given - {(item.sample_id, item.property) for item in reading.references}
    digests = scans.known_hashes(db, archive, reading.scans)
    given_scans = {(scan.sample_id, digest) for scan, digest in zip(reading.scans, digests, strict=True)}
    in_archive, taken_back = select(Sample).filter_by(dataset_id=archive.id), []
    for (sample,) in list(rows_among(db, in_archive, Sample.name, {sample_id for sample_id, _ in ever_given})):
        held = samples.describe(db, archive, sample)
        if withdrawn := [measured for measured in held.references if (sample.name, measured) in outdated]:
            taken_back.append(sample.name)
        for measured in withdrawn:
            references.withdraw(db, archive, sample, measured)
        if sample.name in reading.metadata:
            for scan in held.scans:
                if (sample.name, scan.sha256) not in given_scans and scan.file_id is None:  # a copied scan has no file
                    corrections.remove_scan(db, archive, corrections.find_scan(db, archive, scan.id))
        elif len(withdrawn) == len(held.references):
            corrections.remove_sample(db, archive, sample)
    return sorted(taken_back)
