"""Data sets, and what they hold."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from loamlight.client.transport import Files, Transport, form_of, path_of
from loamlight.progress import Progress, silent
from loamlight.schemas.base import Page
from loamlight.schemas.datasets import DatasetView, PropertyView
from loamlight.schemas.exploration import Suggestions
from loamlight.schemas.mappings import Confirmed, RememberedMapping, TablesPreview
from loamlight.schemas.readings import Reference
from loamlight.schemas.samples import Changed, Existing, Regrouped, SampleDetail, SampleView
from loamlight.schemas.uploads import UploadReport


class Datasets(Transport):
    def create_dataset(self, name: str) -> DatasetView:
        """Create an empty data set. Raises `ConflictError` if the name is in use."""
        return self._post(DatasetView, "/v1/datasets", json={"name": name})

    def dataset(self, name: str) -> DatasetView:
        """Describe a data set: its counts, spectral range and properties."""
        return self._get(DatasetView, path_of("datasets", name))

    def remove_dataset(self, name: str) -> None:
        """Remove a data set with its scans and values. Models trained on it keep working."""
        self._bytes("DELETE", path_of("datasets", name))

    def export_dataset(self, name: str) -> bytes:
        """Download a data set as a CSV that uploads again unchanged."""
        return self._bytes("GET", path_of("datasets", name, "export"))

    def upload(self, dataset: str, files: Files, *, progress: Progress = silent, **fields: Any) -> UploadReport:
        """Add scans, lab sheets or both to a data set. Either all of it is stored, or nothing.

        Args:
            dataset: The data set's name.
            files: Paths, or `File`s of a name and bytes: instrument files, tables or zips of them.
            progress: Called with the share that has been sent, from 0 to 1.
            **fields: The upload's options, such as `quantity`, `replicates` and `existing`. `columns` is a dict
                of roles by header, and `cells` a list of corrections.

        Raises:
            InputError: With every problem of every file.
        """
        # This route takes the same files as `spectra`, and does not insist on a scan among them.
        return self._post(UploadReport, path_of("datasets", dataset, "references"), progress, **form_of(files, fields))

    def preview_tables(self, files: Files, **fields: Any) -> TablesPreview:
        """Show each table's first rows and its columns' roles, with the problems that would refuse an upload."""
        return self._post(TablesPreview, "/v1/mappings/preview", **form_of(files, fields))

    def remember_mapping(self, files: Files, **fields: Any) -> list[RememberedMapping]:
        """Remember `fields` such as `columns` and `quantity` for all tables with these files' headers."""
        return self._post(Confirmed, "/v1/mappings", **form_of(files, fields)).mappings

    def mappings(self, *, limit: int = 100, offset: int = 0) -> Page[RememberedMapping]:
        """List the remembered mappings, newest first."""
        return self._get(Page[RememberedMapping], "/v1/mappings", limit=limit, offset=offset)

    def forget_mapping(self, mapping_id: int) -> None:
        """Delete a remembered mapping. What was stored through it stays as it is."""
        self._bytes("DELETE", path_of("mappings", mapping_id))

    def add_references(self, dataset: str, references: Iterable[Reference], **fields: Any) -> UploadReport:
        """Add wet-chemistry values. `fields` are the upload's options.

        For a sample that has a value, `existing` is `refuse`, `keep`, `replace`, or `duplicate` for a second analysis.
        """
        # Only a sheet's header gives a label.
        body = {"references": [to_jsonable_python(item, exclude={"label"}) for item in references], **fields}
        return self._post(UploadReport, path_of("datasets", dataset, "references"), json=body)

    def change_property(self, dataset: str, property: str, **fields: Any) -> PropertyView:
        """Change the given `fields` of a property, such as `unit`, `classes` and `tolerance`.

        With the `revision` that you last read, it raises `ConflictError` if the settings have changed since.
        """
        return self._patch(PropertyView, path_of("datasets", dataset, "properties", property), fields)

    def remove_property(self, dataset: str, property: str) -> None:
        """Remove a property with all its reference values."""
        self._bytes("DELETE", path_of("datasets", dataset, "properties"), property=property)

    def suggest(self, dataset: str, property: str, count: int, *, also: Sequence[str] = ()) -> list[str]:
        """Choose `count` samples to analyse next, best first. With `also`, they suit those properties too."""
        body = {"property": property, "count": count, "also": list(also)}
        return self._post(Suggestions, path_of("datasets", dataset, "suggestions"), json=body).sample_ids

    def samples(self, dataset: str, *, limit: int = 100, offset: int = 0, **filters: Any) -> Page[SampleView]:
        """List samples. `filters` are `property` with `labeled`, `excluded`, `waiting` and `search`."""
        route = path_of("datasets", dataset, "samples")
        return self._get(Page[SampleView], route, limit=limit, offset=offset, **filters)

    def sample(self, dataset: str, sample_id: str) -> SampleDetail:
        """Get a sample with its scans and the history of its values."""
        return self._get(SampleDetail, path_of("datasets", dataset, "samples", sample_id))

    def set_value(self, dataset: str, sample_id: str, property: str, value: float) -> UploadReport:
        """Set a sample's reference value, in the property's unit. The value before stays in the history."""
        return self.add_references(dataset, [Reference(sample_id, property, value)], existing="replace")

    def withdraw_value(self, dataset: str, sample_id: str, property: str) -> None:
        """Withdraw a sample's reference value. It stays in the history."""
        self._bytes("DELETE", path_of("datasets", dataset, "references"), sample_id=sample_id, property=property)

    def rename_sample(
        self, dataset: str, sample_id: str, new_id: str, *, merge: bool = False, existing: Existing = "refuse"
    ) -> SampleDetail:
        """Rename a sample, or give values that wait for a scan to a scanned sample.

        With `merge`, two scanned samples become replicates. `existing` says what to do if both have a value.
        """
        body = {"sample_id": new_id, "merge": merge, "existing": existing}
        return self._patch(SampleDetail, path_of("datasets", dataset, "samples", sample_id), body)

    def set_metadata(self, dataset: str, sample_id: str, metadata: Mapping[str, str | None]) -> SampleDetail:
        """Set cells of a sample's metadata. None removes a cell."""
        route = path_of("datasets", dataset, "samples", sample_id)
        return self._patch(SampleDetail, route, {"metadata": dict(metadata)})

    def remove_sample(self, dataset: str, sample_id: str) -> None:
        """Remove a sample with its scans and values."""
        self._bytes("DELETE", path_of("datasets", dataset, "samples", sample_id))

    def move_scan(self, dataset: str, scan_id: int, sample_id: str) -> None:
        """Give a scan to another sample."""
        route = path_of("datasets", dataset, "scans", scan_id)
        self._send(self.http.build_request("PATCH", route, json={"sample_id": sample_id}))

    def remove_scan(self, dataset: str, scan_id: int) -> None:
        """Remove one scan."""
        self._bytes("DELETE", path_of("datasets", dataset, "scans", scan_id))

    def regroup(
        self,
        dataset: str,
        replicates: Literal["prefix", "name"] | int,
        *,
        sample_ids: Iterable[str] | None = None,
        keep_corrections: bool = True,
        average_disagreeing: bool = False,
        dry_run: bool = False,
    ) -> Regrouped:
        """Form samples anew from the names of their scans.

        Args:
            dataset: The data set's name.
            replicates: `prefix` drops the scan number from each name, a number N takes runs of N in name order, and
                `name` makes each name a sample.
            sample_ids: The samples to regroup; by default all.
            keep_corrections: Leave scans with the samples that the lab named or moved them to.
            average_disagreeing: Group scans even if their spectra disagree. By default the odd one is left out.
            dry_run: Report the outcome, and change nothing.

        Raises:
            ConflictError: If the scans of one new sample have different reference values.
        """
        chosen = None if sample_ids is None else list(sample_ids)
        body = {"replicates": replicates, "sample_ids": chosen, "dry_run": dry_run}
        body |= {"keep_corrections": keep_corrections, "average_disagreeing": average_disagreeing}
        return self._post(Regrouped, path_of("datasets", dataset, "regroupings"), json=body)

    def exclude(self, dataset: str, sample_ids: Iterable[str], reason: str) -> Changed:
        """Leave samples out of all modelling, for a stated reason."""
        body = {"sample_ids": list(sample_ids), "reason": reason}
        return self._post(Changed, path_of("datasets", dataset, "exclusions"), json=body)

    def restore(self, dataset: str, sample_ids: Iterable[str]) -> Changed:
        """Use excluded samples again."""
        return self._post(Changed, path_of("datasets", dataset, "restorations"), json={"sample_ids": list(sample_ids)})
