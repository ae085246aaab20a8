"""Data sets, and what they hold."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from loamlight.client.transport import Files, Transport, form_of, path_of
from loamlight.progress import Progress, silent
from loamlight.schemas.base import Page
from loamlight.schemas.datasets import DatasetView, PropertyView
from loamlight.schemas.exploration import Suggestions
from loamlight.schemas.readings import Reference
from loamlight.schemas.samples import Changed, Existing, Regrouped, SampleDetail, SampleView
from loamlight.schemas.uploads import UploadReport


class Datasets(Transport):
    def create_dataset(self, name: str) -> DatasetView:
        return self._post(DatasetView, "/v1/datasets", json={"name": name})

    def dataset(self, name: str) -> DatasetView:
        return self._get(DatasetView, path_of("datasets", name))

    def remove_dataset(self, name: str) -> None:
        self._bytes("DELETE", path_of("datasets", name))

    def export_dataset(self, name: str) -> bytes:
        """A CSV that uploads again unchanged."""
        return self._bytes("GET", path_of("datasets", name, "export"))

    def upload(self, dataset: str, files: Files, *, progress: Progress = silent, **fields: Any) -> UploadReport:
        """Scans, lab sheets or both. `fields` are the upload's, such as `quantity` and `replicates`."""
        # This route takes the same files as `spectra`, and does not insist on a scan among them.
        return self._post(UploadReport, path_of("datasets", dataset, "references"), progress, **form_of(files, fields))

    def add_references(self, dataset: str, references: Iterable[Reference], **fields: Any) -> UploadReport:
        body = {"references": [_as_json(item) for item in references], **fields}
        return self._post(UploadReport, path_of("datasets", dataset, "references"), json=body)

    def change_property(self, dataset: str, property: str, **fields: Any) -> PropertyView:
        """`fields` are such as `unit`, `classes` and `tolerance`."""
        return self._patch(PropertyView, path_of("datasets", dataset, "properties", property), fields)

    def remove_property(self, dataset: str, property: str) -> None:
        self._bytes("DELETE", path_of("datasets", dataset, "properties"), property=property)

    def suggest(self, dataset: str, property: str, count: int, *, also: Sequence[str] = ()) -> list[str]:
        """With `also`, one set of samples for all the properties."""
        body = {"property": property, "count": count, "also": list(also)}
        return self._post(Suggestions, path_of("datasets", dataset, "suggestions"), json=body).sample_ids

    def samples(self, dataset: str, *, limit: int = 100, offset: int = 0, **filters: Any) -> Page[SampleView]:
        """`filters` are `property` with `labeled`, `excluded`, `waiting` and `search`."""
        route = path_of("datasets", dataset, "samples")
        return self._get(Page[SampleView], route, limit=limit, offset=offset, **filters)

    def sample(self, dataset: str, sample_id: str) -> SampleDetail:
        return self._get(SampleDetail, path_of("datasets", dataset, "samples", sample_id))

    def set_value(self, dataset: str, sample_id: str, property: str, value: float) -> UploadReport:
        """In the property's unit. Any value before it stays in the history."""
        return self.add_references(dataset, [Reference(sample_id, property, value)], existing="replace")

    def withdraw_value(self, dataset: str, sample_id: str, property: str) -> None:
        self._bytes("DELETE", path_of("datasets", dataset, "references"), sample_id=sample_id, property=property)

    def rename_sample(
        self, dataset: str, sample_id: str, new_id: str, *, merge: bool = False, existing: Existing = "refuse"
    ) -> SampleDetail:
        """This also gives waiting values to a scanned sample. `merge` makes two scanned samples replicates."""
        body = {"sample_id": new_id, "merge": merge, "existing": existing}
        return self._patch(SampleDetail, path_of("datasets", dataset, "samples", sample_id), body)

    def set_metadata(self, dataset: str, sample_id: str, metadata: Mapping[str, str | None]) -> SampleDetail:
        """None removes a column."""
        route = path_of("datasets", dataset, "samples", sample_id)
        return self._patch(SampleDetail, route, {"metadata": dict(metadata)})

    def remove_sample(self, dataset: str, sample_id: str) -> None:
        self._bytes("DELETE", path_of("datasets", dataset, "samples", sample_id))

    def move_scan(self, dataset: str, scan_id: int, sample_id: str) -> None:
        route = path_of("datasets", dataset, "scans", str(scan_id))
        self._send(self.http.build_request("PATCH", route, json={"sample_id": sample_id}))

    def remove_scan(self, dataset: str, scan_id: int) -> None:
        self._bytes("DELETE", path_of("datasets", dataset, "scans", str(scan_id)))

    def regroup(
        self,
        dataset: str,
        replicates: Literal["prefix", "name"] | int,
        *,
        sample_ids: Iterable[str] | None = None,
        dry_run: bool = False,
    ) -> Regrouped:
        """Form samples anew from the names of their scans."""
        chosen = None if sample_ids is None else list(sample_ids)
        body = {"replicates": replicates, "sample_ids": chosen, "dry_run": dry_run}
        return self._post(Regrouped, path_of("datasets", dataset, "regroupings"), json=body)

    def exclude(self, dataset: str, sample_ids: Iterable[str], reason: str) -> Changed:
        body = {"sample_ids": list(sample_ids), "reason": reason}
        return self._post(Changed, path_of("datasets", dataset, "exclusions"), json=body)

    def restore(self, dataset: str, sample_ids: Iterable[str]) -> Changed:
        return self._post(Changed, path_of("datasets", dataset, "restorations"), json={"sample_ids": list(sample_ids)})


def _as_json(item: Reference) -> dict[str, Any]:
    """Only a sheet's header gives a label."""
    return {name: value for name, value in vars(item).items() if name != "label"}
