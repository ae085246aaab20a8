"""The record of each job. A worker writes only while its attempt is the latest, so a job finishes once."""

from datetime import datetime
from typing import Any, Literal
from uuid import uuid4

from pydantic import Field
from sqlalchemy import func, select, update

from loamlight.errors import ConflictError, NotFoundError
from loamlight.store import webhooks
from loamlight.store.columns import now
from loamlight.store.database import Work
from loamlight.store.queries import Page, View, Window, each, paged
from loamlight.store.tables import Job

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]

UNFINISHED = ("queued", "running")
MOST_ATTEMPTS = 5


class JobSummary(View):
    id: str
    kind: str
    dataset: str
    status: Status
    progress: float = Field(description="from 0 to 1")
    error: str | None
    request: dict[str, Any]
    created_by: str
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class JobView(JobSummary):
    result: dict[str, Any] | None


def create(work: Work, request: dict[str, Any]) -> JobView:
    job = Job(id=str(uuid4()), kind=request["kind"], dataset=request["dataset"], request=request, created_by=work.actor)
    work.add(job)
    work.flush()
    work.audit("job.submit", f"job:{job.id}", kind=job.kind, dataset=job.dataset)
    return JobView.model_validate(job)


def find(work: Work, job_id: str) -> Job:
    if job := work.get(Job, job_id):
        return job
    raise NotFoundError(f"There is no job {job_id!r}; list the jobs for their ids.")


def page(work: Work, window: Window, **equal_to: str | None) -> Page[JobSummary]:
    """Newest first."""
    query = select(Job).filter_by(**{column: value for column, value in equal_to.items() if value})
    return paged(work, query.order_by(Job.created_at.desc()), window, each(JobSummary.model_validate))


def unfinished(work: Work) -> list[str]:
    return list(work.scalars(select(Job.id).where(Job.status.in_(UNFINISHED)).order_by(Job.created_at)))


def count_by_status(work: Work) -> dict[str, int]:
    return dict(work.execute(select(Job.status, func.count()).group_by(Job.status)).all())


def cancel(work: Work, job_id: str) -> JobView:
    job = _locked(work, job_id)
    if job.status in UNFINISHED:
        finish(work, job, "cancelled")
        work.audit("job.cancel", f"job:{job.id}")
    elif job.status != "cancelled":
        raise ConflictError(f"The job has {job.status} already, so there is nothing to cancel.")
    return JobView.model_validate(job)


def begin_attempt(work: Work, job_id: str) -> int | None:
    """None if the job needs no more work."""
    job = _locked(work, job_id)
    if job.status in UNFINISHED and job.attempt >= MOST_ATTEMPTS:
        finish(
            work,
            job,
            "failed",
            error=f"Its worker died {job.attempt} times; see the workers' logs, and submit it anew.",
        )
    if job.status not in UNFINISHED:
        return None
    job.status, job.progress, job.started_at, job.attempt = "running", 0.0, now(), job.attempt + 1
    return job.attempt


def is_latest(work: Work, job_id: str, attempt: int) -> bool:
    return work.scalar(select(Job.id).filter_by(id=job_id, attempt=attempt, status="running")) is not None


def hold(work: Work, job_id: str, attempt: int) -> Job | None:
    """The job, safe from cancellation until this transaction ends; None if it is no longer this attempt's."""
    job = _locked(work, job_id)
    return job if (job.status, job.attempt) == ("running", attempt) else None


def set_progress(work: Work, job_id: str, attempt: int, share: float) -> None:
    work.execute(update(Job).filter_by(id=job_id, attempt=attempt, status="running").values(progress=share))


def finish(
    work: Work, job: Job, status: Status, *, result: dict[str, Any] | None = None, error: str | None = None
) -> None:
    job.status, job.result, job.error, job.finished_at = status, result, error, now()
    job.progress = 1.0 if status == "succeeded" else job.progress
    webhooks.announce(work, "job.finished", {"id": job.id, "kind": job.kind, "dataset": job.dataset, "status": status})


def fail(work: Work, job_id: str, attempt: int, error: str) -> None:
    if job := hold(work, job_id, attempt):
        finish(work, job, "failed", error=error)


def _locked(work: Work, job_id: str) -> Job:
    work.lock(f"job {job_id}")
    return find(work, job_id)
