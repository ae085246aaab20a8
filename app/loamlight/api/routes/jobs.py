from typing import Any, Literal

from fastapi import Response

from loamlight.api import access
from loamlight.api.access import Analyst, Call
from loamlight.api.downloads import CSV, csv_download, csv_stream, offered
from loamlight.api.parameters import Number, Paging
from loamlight.errors import ConflictError
from loamlight.jobs import lifecycle
from loamlight.jobs.kinds import JobRequest, training_of_row
from loamlight.schemas.base import Page
from loamlight.schemas.jobs import JobStatus, JobSummary, JobView, RowTraining
from loamlight.schemas.studies import HeldOutEstimates

router = access.router("/v1/jobs", "jobs")


@router.post("", status_code=202)
def submit_job(call: Analyst, request: JobRequest) -> JobView:
    """Queue a job. One that cannot succeed is refused at once."""
    with call.read() as db:
        request.check(db)
    return call.write(lambda db: call.queue.submit(db, request))


@router.get("")
def list_jobs(
    call: Analyst, window: Paging, dataset: str | None = None, kind: str | None = None, status: JobStatus | None = None
) -> Page[JobSummary]:
    with call.read() as db:
        return lifecycle.page(db, window, dataset=dataset, kind=kind, status=status)


@router.get("/{job_id}", response_model=JobView, responses=offered(CSV))
def get_job(call: Analyst, job_id: str, format: Literal["json", "csv"] = "json") -> JobView | Response:
    """A job's status and progress, and at last its result, which is also a CSV table."""
    job = job_of(call, job_id)
    if format == "json":
        return job
    result = result_of(job)
    rows = result.get("rows") or result.get("models") or result.get("samples") or [result]
    points = result.get("projections", ())
    projected = [{"labeled": point.pop("labeled"), "method": "auto", "projected": point} for point in points]
    return csv_download(f"{job.dataset}-{job.kind}", [*rows, *projected])


@router.get("/{job_id}/estimates", response_class=Response, responses=offered(CSV))
def download_estimates(call: Analyst, job_id: str) -> Response:
    """A comparison's held-out estimates: a line for each of its rows, repeats and samples."""
    job = job_of(call, job_id)
    if job.kind != "compare" or not job.result or "estimates" not in job.result:
        raise ConflictError(
            "Only a finished comparison has estimates. One from before release 0.3.0 must be run again."
        )
    table = HeldOutEstimates.model_validate(job.result["estimates"])
    lines = (
        (number, row["method"], repeat, *sample)
        for number, (row, repeats) in enumerate(zip(job.result["rows"], table.values, strict=True))
        for repeat, (folds, values) in enumerate(zip(table.folds, repeats, strict=True), 1)
        for sample in zip(folds, table.groups, table.sample_ids, table.references, values, strict=True)
    )
    columns = ("row", "method", "repeat", "fold", "group", "sample_id", "reference", "estimate")
    return csv_stream(f"{job.dataset}-estimates", (dict(zip(columns, line, strict=True)) for line in lines), columns)


@router.post("/{job_id}/cancel")
def cancel_job(call: Analyst, job_id: str) -> JobView:
    return call.write(lambda db: lifecycle.cancel(db, job_id))


@router.post("/{job_id}/rows/{row}/train", status_code=202)
def train_row(call: Analyst, job_id: str, row: Number, body: RowTraining) -> JobView:
    """Train one row of an order sweep or a comparison as a model. Rows count from 0."""
    return submit_job(call, training_of_row(job_of(call, job_id), row, body.model))


def job_of(call: Call, job_id: str) -> JobView:
    with call.read() as db:
        return JobView.model_validate(lifecycle.find(db, job_id))


def result_of(job: JobView) -> dict[str, Any]:
    if job.result is None:
        raise ConflictError(f"The job is {job.status}, so it has no result to download.")
    return job.result
