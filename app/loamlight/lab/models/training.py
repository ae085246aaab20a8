"""From a data set's samples to a saved version, with the computing in between left to the caller."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from sqlalchemy import select

from loamlight.calibration import Pools
from loamlight.calibration.model import Calibration
from loamlight.calibration.moisture.learning import names_water
from loamlight.calibration.pools import FEWEST_LABELS
from loamlight.lab.datasets import properties
from loamlight.lab.datasets.selection import Selection
from loamlight.lab.models import versions
from loamlight.lab.uploads import adoption
from loamlight.schemas.assessment import Assessment
from loamlight.schemas.classes import in_unit
from loamlight.schemas.models import Trained
from loamlight.schemas.version_records import Exclusion, Record
from loamlight.spectra import grid
from loamlight.spectra.region import region_of, wavenumber_range
from loamlight.store.database import Transaction
from loamlight.store.tables import Dataset, Property, StoredScan


@dataclass(frozen=True, eq=False)
class Material:
    """All that training one property reads from the database."""

    dataset: str
    measured: Property
    pools: Pools
    hashes: dict[str, list[str]]  # of each labeled sample's scans
    excluded: list[Exclusion]
    notes: list[str]

    @classmethod
    def of(cls, selection: Selection, measured: Property, most_unlabeled: int) -> Self:
        pools = selection.pools(most_unlabeled)
        if len(pools.labels) < FEWEST_LABELS:  # then the unlabeled scans say what is familiar
            pools = replace(pools, instruments=selection.instruments(selection.members))
        return cls(
            dataset=selection.dataset.name,
            measured=measured,
            pools=pools,
            hashes=selection.of_scans(selection.labeled, StoredScan.sha256),
            excluded=[Exclusion(sample_id=member.name, reason=member.exclusion or "") for member in selection.excluded],
            notes=adoption.unused_values(selection.db, selection.dataset, measured) if selection.measured else [],
        )


def save(
    db: Transaction,
    model: str,
    material: Material,
    calibration: Calibration,
    assessment: Assessment,
    where: Mapping[str, Any],
) -> Trained:
    measured = material.measured
    if names_water(measured.name):
        calibration = replace(calibration, dryer=None)
    screened = [Exclusion(sample_id=name, reason="ROBPCA outlier") for name in assessment.outliers]
    screened += [Exclusion(sample_id=name, reason="Another material or quantity") for name in assessment.strays]
    record = Record(
        **dict(assessment) | {"notes": [*material.notes, *assessment.notes]},
        dataset=material.dataset,
        property=measured.name,
        label=measured.label,
        keyword=properties.keyword_of(measured) or None,
        unit=measured.unit,
        reference_method=measured.method,
        classes=in_unit(measured.classes, measured.unit),
        tolerance=measured.tolerance,
        decimals=measured.decimals,
        wavelength_range=grid.describe(calibration.wavelengths),
        region=region_of(calibration.wavelengths).name,
        wavenumber_range=wavenumber_range(calibration.wavelengths),
        value_range=(calibration.lowest, calibration.highest),
        instruments=material.pools.instruments,
        dries_scans=calibration.dryer is not None,
        trained_by=db.actor,
        where=where,
        excluded=[*material.excluded, *screened],
        scans={sample.sample_id: material.hashes[sample.sample_id] for sample in assessment.samples},
    )
    db.lock(f"dataset {material.dataset}")
    saved = versions.save(db, model, calibration, record, _owner(db, material), "model.train")
    confusion = versions.confusion_of(record, record.classes)
    return Trained(**dict(record), model=model, version=saved.version, served=saved.served, confusion=confusion)


def _owner(db: Transaction, material: Material) -> int | None:
    """The id of the version's property, unless its data set was removed meanwhile.

    A property that was only borrowed is added, without a unit, so that its later values can check the version.
    """
    measured = material.measured
    if measured.id:
        return measured.id if db.get(Property, measured.id) else None
    if not (dataset := db.scalar(select(Dataset).where(Dataset.name == material.dataset))):
        return None
    owner = properties.of_dataset(db, dataset).get(measured.name) or Property(dataset_id=dataset.id, name=measured.name)
    db.add(owner)
    db.flush()
    return owner.id
