"""Background jobs."""

import time
from typing import Any

from loamlight.client.transport import Transport, path_of
from loamlight.errors import JobFailedError
from loamlight.progress import Progress, silent
from loamlight.schemas.jobs import UNFINISHED, JobView

POLL_SECONDS = 0.2


class Jobs(Transport):
    def submit(self, kind: str, dataset: str, **fields: Any) -> JobView:
        """Queue a job of a `kind` such as `train` or `compare`, with that kind's `fields`, and return at once."""
        return self._post(JobView, "/v1/jobs", json={"kind": kind, "dataset": dataset, **fields})

    def job(self, job_id: str) -> JobView:
        """Get a job's status, and its result if it has one."""
        return self._get(JobView, path_of("jobs", job_id))

    def cancel(self, job_id: str) -> JobView:
        """Cancel a job that is queued or running."""
        return self._post(JobView, path_of("jobs", job_id, "cancel"))

    def wait(self, job_id: str, *, progress: Progress = silent) -> dict[str, Any]:
        """Wait for a job and return its result. Raises `JobFailedError` if it fails or is cancelled."""
        while (job := self.job(job_id)).status in UNFINISHED:
            progress(job.progress)
            time.sleep(POLL_SECONDS)
        if job.result is None:
            raise JobFailedError(job.error or "The job was cancelled.")
        progress(1)
        return job.result

    def job_table(self, job_id: str) -> bytes:
        """Download a finished job's result as CSV."""
        return self._bytes("GET", path_of("jobs", job_id), format="csv")
