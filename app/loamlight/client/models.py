"""Training, serving, checking and adjusting models."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from loamlight.client.jobs import Jobs
from loamlight.client.transport import form_of, path_of
from loamlight.progress import Progress, silent
from loamlight.schemas.models import ModelView, Trained, VersionDetail, VersionView
from loamlight.schemas.panels import PanelView, TrainedPanel
from loamlight.schemas.performance import PerformanceView
from loamlight.schemas.predictions import WorkList
from loamlight.schemas.readings import File
from loamlight.schemas.uploads import Adopted


class Models(Jobs):
    def train(self, dataset: str, property: str, model: str, *, progress: Progress = silent, **fields: Any) -> Trained:
        """Train the next version of a model, and wait for it. Only a first version is served without `promote`.

        Args:
            dataset: The data set to learn from.
            property: What to estimate, such as `soc`.
            model: The model's name.
            progress: Called with the share that is done, from 0 to 1.
            **fields: The job's options, such as `method`, `recipe`, `validation` and `borrow`.

        Raises:
            InputError: If the training cannot succeed, as with too few reference values.
            JobFailedError: If it fails later, or is cancelled.
        """
        job = self.submit("train", dataset, property=property, model=model, **fields)
        return Trained.model_validate(self.wait(job.id, progress=progress))

    def train_panel(
        self, dataset: str, properties: Sequence[str], panel: str, *, progress: Progress = silent, **fields: Any
    ) -> TrainedPanel:
        """Train a model for each property as the next version of a panel, and wait. Options are as for `train`."""
        job = self.submit("train", dataset, properties=list(properties), panel=panel, **fields)
        return TrainedPanel.model_validate(self.wait(job.id, progress=progress))

    def panel(self, name: str) -> PanelView:
        """Describe a panel and its versions."""
        return self._get(PanelView, path_of("panels", name))

    def promote_panel(self, name: str, version: int) -> PanelView:
        """Serve this version of a panel, and so of all its models."""
        return self._post(PanelView, path_of("panels", name, "versions", version, "promote"))

    def panel_work_list(self, panel: str) -> WorkList:
        """List the predicted samples that only an analysis can settle, for each property."""
        return self._get(WorkList, path_of("panels", panel, "work-list"))

    def adopt(self, dataset: str, sample_ids: Sequence[str] | None = None) -> Adopted:
        """Give samples that have a value and no scan the scans that they were predicted from."""
        return self._post(Adopted, path_of("datasets", dataset, "adoptions"), json={"sample_ids": sample_ids})

    def model(self, name: str) -> ModelView:
        """Describe a model and its versions."""
        return self._get(ModelView, path_of("models", name))

    def version(self, name: str, version: int) -> VersionDetail:
        """Get a version's full record, with its cross-validated estimates."""
        return self._get(VersionDetail, path_of("models", name, "versions", version))

    def work_list(self, model: str) -> WorkList:
        """List the predicted samples that only an analysis can settle."""
        return self._get(WorkList, path_of("models", model, "work-list"))

    def promote(self, name: str, version: int) -> ModelView:
        """Serve this version of a model."""
        return self._post(ModelView, path_of("models", name, "versions", version, "promote"))

    def performance(self, model: str, *, version: int | None = None, **checks: Any) -> PerformanceView:
        """Check a version against later reference values. `checks` say which count, such as `dataset` and `since`."""
        return self._get(PerformanceView, path_of("models", model, "performance"), version=version, **checks)

    def correct(self, model: str, version: int, *, slope: bool = False, **checks: Any) -> VersionView:
        """Add a version that corrects this one's bias, and perhaps its slope."""
        return self._post(
            VersionView, path_of("models", model, "versions", version, "correct"), json={"slope": slope, **checks}
        )

    def transfer(
        self, model: str, version: int, dataset: str, *, source_dataset: str | None = None, into: str | None = None
    ) -> VersionView:
        """Add a version for the instrument that scanned `dataset`, to this model or to the one named `into`."""
        body = {"dataset": dataset, "source_dataset": source_dataset, "model": into}
        return self._post(VersionView, path_of("models", model, "versions", version, "transfer"), json=body)

    def export_version(self, model: str, version: int) -> bytes:
        """Download a version's model file."""
        return self._bytes("GET", path_of("models", model, "versions", version, "file"))

    def import_version(self, model: str, file: Path | File) -> VersionView:
        """Add a model file as the next version of a model."""
        return self._post(VersionView, path_of("models", model, "versions"), **form_of([file], {}))
