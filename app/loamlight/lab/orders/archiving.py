"""Adding a finished order's analysed samples to the lab's archive."""

from dataclasses import replace

from loamlight.errors import ConflictError, InputError, Message
from loamlight.lab.datasets import properties
from loamlight.lab.orders import inputs, placing
from loamlight.lab.orders.measuring import measure
from loamlight.lab.orders.results import up_to_date
from loamlight.lab.uploads import storing
from loamlight.readers.reading import Reading
from loamlight.schemas.names import clean_id
from loamlight.schemas.readings import Reference
from loamlight.schemas.uploads import UploadReport
from loamlight.store.database import Store, Transaction


def contribution(store: Store, name: str) -> Reading:
    """The samples that have a sound scan and an analysis beyond doubt.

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
    ids, grouped_by = list(measured.scans), {version.grouped_by for version in given.versions}
    for sample in (ids[row] for row in measured.sound_rows):
        new_id = clean_id(f"{name}/{sample}")
        references = [
            Reference(new_id, version.property, values[sample], version.unit, methods[version.property])
            for version in given.versions
            if sample in (values := given.analyses[version.property]) and (sample, version.property) not in doubted
        ]
        if references:
            reading.references += references
            reading.scans += [replace(stored.scan, sample_id=new_id) for stored in measured.scans[sample]]
            groups = {key: f"{name}/{text}" for key, text in given.metadata[sample].items() if key in grouped_by}
            reading.metadata[new_id] = groups | {"order": name}
    if not reading.references:
        raise InputError(f"The order {name!r} has no analysed sample with a sound scan, so it has nothing to add.")
    return reading


def add(db: Transaction, name: str, archive: str, reading: Reading) -> UploadReport:
    """Adding the same order again brings its corrected values."""
    if placing.lookup(db, archive):
        raise InputError(Message(f"{archive!r} is a client's order; name the lab's own data set.", field="dataset"))
    db.audit("order.archive", f"dataset:{name}", archive=archive, samples=len(reading.metadata))
    return storing.add(db, archive, reading, [], storing.JoinRules(existing="replace"))
