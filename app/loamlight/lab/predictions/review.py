"""The predicted samples that still need the wet lab."""

from collections.abc import Sequence

from sqlalchemy import Select, func, select

from loamlight.lab.models import versions
from loamlight.schemas.flags import Flag, needs_analysis
from loamlight.schemas.names import heading
from loamlight.schemas.predictions import Awaiting, WorkList
from loamlight.store.database import Transaction
from loamlight.store.tables import (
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
    """Those whose latest result from one of the models is for review and has no reference value yet."""
    columns: list[str] = []
    flags: dict[str, dict[Flag, None]] = {}
    for name in models:
        model, served = versions.find_version(db, name)
        summary = versions.view(model, served)
        columns.append(heading(summary.label or summary.property, summary.unit))
        for row in db.scalars(_for_review(model, summary.dataset, summary.property)):
            if needs_analysis(row.flags) and row.value is not None:
                flags.setdefault(row.sample_id, {}).update(dict.fromkeys(row.flags))
    return WorkList(
        columns=columns, samples=[Awaiting(sample_id=name, flags=list(raised)) for name, raised in flags.items()]
    )


def _for_review(model: Model, dataset: str, measured: str) -> Select[Prediction]:
    """The widest interval first."""
    latest = select(func.max(Prediction.id)).join(Batch).join(ModelVersion).where(ModelVersion.model_id == model.id)
    analysed = (
        select(Sample.name)
        .join(Dataset)
        .join(ReferenceValue, ReferenceValue.sample_id == Sample.id)
        .join(Property, Property.id == ReferenceValue.property_id)
    )
    analysed = analysed.where(Dataset.name == dataset, Property.name == measured, IS_CURRENT)
    return (
        select(Prediction)
        .where(Prediction.id.in_(latest.group_by(Prediction.sample_id)), Prediction.status == "review")
        .where(Prediction.sample_id.not_in(analysed))
        .order_by((Prediction.upper - Prediction.lower).desc().nulls_first(), Prediction.id)
        .limit(MOST_LISTED)
    )
