"""Uploaded files, kept byte for byte."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sqlalchemy import delete, exists, select

from loamlight.errors import NotFoundError
from loamlight.schemas.base import Page
from loamlight.schemas.datasets import FileView
from loamlight.schemas.readings import File
from loamlight.store.database import Store, Transaction
from loamlight.store.queries import Window, batches, each, paged, rows_among
from loamlight.store.tables import Dataset, FilePart, OriginalFile, StoredScan

PART_BYTES = 2**23


def keep(db: Transaction, dataset: Dataset, files: Mapping[int, File]) -> dict[int, int]:
    """Store the files that are not there yet. Returns each one's row id, under the key it came with."""
    identities = {key: (hashlib.sha256(file.content).hexdigest(), file.name) for key, file in files.items()}
    query = select(OriginalFile.sha256, OriginalFile.name, OriginalFile.id).where(OriginalFile.dataset_id == dataset.id)

    def stored() -> dict[tuple[str, str], int]:
        rows = rows_among(db, query, OriginalFile.sha256, {sha256 for sha256, _ in identities.values()})
        return {(sha256, name): file_id for sha256, name, file_id in rows}

    ids = stored()
    if new := {identity: files[key].content for key, identity in identities.items() if identity not in ids}:
        rows = [
            {"dataset_id": dataset.id, "sha256": sha256, "name": name, "size": len(content)}
            for (sha256, name), content in new.items()
        ]
        db.insert(OriginalFile, rows)
        ids = stored()
        parts = (
            {"file_id": ids[identity], "position": start, "content": memoryview(content)[start : start + PART_BYTES]}
            for identity, content in new.items()
            for start in range(0, len(content), PART_BYTES)
        )
        for batch in batches(parts, 16):
            db.insert(FilePart, batch)
    return {key: ids[identity] for key, identity in identities.items()}


def has_all(db: Transaction, dataset: Dataset, files: Sequence[File]) -> bool:
    """Whether there are files, and each was uploaded before, under any name."""
    hashes = {hashlib.sha256(file.content).hexdigest() for file in files}
    query = select(OriginalFile.sha256).where(OriginalFile.dataset_id == dataset.id)
    return bool(hashes) and hashes == {sha256 for (sha256,) in rows_among(db, query, OriginalFile.sha256, hashes)}


def drop_unused(db: Transaction, file_ids: Iterable[int | None]) -> None:
    """Delete those of these files from which no stored scan comes any more."""
    unused = ~exists().where(StoredScan.file_id == OriginalFile.id)
    db.execute(delete(OriginalFile).where(OriginalFile.id.in_(set(file_ids)), unused))


def page(db: Transaction, dataset: Dataset, window: Window) -> Page[FileView]:
    query = select(OriginalFile).where(OriginalFile.dataset_id == dataset.id).order_by(OriginalFile.id)
    return paged(db, query, window, each(FileView.model_validate))


def find(db: Transaction, dataset: Dataset, file_id: int) -> FileView:
    file = db.get(OriginalFile, file_id)
    if file is None or file.dataset_id != dataset.id:
        raise NotFoundError(f"The data set {dataset.name!r} has no file {file_id}; list its files for their ids.")
    return FileView.model_validate(file)


def content(store: Store, file: FileView) -> Iterator[bytes]:
    for start in range(0, file.size, PART_BYTES):
        with store.read() as db:  # a slow download holds no connection
            part = db.scalar(select(FilePart.content).filter_by(file_id=file.id, position=start))
        if part is None:
            raise NotFoundError(f"The file {file.name!r} was removed during its download.")
        yield part
