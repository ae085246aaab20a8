"""Keeping a model honest in service: checks against later reference values, and adjusted versions."""

from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import select

from loamlight.arrays import Floats
from loamlight.calibration import Calibration
from loamlight.calibration.adjustment import correction
from loamlight.calibration.adjustment.monitoring import monitor
from loamlight.calibration.adjustment.transfer import MOST_STANDARDS, transfer
from loamlight.errors import InputError, NotFoundError
from loamlight.lab.datasets import catalogue, properties
from loamlight.lab.datasets.selection import selected, some
from loamlight.lab.models import versions
from loamlight.lab.models.loading import current, loaded
from loamlight.readers import agree
from loamlight.schemas.models import VersionView
from loamlight.schemas.performance import PerformanceView
from loamlight.schemas.version_records import Adjustment, Origin, Record
from loamlight.store.database import Transaction
from loamlight.store.tables import IS_CURRENT, Batch, ModelVersion, Prediction, ReferenceValue, Sample


@dataclass(frozen=True)
class Adjusted:
    """A version that is computed but not yet saved."""

    model: str
    calibration: Calibration
    record: Record
    property_id: int | None

    def save(self, db: Transaction) -> VersionView:
        return versions.save(db, self.model, self.calibration, self.record, self.property_id, "model.adjust")


def performance(db: Transaction, name: str, number: int | None, dataset: str | None) -> PerformanceView:
    """`dataset` holds the later reference values; by default it is the one the version was trained on."""
    version, record = _version(db, name, number)
    ids, (predicted, reference, _) = _checks(db, version, record, dataset)
    found = monitor(ids, predicted, reference, record.expected_sep())
    return PerformanceView(**dict(found), model=name, version=version.number, dataset=dataset or record.dataset)


def corrected(db: Transaction, name: str, number: int, dataset: str | None, *, slope: bool) -> Adjusted:
    version, record = _version(db, name, number)
    ids, (predicted, reference, novelty) = _checks(db, version, record, dataset)
    original = loaded(db.models, version.sha256)[0]
    result = correction.correct(original, ids, predicted, reference, novelty, slope=slope)
    record.corrected_on += ids
    if result[1].rmse_after >= result[1].rmse_before:
        record.notes.append("The correction did not lower the cross-validated error; keep serving the version before.")
    return _derived(name, version, record, *result)


def transferred(
    db: Transaction, name: str, number: int, dataset: str, source: str | None, into: str | None
) -> Adjusted:
    """`dataset` holds the second instrument's scans of samples that `source` holds from the first."""
    version, record = _version(db, name, number)
    if dataset == (source or record.dataset):
        raise InputError("Upload the second instrument's scans to a data set of their own, and name that one.")
    first, second = selected(db, source or record.dataset), selected(db, dataset)
    on_first = {member.name: member for member in first.members}
    standards = some([member for member in second.members if member.name in on_first], MOST_STANDARDS)
    result = transfer(
        loaded(db.models, version.sha256)[0],
        first.spectra([on_first[member.name] for member in standards]),
        second.spectra(standards),
        record.expected_sep(),
        second.instruments(standards),
    )
    return replace(_derived(name, version, record, *result), model=into or name)


def _version(db: Transaction, name: str, number: int | None) -> tuple[ModelVersion, Record]:
    version = versions.find_version(db, name, number)[1]
    return version, Record.model_validate(current(version.record))


def _derived(
    name: str, version: ModelVersion, record: Record, calibration: Calibration, change: Adjustment
) -> Adjusted:
    origin = Origin(model=name, version=version.number, sha256=version.sha256)
    fields = {"derived_from": origin, "adjustment": change, "instruments": list(calibration.instruments)}
    return Adjusted(name, calibration, record.model_copy(update=fields), version.property_id)


def _checks(db: Transaction, version: ModelVersion, record: Record, dataset: str | None) -> tuple[list[str], Floats]:
    """Each sample's latest sound prediction, reference value and novelty, unless the sample shaped the version."""
    name = dataset or record.dataset
    try:
        owner = properties.find(db, catalogue.find(db, name), record.property)
    except NotFoundError:
        raise NotFoundError(
            f"To check this model, upload {record.property} values of samples that it predicted to a data set {name!r}."
        ) from None
    if not agree(owner.unit, record.unit):
        raise InputError(f"The model estimates in {record.unit}, but these reference values are in {owner.unit}.")
    if not agree(owner.method, record.reference_method):
        raise InputError(f"The model follows {record.reference_method}, but these values are by {owner.method}.")
    query = (
        select(Prediction.sample_id, Prediction.value, ReferenceValue.value, Prediction.novelty)
        .join(Batch)
        .join(Sample, (Sample.name == Prediction.sample_id) & (Sample.dataset_id == owner.dataset_id))
        .join(ReferenceValue, ReferenceValue.sample_id == Sample.id)
        .where(Batch.version_id == version.id, ReferenceValue.property_id == owner.id, IS_CURRENT)
        .where(Prediction.status == "ok")
        .order_by(Prediction.id.desc())
    )
    seen = {sample.sample_id for sample in record.samples if sample.set == "calibration"}
    seen.update(record.corrected_on)
    latest: dict[str, list[float | None]] = {}
    for sample_id, *numbers in db.execute(query):
        if sample_id not in seen:
            latest.setdefault(sample_id, numbers)
    return list(latest)[::-1], np.array(list(latest.values())[::-1], float).reshape(-1, 3).T
