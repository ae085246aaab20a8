"""The record of each job. A worker writes only while its attempt is the latest, so a job finishes once."""

from typing import Any
from uuid import uuid4

from sqlalchemy import func, select, update

from loamlight.errors import ConflictError, NotFoundError
from loamlight.lab.webhooks import outbox
from loamlight.schemas.base import Page
from loamlight.schemas.jobs import UNFINISHED, JobStatus, JobSummary, JobView
from loamlight.store.columns import now
from loamlight.store.database import Transaction
from loamlight.store.queries import Window, each, paged
from loamlight.store.tables import Job

MOST_ATTEMPTS = 5


def create(db: Transaction, request: dict[str, Any]) -> JobView:
    job = Job(id=str(uuid4()), kind=request["kind"], dataset=request["dataset"], request=request, created_by=db.actor)
    db.add(job)
    db.flush()
    db.audit("job.submit", f"job:{job.id}", kind=job.kind, dataset=job.dataset)
    return JobView.model_validate(job)


def find(db: Transaction, job_id: str) -> Job:
    if job := db.get(Job, job_id):
        return job
    raise NotFoundError(f"There is no job {job_id!r}; list the jobs for their ids.")


def page(db: Transaction, window: Window, **equal_to: str | None) -> Page[JobSummary]:
    """List the matching jobs, newest first."""
    query = select(Job).filter_by(**{column: value for column, value in equal_to.items() if value})
    return paged(db, query.order_by(Job.created_at.desc()), window, each(JobSummary.model_validate))


def unfinished(db: Transaction) -> list[str]:
    return list(db.scalars(select(Job.id).where(Job.status.in_(UNFINISHED)).order_by(Job.created_at)))


def count_by_status(db: Transaction) -> dict[str, int]:
    return dict(db.execute(select(Job.status, func.count()).group_by(Job.status)).all())


def cancel(db: Transaction, job_id: str) -> JobView:
    job = _locked(db, job_id)
    if job.status in UNFINISHED:
        finish(db, job, "cancelled")
        db.audit("job.cancel", f"job:{job.id}")
    elif job.status != "cancelled":
        raise ConflictError(f"The job has {job.status} already, so there is nothing to cancel.")
    return JobView.model_validate(job)


def begin_attempt(db: Transaction, job_id: str) -> int | None:
    """Mark a job as running, and return the attempt's number, or None if the job needs no more work."""
    job = _locked(db, job_id)
    if job.status in UNFINISHED and job.attempt >= MOST_ATTEMPTS:
        finish(
            db,
            job,
            "failed",
            error=f"Its worker died {job.attempt} times; see the workers' logs, and submit it anew.",
        )
    if job.status not in UNFINISHED:
        return None
    job.status, job.progress, job.started_at, job.attempt = "running", 0.0, now(), job.attempt + 1
    return job.attempt


def is_latest(db: Transaction, job_id: str, attempt: int) -> bool:
    return db.scalar(select(Job.id).filter_by(id=job_id, attempt=attempt, status="running")) is not None


def hold(db: Transaction, job_id: str, attempt: int) -> Job | None:
    """The job, safe from cancellation until this transaction ends; None if it is no longer this attempt's."""
    job = _locked(db, job_id)
    return job if (job.status, job.attempt) == ("running", attempt) else None


def set_progress(db: Transaction, job_id: str, attempt: int, share: float) -> None:
    db.execute(update(Job).filter_by(id=job_id, attempt=attempt, status="running").values(progress=share))


def finish(
    db: Transaction, job: Job, status: JobStatus, *, result: dict[str, Any] | None = None, error: str | None = None
) -> None:
    job.status, job.result, job.error, job.finished_at = status, result, error, now()
    job.progress = 1.0 if status == "succeeded" else job.progress
    outbox.announce(db, "job.finished", {"id": job.id, "kind": job.kind, "dataset": job.dataset, "status": status})


def fail(db: Transaction, job_id: str, attempt: int, error: str) -> None:
    if job := hold(db, job_id, attempt):
        finish(db, job, "failed", error=error)


def _locked(db: Transaction, job_id: str) -> Job:
    db.lock(f"job {job_id}")
    return find(db, job_id)
