"""Background jobs."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from loamlight.schemas.base import Body, View
from loamlight.schemas.names import Name

JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED = ("queued", "running")


class JobSummary(View):
    id: str
    kind: str
    dataset: str
    status: JobStatus
    progress: float = Field(description="from 0 to 1")
    error: str | None
    request: dict[str, Any]
    created_by: str
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class JobView(JobSummary):
    result: dict[str, Any] | None


class RowTraining(Body):
    model: Name
