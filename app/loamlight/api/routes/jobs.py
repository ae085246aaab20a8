from typing import Literal

from fastapi import Response

from loamlight.api import access
from loamlight.api.access import Analyst, Call
from loamlight.api.downloads import CSV, csv_download, offered
from loamlight.api.parameters import Body, Number, Paging
from loamlight.errors import ConflictError
from loamlight.jobs.kinds import JobRequest, training_of_row
from loamlight.schemas.names import Name
from loamlight.store import jobs
from loamlight.store.jobs import JobSummary, JobView, Status
from loamlight.store.queries import Page

router = access.router("/v1/jobs", "jobs")


class RowTraining(Body):
    model: Name


@router.post("", status_code=202)
def submit_job(call: Analyst, request: JobRequest) -> JobView:
    """Queue a job. One that cannot succeed is refused at once."""
    with call.read() as work:
        request.check(work)
    return call.write(lambda work: call.queue.submit(work, request))


@router.get("")
def list_jobs(
    call: Analyst, window: Paging, dataset: str | None = None, kind: str | None = None, status: Status | None = None
) -> Page[JobSummary]:
    with call.read() as work:
        return jobs.page(work, window, dataset=dataset, kind=kind, status=status)


@router.get("/{job_id}", response_model=JobView, responses=offered(CSV))
def get_job(call: Analyst, job_id: str, format: Literal["json", "csv"] = "json") -> JobView | Response:
    """A job's status and progress, and at last its result, which is also a CSV table."""
    job = _job(call, job_id)
    if format == "json":
        return job
    if job.result is None:
        raise ConflictError(f"The job is {job.status}, so it has no result to download.")
    return csv_download(
        f"{job.dataset}-{job.kind}", job.result.get("rows") or job.result.get("samples") or [job.result]
    )


@router.post("/{job_id}/cancel")
def cancel_job(call: Analyst, job_id: str) -> JobView:
    return call.write(lambda work: jobs.cancel(work, job_id))


@router.post("/{job_id}/rows/{row}/train", status_code=202)
def train_row(call: Analyst, job_id: str, row: Number, body: RowTraining) -> JobView:
    """Train one row of an order sweep or a comparison as a model. Rows count from 0."""
    return submit_job(call, training_of_row(_job(call, job_id), row, body.model))


def _job(call: Call, job_id: str) -> JobView:
    with call.read() as work:
        return JobView.model_validate(jobs.find(work, job_id))
