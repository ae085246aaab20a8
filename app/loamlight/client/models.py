"""Training and serving models."""

from collections.abc import Sequence
from typing import Any

from loamlight.client.jobs import Jobs
from loamlight.client.transport import path_of
from loamlight.progress import Progress, silent
from loamlight.schemas.models import ModelView, Trained, VersionDetail
from loamlight.schemas.panels import PanelView, TrainedPanel
from loamlight.schemas.predictions import WorkList
from loamlight.schemas.uploads import Adopted


class Models(Jobs):
    def train(self, dataset: str, property: str, model: str, *, progress: Progress = silent, **fields: Any) -> Trained:
        job = self.submit("train", dataset, property=property, model=model, **fields)
        return Trained.model_validate(self.wait(job.id, progress=progress))

    def train_panel(
        self, dataset: str, properties: Sequence[str], panel: str, *, progress: Progress = silent, **fields: Any
    ) -> TrainedPanel:
        job = self.submit("train", dataset, properties=list(properties), panel=panel, **fields)
        return TrainedPanel.model_validate(self.wait(job.id, progress=progress))

    def panel(self, name: str) -> PanelView:
        return self._get(PanelView, path_of("panels", name))

    def promote_panel(self, name: str, version: int) -> PanelView:
        return self._post(PanelView, path_of("panels", name, "versions", str(version), "promote"))

    def panel_work_list(self, panel: str) -> WorkList:
        return self._get(WorkList, path_of("panels", panel, "work-list"))

    def adopt(self, dataset: str, sample_ids: Sequence[str] | None = None) -> Adopted:
        """Give samples that have a value and no scan the scans that they were predicted from."""
        return self._post(Adopted, path_of("datasets", dataset, "adoptions"), json={"sample_ids": sample_ids})

    def model(self, name: str) -> ModelView:
        return self._get(ModelView, path_of("models", name))

    def version(self, name: str, version: int) -> VersionDetail:
        return self._get(VersionDetail, path_of("models", name, "versions", str(version)))

    def work_list(self, model: str) -> WorkList:
        """Predicted samples that only an analysis can settle."""
        return self._get(WorkList, path_of("models", model, "work-list"))

    def promote(self, name: str, version: int) -> ModelView:
        return self._post(ModelView, path_of("models", name, "versions", str(version), "promote"))
