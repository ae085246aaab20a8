"""Job kinds. To add one, subclass BaseJob and name it in `JobRequest`."""

from typing import Annotated

from pydantic import Field, TypeAdapter

from loamlight.errors import InputError, NotFoundError, validated
from loamlight.jobs.kinds.compare import Compare
from loamlight.jobs.kinds.learning_curve import LearningCurve
from loamlight.jobs.kinds.order_sweep import OrderSweep
from loamlight.jobs.kinds.outliers import Outliers
from loamlight.jobs.kinds.survey import Survey
from loamlight.jobs.kinds.train import Train
from loamlight.schemas.jobs import JobView

JobRequest = Annotated[Train | Outliers | OrderSweep | LearningCurve | Compare | Survey, Field(discriminator="kind")]
_REQUEST: TypeAdapter[JobRequest] = TypeAdapter(JobRequest)


def parse(request: object) -> JobRequest:
    return validated(_REQUEST, request, "job")


def training_of_row(job: JobView, position: int, model: str) -> JobRequest:
    """The request that trains one row of a sweep or comparison as a model, on the same samples and split."""
    if job.kind not in ("order_sweep", "compare") or job.result is None:
        raise InputError("Only the rows of a finished order_sweep or compare job can be trained.")
    if position >= len(rows := job.result["rows"]):
        raise NotFoundError(f"The job has no row {position}; its rows are 0 to {len(rows) - 1}.")
    # Only what the study was given is fixed. What it tuned is tuned again inside each fold, so the error stays honest.
    row = rows[position]
    shared = {field: job.request[field] for field in ("dataset", "property", "where", "validation")}
    group_by = shared["validation"]["group_by"]
    if not job.result.get("grouping") and (job.result.get("held_out") or shared["validation"]["scheme"] != "k_fold"):
        group_by = group_by or False  # training would look for groups, which a paper's own split does not
    shared["validation"] = shared["validation"] | {"group_by": group_by}
    shared["keep_strays"] = job.request.get("keep_strays", False)
    shared["labeled"] = job.result.get("labeled")  # not recorded by release 0.1.0
    if held_out := job.result.get("held_out"):  # Kennard-Stone would choose others on this row's bands alone
        shared["validation"] = {"scheme": "holdout", "sample_ids": held_out, "group_by": group_by}
    parameters = row["parameters"] if job.kind == "order_sweep" and row["method"] == "rf" else None
    return parse(
        {
            "kind": "train",
            "model": model,
            "method": row["method"],
            "recipe": row["recipe"],
            "parameters": parameters or job.request["parameters"].get(row["method"], {}),
            **shared,
        }
    )
