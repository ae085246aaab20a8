"""New versions from an old one: corrected, or transferred to another instrument."""

from dataclasses import dataclass, replace

from sqlalchemy import select

from loamlight.calibration import Calibration
from loamlight.calibration.adjustment import correction, evidence
from loamlight.calibration.adjustment.monitoring import CheckValues, shift_start
from loamlight.calibration.adjustment.transfer import MOST_STANDARDS, transfer
from loamlight.calibration.borrowing import account
from loamlight.calibration.model import OWNER
from loamlight.errors import InputError, Message
from loamlight.lab.datasets.selection import selected, some
from loamlight.lab.models import checking, versions
from loamlight.lab.models.loading import loaded
from loamlight.lab.predictions import kept_scans
from loamlight.regressors.folds import sampled_rows
from loamlight.schemas.models import VersionView
from loamlight.schemas.names import names_client
from loamlight.schemas.performance import Correction
from loamlight.schemas.version_records import Adjustment, Origin, Record
from loamlight.spectra import Spectra
from loamlight.spectra.scan import on_one_grid
from loamlight.store.database import Transaction
from loamlight.store.tables import Batch, ModelVersion, Property, RunDetail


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
    """The version, corrected. A bias that began during the period is corrected from the samples since then alone."""
    version, record = versions.with_record(db, name, number)
    checks, _ = checking.later_values(db, version, record, wanted)
    if start := shift_start(checks.predicted - checks.reference, checks.moments, checks.groups):
        began = f"A bias began with {checks.ids[start]}, predicted on {checks.moments[start]:%Y-%m-%d}"
        if (count := len(checks.ids) - start) < correction.FEWEST_CHECKS:
            raise InputError(f"{began}. A correction needs {correction.FEWEST_CHECKS} samples since then, not {count}.")
        record.notes.append(f"{began}, so only the {count} samples from then on were used for the correction.")
        checks = checks.since(start)
    original = loaded(db.models, version.sha256)[0]
    calibration, change = correction.correct(original, checks, record.expected_sep(), slope=wanted.slope)
    after = (change.offset or 0) + (change.slope or 1) * checks.predicted
    scans, serves_others = _kept_scans(db, checks, original), _serves_others(db, version, evidence.main_client(checks))
    change.scope = evidence.scope_of(original, checks, after, scans, serves_others)
    if change.scope.basis == "calibration" and change.samples < evidence.CONVINCING and not original.is_unconfirmed:
        calibration = evidence.allowing_for_other_soils(calibration, original, checks, after)
        doubt = (
            f"The {change.samples} check samples may be of one region, so the intervals allow for soils without their"
            f" bias. For narrower ones, correct version {number} with {evidence.CONVINCING}, or with several clients'."
        )
        record.notes.append(Message(doubt, "correction_unsure"))
    record.corrected_on += checks.ids
    if original.is_unconfirmed and (borrowed := record.borrowed):
        record.borrowed, record.value_range = account.confirmed(borrowed), (calibration.lowest, calibration.highest)
        record.notes = [record.borrowed.summary if note == borrowed.summary else note for note in record.notes]
    if change.rmse_after >= change.rmse_before:
        advice = "The correction did not lower the cross-validated error; keep serving the version before."
        record.notes.append(Message(advice, "correction_no_gain"))
    return _derived(name, version, record, calibration, change)


def transferred(
    db: Transaction, name: str, number: int, dataset: str, source: str | None, into: str | None
) -> Adjusted:
    """The version, transferred. `dataset` holds the second instrument's scans, and `source` the first's."""
    version, record = versions.with_record(db, name, number)
    if dataset == (source or record.dataset):
        raise InputError("Upload the second instrument's scans to a data set of their own, and name that one.")
    first, second = selected(db, source or record.dataset), selected(db, dataset)
    on_first = {member.name: member for member in first.members}
    standards = some([member for member in second.members if member.name in on_first], MOST_STANDARDS)
    calibration, change, notes = transfer(
        loaded(db.models, version.sha256)[0],
        first.spectra([on_first[member.name] for member in standards]),
        second.spectra(standards),
        record.expected_sep(),
        second.instruments(standards),
    )
    record.notes += notes
    return replace(_derived(name, version, record, calibration, change), model=into or name)


def _kept_scans(db: Transaction, checks: CheckValues, calibration: Calibration) -> Spectra:
    hashes = [checks.scans[row] for row in sampled_rows(len(checks.scans), evidence.MOST_SCANS)]
    return on_one_grid(list(kept_scans.by_hash(db, hashes).values()), calibration.wavelengths, OWNER)


def _serves_others(db: Transaction, version: ModelVersion, client: str) -> bool:
    """Whether the model has results for another client than this one."""
    details = select(RunDetail.name).join(Batch, Batch.run_id == RunDetail.run_id).join(ModelVersion).distinct()
    others = details.where(ModelVersion.model_id == version.model_id, RunDetail.text.not_in([client, ""]))
    return bool(client) and any(map(names_client, db.scalars(others)))


def _derived(
    name: str, version: ModelVersion, record: Record, calibration: Calibration, change: Adjustment
) -> Adjusted:
    origin = Origin(model=name, version=version.number, sha256=version.sha256)
    adjustments = [*record.adjustments, change.model_copy(update={"applied_to": origin})]
    fields = {"adjustments": adjustments, "instruments": list(calibration.instruments)}
    return Adjusted(name, calibration, record.model_copy(update=fields), version.property_id)
