"""The predicted samples that still need the wet lab."""

from sqlalchemy import func, select

from loamlight.lab.models import versions
from loamlight.lab.models.loading import current
from loamlight.schemas.estimates import Flag
from loamlight.schemas.predictions import Awaiting, WorkList
from loamlight.store.database import Transaction
from loamlight.store.tables import IS_CURRENT, Batch, ModelVersion, Prediction, ReferenceValue, Sample

MOST_LISTED = 10_000
# Flags that an analysis settles. The others ask for a new scan.
FOR_ANALYSIS: set[Flag] = {
    "beyond_tolerance",
    "uncertain_class",
    "beyond_range",
    "outside_calibration",
    "foreign_batch",
}


def work_list(db: Transaction, name: str) -> WorkList:
    """Those whose latest result is for review and that have no reference value yet, the widest interval first."""
    model, served = versions.find_version(db, name)
    of_model = select(func.max(Prediction.id)).join(Batch).join(ModelVersion).where(ModelVersion.model_id == model.id)
    query = select(Prediction).where(
        Prediction.id.in_(of_model.group_by(Prediction.sample_id)), Prediction.status == "review"
    )
    analysed = (
        select(Sample.name).join(ReferenceValue).where(ReferenceValue.property_id == served.property_id, IS_CURRENT)
    )
    query = query.where(Prediction.sample_id.not_in(analysed)).order_by(
        (Prediction.upper - Prediction.lower).desc().nulls_first(), Prediction.id
    )
    rows = db.scalars(query.limit(MOST_LISTED))
    summary = current(served.summary)
    samples = [Awaiting.model_validate(row) for row in rows if FOR_ANALYSIS.intersection(row.flags)]
    return WorkList(property=summary["property"], unit=summary["unit"], samples=samples)
