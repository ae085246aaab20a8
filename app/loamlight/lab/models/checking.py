"""A version against reference values that arrived after its predictions."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from sqlalchemy import select

from loamlight.calibration.adjustment.monitoring import CheckValues, Expectation, monitor
from loamlight.calibration.groups import cells, columns_of, plain
from loamlight.errors import InputError, NotFoundError
from loamlight.lab.datasets import catalogue, properties
from loamlight.lab.models import versions
from loamlight.schemas.base import Page
from loamlight.schemas.flags import needs_rescan, status_of
from loamlight.schemas.models import ModelView
from loamlight.schemas.names import names_client
from loamlight.schemas.performance import CheckSamples, PerformanceView
from loamlight.schemas.units import ceiling, same_method, same_unit
from loamlight.schemas.version_records import Record
from loamlight.store.database import Transaction
from loamlight.store.queries import Window, each, in_period, paged
from loamlight.store.tables import IS_CURRENT, Batch, Model, ModelVersion, Prediction, Property, ReferenceValue, Sample

RECENT = 50  # check samples, on which a list judges a model; among thousands, even a harmless bias is significant
UNCOUNTED = 30  # the samples that an error is taken to rest on, if it comes from an archive
# Columns that describe a scan, and so may differ between two scans of one sample.
_OF_THE_SCAN = re.compile(
    r"operat|op[ée]rateur|operador|technician|analyst|bediener|bearbeiter|laborant|scan|measured|instrument|spectrometer"
    r"|comment|remark|bemerkung|^(user|notes?|run|batch|tray|cup|position|rep(licate)?|file( ?name)?|time(stamp)?)$"
)


def performance(db: Transaction, name: str, number: int | None, wanted: CheckSamples) -> PerformanceView:
    version, record = versions.with_record(db, name, number)
    checks, left_out = later_values(db, version, record, wanted)
    found, dataset = monitor(checks, _expectation(record)), wanted.dataset or record.dataset
    return PerformanceView(**dict(found), model=name, version=version.number, dataset=dataset, left_out=left_out)


def describe(db: Transaction, model: Model) -> ModelView:
    """Describe a model, with the checks that its served version fails on its recent reference values."""
    described = versions.describe(db, model)
    version, record = versions.with_record(db, model.name, None)
    with suppress(InputError, NotFoundError):  # there is nothing to check it against
        checks, _ = later_values(db, version, record, CheckSamples())
        described.failed_checks = monitor(checks.since(-RECENT), _expectation(record)).failures()
    return described


def page(db: Transaction, window: Window) -> Page[ModelView]:
    return paged(db, select(Model).order_by(Model.name), window, each(lambda model: describe(db, model)))


def later_values(
    db: Transaction, version: ModelVersion, record: Record, wanted: CheckSamples
) -> tuple[CheckValues, dict[str, int]]:
    """Pair each sample's latest usable prediction in the period with its reference value.

    Samples that shaped or validated the version do not count. It also counts those left out, by reason.
    """
    owner = _comparable_property(db, record, wanted.dataset or record.dataset)
    query = (
        select(Prediction.sample_id, Prediction.value, Prediction.novelty, Prediction.status, Prediction.flags)
        .add_columns(Prediction.attributes, Prediction.scans, Batch.created_at, Sample.exclusion)
        .add_columns(ReferenceValue.value.label("reference"))
        .join(Batch)
        .join(Sample, (Sample.name == Prediction.sample_id) & (Sample.dataset_id == owner.dataset_id))
        .join(ReferenceValue, ReferenceValue.sample_id == Sample.id)
        .where(Batch.version_id == version.id, ReferenceValue.property_id == owner.id, IS_CURRENT)
        .where(*in_period(Batch.created_at, wanted.since, wanted.until))
    )
    seen = {row.sample_id: "trained_on" if row.set == "calibration" else "validated_on" for row in record.samples}
    seen |= dict.fromkeys(record.corrected_on, "corrected_on")
    latest: dict[str, Any] = {}
    reasons: dict[str, str] = {}
    found = db.execute(query.order_by(Prediction.id.desc())).all()
    seen = dict.fromkeys(reused_ids(found), "id_reused") | seen
    for row in found:
        if reason := seen.get(row.sample_id) or _reason_to_leave_out(row, record, wanted):
            reasons.setdefault(row.sample_id, reason)
        else:
            latest.setdefault(row.sample_id, row)
    rows = list(latest.values())[::-1]
    numbers = np.array([(row.value, row.reference, row.novelty) for row in rows], float).reshape(-1, 3).T
    left_out = Counter(reason for name, reason in reasons.items() if name not in latest)
    ids, moments = [row.sample_id for row in rows], [row.created_at for row in rows]
    groups = cells(record.grouping.by if record.grouping else "", ids, columns_of([row.attributes for row in rows]))
    clients = [next((plain(text) for name, text in row.attributes.items() if names_client(name)), "") for row in rows]
    predicted, reference, novelty = numbers
    scans = [row.scans[0] if row.scans else "" for row in rows]
    return CheckValues(ids, moments, groups, predicted, reference, novelty, clients, scans), dict(left_out)


def reused_ids(results: Iterable[Any]) -> set[str]:
    """Find ids that were predicted with contrary metadata, as for two clients. A later value could be either's."""
    texts: dict[tuple[str, str], set[str]] = {}
    for row in results:
        for column, text in row.attributes.items():
            if not _OF_THE_SCAN.search(plain(column)):
                texts.setdefault((row.sample_id, column), set()).add(plain(text))
    return {sample_id for (sample_id, _), variants in texts.items() if len(variants) > 1}


def _expectation(record: Record) -> Expectation:
    estimates, reference = np.array([(row.estimate, row.reference) for row in record.samples]).reshape(-1, 2).T
    samples = UNCOUNTED if record.unconfirmed_error() else record.metrics.expected().n
    for correction in record.corrections():
        estimates, samples = (correction.offset or 0) + (correction.slope or 1) * estimates, correction.samples
    return Expectation(record.expected_sep(), samples, estimates, reference)


def _reason_to_leave_out(row: Any, record: Record, wanted: CheckSamples) -> str | None:
    if row.exclusion:
        return "excluded"
    if record.value_range[1] <= (ceiling(record.property, record.unit) or np.inf) < row.reference:
        return "impossible_value"
    if needs_rescan(row.flags):  # other flags doubt the model, which is just what a check is for
        return "faulty_scan"
    is_flagged = status_of([flag for flag in row.flags if flag != "unconfirmed"]) != "ok"  # a check is what confirms
    return "flagged" if is_flagged and not wanted.flagged else None


def _comparable_property(db: Transaction, record: Record, dataset: str) -> Property:
    try:
        owner = properties.find(db, catalogue.find(db, dataset), record.property)
    except NotFoundError:
        raise NotFoundError(
            f"To check this model, upload {record.property} values of samples it predicted to a data set {dataset!r}."
        ) from None
    if not same_unit(owner.unit, record.unit):
        raise InputError(f"The model estimates in {record.unit}, but these reference values are in {owner.unit}.")
    if not same_method(owner.method, record.reference_method):
        raise InputError(f"The model follows {record.reference_method}, but these values are by {owner.method}.")
    return owner
