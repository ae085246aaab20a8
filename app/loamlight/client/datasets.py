"""Data sets, and what they hold."""

from collections.abc import Iterable
from typing import Any

from loamlight.client.transport import Files, Transport, form_of, path_of
from loamlight.progress import Progress, silent
from loamlight.schemas.datasets import DatasetView, PropertyView
from loamlight.schemas.exploration import Suggestions
from loamlight.schemas.readings import Reference
from loamlight.schemas.uploads import UploadReport


class Datasets(Transport):
    def create_dataset(self, name: str) -> DatasetView:
        return self._post(DatasetView, "/v1/datasets", json={"name": name})

    def dataset(self, name: str) -> DatasetView:
        return self._get(DatasetView, path_of("datasets", name))

    def upload(self, dataset: str, files: Files, *, progress: Progress = silent, **fields: Any) -> UploadReport:
        """Scans, lab sheets or both. `fields` are the upload's, such as `quantity` and `replicates`."""
        # This route takes the same files as `spectra`, and does not insist on a scan among them.
        return self._post(UploadReport, path_of("datasets", dataset, "references"), progress, **form_of(files, fields))

    def add_references(self, dataset: str, references: Iterable[Reference], **fields: Any) -> UploadReport:
        body = {"references": [vars(item) for item in references], **fields}
        return self._post(UploadReport, path_of("datasets", dataset, "references"), json=body)

    def change_property(self, dataset: str, property: str, **fields: Any) -> PropertyView:
        """`fields` are such as `unit`, `classes` and `tolerance`."""
        return self._patch(PropertyView, path_of("datasets", dataset, "properties", property), fields)

    def suggest(self, dataset: str, property: str, count: int) -> list[str]:
        body = {"property": property, "count": count}
        return self._post(Suggestions, path_of("datasets", dataset, "suggestions"), json=body).sample_ids
