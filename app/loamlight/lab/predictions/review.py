"""The predicted samples that still need the wet lab."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from sqlalchemy import func, select

from loamlight.arrays import rows_by
from loamlight.lab.datasets.matching import loosened
from loamlight.lab.datasets.work_list import Rows, laid_out
from loamlight.lab.models import versions
from loamlight.readers.tables.headers import Heading
from loamlight.schemas.flags import needs_analysis
from loamlight.schemas.names import heading
from loamlight.schemas.predictions import Awaiting, WorkList
from loamlight.schemas.units import conversion, same_unit
from loamlight.schemas.version_records import Summary
from loamlight.store.database import Transaction
from loamlight.store.queries import Query, rows_among
from loamlight.store.tables import (
    HAS_SCANS,
    IS_CURRENT,
    Batch,
    Dataset,
    Model,
    ModelVersion,
    Prediction,
    Property,
    ReferenceValue,
    Sample,
)

MOST_LISTED = 10_000


def work_list(db: Transaction, models: Sequence[str]) -> WorkList:
    """List the samples whose latest result from one of the models is for review, and that have no reference value."""
    awaiting: dict[str, Awaiting] = {}
    summaries = {}
    for name in models:
        model, served = versions.find_version(db, name)
        summary = versions.view(model, served)
        summaries[heading(summary.label or summary.property, summary.unit)] = summary
        doubtful = [row for row in db.execute(_for_review(model)) if needs_analysis(row.flags)]
        done = _analysed(db, summary, {row.sample_id: row.predicted_at for row in doubtful})
        for row in [row for row in doubtful if row.sample_id not in done][:MOST_LISTED]:
            sample = awaiting.setdefault(row.sample_id, Awaiting.model_validate(row))
            sample.flags = list(dict.fromkeys([*sample.flags, *row.flags]))
    predicted_at = {name: sample.predicted_at for name, sample in awaiting.items()}
    for column, summary in summaries.items():
        for name, value in _analysed(db, summary, predicted_at).items():
            awaiting[name].analysed[column] = value
    return WorkList(columns=list(summaries), samples=list(awaiting.values()))


def sheet(db: Transaction, models: Sequence[str]) -> tuple[Rows, list[str]]:
    """Make the rows and columns of the work list, headed so that an upload reads them as the models' properties."""
    found, done = work_list(db, models), {}
    for name, column in zip(models, found.columns, strict=True):
        summary = versions.view(*versions.find_version(db, name))
        values = {sample.sample_id: sample.analysed[column] for sample in found.samples if column in sample.analysed}
        done[Heading(summary.label or summary.property, summary.unit)] = values
    return laid_out(done, [sample.sample_id for sample in found.samples])


def _for_review(model: Model) -> Query:
    """Select each sample's latest result if it is for review, the widest interval first."""
    latest = select(func.max(Prediction.id)).join(Batch).join(ModelVersion).where(ModelVersion.model_id == model.id)
    return (
        select(Prediction.sample_id, Prediction.flags, Batch.created_at.label("predicted_at"))
        .join(Batch)
        .where(Prediction.id.in_(latest.group_by(Prediction.sample_id).correlate(None)), Prediction.status == "review")
        .where(Prediction.value.is_not(None))
        .order_by((Prediction.upper - Prediction.lower).desc().nulls_first(), Prediction.id)
    )


def _analysed(db: Transaction, summary: Summary, predicted_at: Mapping[str, datetime]) -> dict[str, float]:
    """Find the reference values that these samples have, in the model's unit.

    Ids recur, so a value in another data set than the model's counts only if it came after the prediction. One that
    waits for a scan counts also under another spelling of the id.
    """
    query = (
        select(Sample.name, Sample.loose_name, HAS_SCANS.label("is_scanned"), Dataset.name.label("dataset"))
        .add_columns(Property.unit, ReferenceValue.value, ReferenceValue.created_at)
        .select_from(Sample)
        .join(Dataset)
        .join(ReferenceValue, ReferenceValue.sample_id == Sample.id)
        .join(Property, Property.id == ReferenceValue.property_id)
        .where(Property.name == summary.property, IS_CURRENT)
        .order_by(ReferenceValue.id)
    )
    ids, values = list(predicted_at), {}
    alike = rows_by([loosened(name) for name in ids])
    for row in rows_among(db, query, Sample.loose_name, alike):
        factor = 1 if same_unit(row.unit, summary.unit) else conversion(row.unit, summary.unit)
        for name in (ids[at] for at in alike[row.loose_name]):
            is_in_time = row.dataset == summary.dataset or row.created_at >= predicted_at[name]
            if factor and is_in_time and (row.name == name or not row.is_scanned):
                values[name] = row.value * factor
    return values
