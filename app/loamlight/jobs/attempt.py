"""One attempt at a job: compute, and publish the result if the job is still wanted."""

import time
from contextlib import suppress

from joblib import cpu_count, parallel_config
from threadpoolctl import threadpool_limits

from loamlight.errors import UnavailableError
from loamlight.jobs import kinds, lifecycle
from loamlight.jobs.kinds.base import Publish
from loamlight.store.database import Store, patiently

PROGRESS_SECONDS = 0.25


def run(store: Store, job_id: str, attempt: int) -> None:
    reported, threads = time.monotonic(), store.settings.job_threads or cpu_count()

    def progress(share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > PROGRESS_SECONDS:
            with suppress(UnavailableError), store.write("system") as db:
                lifecycle.set_progress(db, job_id, attempt, share)
            reported = time.monotonic()

    def compute() -> tuple[str, Publish]:
        with store.read() as db:
            job = lifecycle.find(db, job_id)
            request = kinds.parse(job.request)
        # The cores go to folds, recipes or trees. On a busy machine BLAS threads only wait for each other.
        with threadpool_limits(1), parallel_config("threading", n_jobs=threads):
            return job.created_by, request.run(store, progress)

    def conclude() -> None:
        with store.write(actor) as db:
            if job := lifecycle.hold(db, job_id, attempt):
                lifecycle.finish(db, job, "succeeded", result=publish(db).model_dump(mode="json"))

    actor, publish = patiently(compute)
    patiently(conclude)
