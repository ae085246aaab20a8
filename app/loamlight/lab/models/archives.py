"""Data sets as archives that another data set borrows from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sqlalchemy import exists, select

from loamlight.arrays import Indices
from loamlight.calibration.borrowing.archive import Archive, check_archive, digest_of
from loamlight.calibration.borrowing.cache import LessonCache
from loamlight.errors import ConflictError, InputError
from loamlight.lab.datasets import catalogue, properties, scans
from loamlight.lab.datasets.selection import SelectedSample, Selection, selected
from loamlight.schemas.borrowing import ArchiveChoice, Borrow
from loamlight.schemas.units import conversion
from loamlight.spectra import Recipe, Spectra
from loamlight.store.database import Store, Transaction
from loamlight.store.tables import Property, ReferenceValue, StoredScan

FOLDER = "lessons"
FEWEST_TO_CONVERT = 3  # labels, to find how another property or unit relates to the project's


def sources(borrow: Borrow, measured: str) -> list[tuple[str, str]]:
    """Each data set with the property to borrow from it."""
    asked = [entry if isinstance(entry, ArchiveChoice) else ArchiveChoice(dataset=entry) for entry in borrow]
    return list(dict.fromkeys((source.dataset, source.property or measured) for source in asked))


def target(db: Transaction, dataset: str, measured: str, borrow: Borrow) -> Property:
    """The property to train. One that never had a value or a unit takes the archive's description, unsaved."""
    project = catalogue.find(db, dataset)
    if not borrow:
        return properties.find(db, project, measured)
    local = properties.of_dataset(db, project).get(measured) or Property(name=measured)
    if local.unit or (local.id and db.scalar(select(exists().where(ReferenceValue.property_id == local.id)))):
        return local
    lent = _lent_property(db, *sources(borrow, measured)[0])
    given = {column.key: getattr(local, column.key) for column in Property.__table__.columns}
    label = local.label or (lent.label if lent.name == measured else None)
    return Property(**given | {"unit": lent.unit, "label": label})


def check(project: Selection, measured: Property, borrow: Borrow, recipe: Recipe | None = None) -> None:
    """Refuse archives that cannot lend, without reading their spectra."""
    db, wavelengths = project.db, scans.grid_of(project.dataset)
    for name, lent_name in sources(borrow, measured.name):
        if name == project.dataset.name:
            raise InputError(f"The data set {name!r} cannot borrow from itself; name another one in `borrow`.")
        archive, lent = selected(db, name, lent_name), _lent_property(db, name, lent_name)
        values = np.array([member.value for member in archive.labeled], float)
        check_archive(name, values, scans.grid_of(archive.dataset), (recipe or Recipe()).needed_bands(wavelengths))
        if not _is_alike(lent, measured) and len(project.labeled) < FEWEST_TO_CONVERT:
            raise InputError(
                f"The archive {name!r} has {lent.name} ({lent.unit or 'no unit'}), not {measured.name}"
                f" ({measured.unit or 'no unit'}). Relating the two takes at least {FEWEST_TO_CONVERT} reference values"
                f" of the project, and there are {len(project.labeled)}; add some, or give both the same property and"
                " state their units."
            )


def opened(store: Store, db: Transaction, dataset: str, measured: str, borrow: Borrow) -> list[Archive]:
    wanted = target(db, dataset, measured, borrow)
    return [
        _archive(store, db, name, _lent_property(db, name, lent), wanted) for name, lent in sources(borrow, measured)
    ]


def _is_alike(lent: Property, measured: Property) -> bool:
    return lent.name == measured.name and conversion(lent.unit, measured.unit) is not None


def _archive(store: Store, db: Transaction, name: str, lent: Property, measured: Property) -> Archive:
    selection, factor = selected(db, name, lent.name), conversion(lent.unit, measured.unit) or 1
    members, labels, wavelengths = selection.labeled, selection.labels(), scans.grid_of(selection.dataset)
    hashes = _hashes(db, members)

    def read(rows: Indices) -> Spectra:
        """In a transaction of its own, since none stays open while a job computes."""
        wanted = [members[row] for row in rows]
        with store.read() as later:
            if _hashes(later, wanted) != [hashes[row] for row in rows]:
                raise ConflictError(f"The scans of {name!r} changed while they were being read; train again.")
            return scans.mean_spectra(later, catalogue.find(later, name), wanted)

    return Archive(
        name=name,
        labels=replace(labels, values=factor * labels.values),
        wavelengths=wavelengths,
        read=read,
        digest=digest_of(labels, wavelengths, hashes),
        property=lent.name,
        unit=lent.unit,
        conversion=factor,
        is_alike=_is_alike(lent, measured),
        cache=LessonCache(store.settings.data_dir / FOLDER),
    )


def _hashes(db: Transaction, members: Sequence[SelectedSample]) -> list[list[str]]:
    found = dict(scans.by_sample(db, [member.id for member in members], StoredScan.sha256, StoredScan.splices))
    return [[f"{scan.sha256} {scan.splices}" for scan in found.get(member.id, ())] for member in members]


def _lent_property(db: Transaction, dataset: str, name: str) -> Property:
    return properties.find(db, catalogue.find(db, dataset), name)
