"""Choosing a method and a number of analyses."""

from collections.abc import Sequence
from typing import Any

from loamlight.client.jobs import Jobs
from loamlight.client.transport import path_of
from loamlight.progress import Progress, silent
from loamlight.schemas.jobs import JobView
from loamlight.schemas.studies import Comparison, Curve


class Compared(Comparison):
    job_id: str


class Studies(Jobs):
    def compare(
        self, dataset: str, property: str, methods: Sequence[str], *, progress: Progress = silent, **fields: Any
    ) -> Compared:
        """Compare methods on the same folds, and wait. `fields` are such as `recipes`, `validation` and `repeats`."""
        job = self.submit("compare", dataset, property=property, methods=list(methods), **fields)
        return Compared(job_id=job.id, **self.wait(job.id, progress=progress))

    def comparison_estimates(self, job_id: str) -> bytes:
        """Download a comparison's held-out estimates as CSV."""
        return self._bytes("GET", path_of("jobs", job_id, "estimates"))

    def train_row(self, job_id: str, row: int, model: str) -> JobView:
        """Queue the training of one row of a comparison or a sweep as a model. Rows count from 0."""
        return self._post(JobView, path_of("jobs", job_id, "rows", row, "train"), json={"model": model})

    def learning_curve(self, dataset: str, property: str, *, progress: Progress = silent, **fields: Any) -> Curve:
        """Measure and project the error as the labels grow, and wait. `fields` are such as `borrow` and `design`."""
        job = self.submit("learning_curve", dataset, property=property, **fields)
        return Curve.model_validate(self.wait(job.id, progress=progress))
