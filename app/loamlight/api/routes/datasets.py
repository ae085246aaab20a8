from fastapi import Response

from loamlight.api import access
from loamlight.api.access import Analyst, Call
from loamlight.api.downloads import BYTES, CSV, download, offered
from loamlight.api.intake import JsonReferences, JsonSpectra, described, receive
from loamlight.api.parameters import Number, Paging, Sent
from loamlight.lab.datasets import catalogue, export, originals, properties, removal
from loamlight.lab.orders import placing, receiving
from loamlight.lab.uploads import adoption, storing
from loamlight.readers.names import base_name
from loamlight.schemas.base import Page
from loamlight.schemas.datasets import DatasetView, FileView, NewDataset, PropertyChange, PropertyView
from loamlight.schemas.mappings import TablePreview
from loamlight.schemas.names import ColumnName
from loamlight.schemas.uploads import Adoptable, Adopted, Adoption, UploadFields, UploadReport
from loamlight.store.database import Transaction

router = access.router("/v1/datasets", "data sets")


class SpectraUpload(JsonSpectra, UploadFields):
    pass


class ReferenceUpload(JsonReferences, UploadFields):
    pass


@router.post("", status_code=201)
def create_dataset(call: Analyst, body: NewDataset) -> DatasetView:
    """With `order`, it is a client's order, whose samples get results."""
    name, order = body.name, body.order
    return call.write(lambda db: placing.place(db, name, order) if order else catalogue.create(db, name))


@router.get("")
def list_datasets(call: Analyst, window: Paging, orders: bool = True) -> Page[DatasetView]:
    """`orders=false` leaves out the clients' orders."""
    with call.read() as db:
        return catalogue.page(db, window, orders=orders)


@router.get("/{name}")
def get_dataset(call: Analyst, name: str) -> DatasetView:
    with call.read() as db:
        return catalogue.describe(db, catalogue.find(db, name))


@router.delete("/{name}", status_code=204)
def remove_dataset(call: Analyst, name: str) -> None:
    """Remove it with all its scans and values. Models trained on it keep working."""
    removal.remove(call.store, call.caller.name, name)


@router.post("/{name}/spectra", openapi_extra=described(UploadFields, SpectraUpload))
def upload_spectra(call: Analyst, name: str, sent: Sent) -> UploadReport:
    """Add scans, and any reference values that come with them."""
    return _upload(call, name, sent, SpectraUpload)


@router.post("/{name}/references", openapi_extra=described(UploadFields, ReferenceUpload))
def upload_references(call: Analyst, name: str, sent: Sent) -> UploadReport:
    """Add reference values. Those whose samples have no scan yet are kept until one arrives."""
    return _upload(call, name, sent, ReferenceUpload)


def _upload(call: Call, name: str, sent: Sent, body: type[SpectraUpload | ReferenceUpload]) -> UploadReport:
    with call.read() as db:
        known = receiving.known_spectra(call.store, db, catalogue.find(db, name))
    tables: list[TablePreview] = []
    previews = tables if "dry_run" in sent.fields else None
    reading, fields = receive(call.store, sent, UploadFields, body, known=known, previews=previews)

    def add(db: Transaction) -> UploadReport:
        return storing.add(call.store, db, name, reading, sent.files, fields)

    if fields.dry_run:
        return call.answer(call.rehearse(add).model_copy(update={"stored": False, "tables": tables}))
    report = call.write(add)
    if reading.references:
        report.notes[:0] = receiving.doubts(call.store, name)
    return report


@router.patch("/{name}/properties/{property:path}")
def change_property(call: Analyst, name: str, property: ColumnName, body: PropertyChange) -> PropertyView:
    """Set a property's unit, reference method, rounding or classes."""

    def change(db: Transaction) -> PropertyView:
        dataset = catalogue.find_to_change(db, name)
        changed = properties.change(db, dataset, property, body)
        receiving.check_settings(call.store, db, dataset, changed)
        return changed

    return call.write(change)


@router.delete("/{name}/properties", status_code=204)
def remove_property(call: Analyst, name: str, property: ColumnName) -> None:
    """Remove a property with all its values, such as a column that was misread. Its models keep working."""
    call.write(lambda db: properties.remove(db, catalogue.find_to_change(db, name), property))


@router.get("/{name}/export", response_class=Response, responses=offered(CSV))
def export_dataset(call: Analyst, name: str) -> Response:
    """The whole data set as a table that uploads again unchanged."""
    return download(f"{name}.csv", export.table(call.store, name), CSV)


@router.get("/{name}/files")
def list_files(call: Analyst, name: str, window: Paging) -> Page[FileView]:
    with call.read() as db:
        return originals.page(db, catalogue.find(db, name), window)


@router.get("/{name}/files/{file_id}", response_class=Response, responses=offered(BYTES))
def download_file(call: Analyst, name: str, file_id: Number) -> Response:
    """An uploaded file, byte for byte."""
    with call.read() as db:
        file = originals.find(db, catalogue.find(db, name), file_id)
    return download(base_name(file.name), originals.content(call.store, file))


@router.get("/{name}/adoptions")
def list_adoptable(call: Analyst, name: str) -> Adoptable:
    """Samples that have a value and no scan here, and that one of this data set's models predicted."""
    with call.read() as db:
        return Adoptable(sample_ids=list(adoption.adoptable(db, catalogue.find(db, name))))


@router.post("/{name}/adoptions")
def adopt_scans(call: Analyst, name: str, body: Adoption) -> Adopted:
    """Give them the scans that they were predicted from, so that training can use them."""
    return call.write(lambda db: adoption.adopt(call.store, db, name, body.sample_ids))
