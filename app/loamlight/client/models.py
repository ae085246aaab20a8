"""Training and serving models."""

from typing import Any

from loamlight.client.jobs import Jobs
from loamlight.client.transport import path_of
from loamlight.progress import Progress, silent
from loamlight.schemas.models import ModelView, Trained, VersionDetail
from loamlight.schemas.predictions import WorkList


class Models(Jobs):
    def train(self, dataset: str, property: str, model: str, *, progress: Progress = silent, **fields: Any) -> Trained:
        job = self.submit("train", dataset, property=property, model=model, **fields)
        return Trained.model_validate(self.wait(job.id, progress=progress))

    def model(self, name: str) -> ModelView:
        return self._get(ModelView, path_of("models", name))

    def version(self, name: str, version: int) -> VersionDetail:
        return self._get(VersionDetail, path_of("models", name, "versions", str(version)))

    def work_list(self, model: str) -> WorkList:
        """Predicted samples that only an analysis can settle."""
        return self._get(WorkList, path_of("models", model, "work-list"))

    def promote(self, name: str, version: int) -> ModelView:
        return self._post(ModelView, path_of("models", name, "versions", str(version), "promote"))
