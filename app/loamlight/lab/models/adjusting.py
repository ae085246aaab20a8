"""New versions from an old one: corrected, or transferred to another instrument."""

from dataclasses import dataclass, replace

from sqlalchemy import select

from loamlight.calibration import Calibration
from loamlight.calibration.adjustment import correction
from loamlight.calibration.adjustment.monitoring import shift_start
from loamlight.calibration.adjustment.transfer import MOST_STANDARDS, transfer
from loamlight.calibration.borrowing import account
from loamlight.errors import InputError
from loamlight.lab.datasets.selection import selected, some
from loamlight.lab.models import checking, versions
from loamlight.lab.models.loading import loaded
from loamlight.schemas.models import VersionView
from loamlight.schemas.performance import Correction
from loamlight.schemas.version_records import Adjustment, Origin, Record
from loamlight.store.database import Transaction
from loamlight.store.tables import ModelVersion, Property


@dataclass(frozen=True)
class Adjusted:
    """A version that is computed but not yet saved."""

    model: str
    calibration: Calibration
    record: Record
    property_id: int | None

    def save(self, db: Transaction) -> VersionView:
        # Its data set may have been removed while it was computed.
        owner = select(Property.id).where(Property.id == self.property_id).with_for_update(read=True, key_share=True)
        return versions.save(db, self.model, self.calibration, self.record, db.scalar(owner), "model.adjust")


def corrected(db: Transaction, name: str, number: int, wanted: Correction) -> Adjusted:
    """A bias that began during the period is corrected from the samples since then alone."""
    version, record = versions.with_record(db, name, number)
    checks, _ = checking.later_values(db, version, record, wanted)
    if start := shift_start(checks.predicted - checks.reference, checks.moments):
        began = f"A bias began with {checks.ids[start]}, predicted on {checks.moments[start]:%Y-%m-%d}"
        if (count := len(checks.ids) - start) < correction.FEWEST_CHECKS:
            raise InputError(f"{began}. A correction needs {correction.FEWEST_CHECKS} samples since then, not {count}.")
        record.notes.append(f"{began}, so only the {count} samples from then on were used for the correction.")
        checks = checks.since(start)
    original = loaded(db.models, version.sha256)[0]
    result = correction.correct(original, checks, record.expected_sep(), slope=wanted.slope)
    record.corrected_on += checks.ids
    if original.is_unconfirmed and (borrowed := record.borrowed):
        record.borrowed, record.value_range = account.confirmed(borrowed), (result[0].lowest, result[0].highest)
        record.notes = [record.borrowed.summary if note == borrowed.summary else note for note in record.notes]
    if result[1].rmse_after >= result[1].rmse_before:
        record.notes.append("The correction did not lower the cross-validated error; keep serving the version before.")
    return _derived(name, version, record, *result)


def transferred(
    db: Transaction, name: str, number: int, dataset: str, source: str | None, into: str | None
) -> Adjusted:
    """`dataset` holds the second instrument's scans of samples that `source` holds from the first."""
    version, record = versions.with_record(db, name, number)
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


def _derived(
    name: str, version: ModelVersion, record: Record, calibration: Calibration, change: Adjustment
) -> Adjusted:
    origin = Origin(model=name, version=version.number, sha256=version.sha256)
    adjustments = [*record.adjustments, change.model_copy(update={"applied_to": origin})]
    fields = {"adjustments": adjustments, "instruments": list(calibration.instruments)}
    return Adjusted(name, calibration, record.model_copy(update=fields), version.property_id)
