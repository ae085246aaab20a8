"""Predictions and their exports."""

from collections.abc import Mapping, Sequence
from typing import Any

from loamlight.client.exports import has_rows, units_in
from loamlight.client.transport import Files, Transport, form_of, path_of
from loamlight.progress import Progress, silent
from loamlight.schemas.base import Page
from loamlight.schemas.controls import ControlChart, ControlView
from loamlight.schemas.predictions import ExportFormat, KeptScan, ResultPage, Run


class Predictions(Transport):
    def predict(
        self,
        models: str | Sequence[str],
        files: Files,
        *,
        panel: str | None = None,
        level: float = 0.9,
        idempotency_key: str | None = None,
        progress: Progress = silent,
        **fields: Any,
    ) -> Run:
        """Estimate properties from scans, and record the run. The reply has one batch for each model.

        Args:
            models: One model's name or several. With a `panel` it may be empty.
            files: Paths, or `File`s of a name and bytes.
            panel: A panel whose models all answer.
            level: The share of true values that the intervals should hold, between 0 and 1.
            idempotency_key: A request that repeats an earlier one's key gets its reply, and records nothing.
            progress: Called with the share that has been sent, from 0 to 1.
            **fields: How to read the files, such as `quantity` and `replicates`.
        """
        query = {"model": models, "level": level} | ({"panel": panel} if panel else {})
        return self._post(Run, "/v1/predictions", progress, idempotency_key, params=query, **form_of(files, fields))

    def export(
        self, run_id: str, format: ExportFormat, *, metadata: Mapping[str, str] | None = None, **query: Any
    ) -> bytes:
        """Download a run's results. With `metadata`, only the samples that have it, such as one client's."""
        return self._bytes("GET", "/v1/predictions", run_id=run_id, format=format, metadata=_pairs(metadata), **query)

    def results(self, *, metadata: Mapping[str, str] | None = None, **query: Any) -> ResultPage:
        """Search the recorded predictions, newest first. `query` is such as `search`, `model`, `since` and `limit`."""
        return self._get(ResultPage, "/v1/predictions", metadata=_pairs(metadata), **query)

    def kept_scan(self, sha256: str, *, sample_id: str | None = None, run_id: str | None = None) -> KeptScan:
        """Get the scan behind a prediction, by the hash in its `scans`, as it was named for this sample and run."""
        return self._get(KeptScan, path_of("scans", sha256), sample_id=sample_id, run_id=run_id)

    def mark_control(self, sample_id: str, *, restart: bool = False) -> ControlView:
        """Make an id a control soil. `restart` learns its limits anew."""
        return self._post(ControlView, "/v1/controls", json={"sample_id": sample_id, "restart": restart})

    def controls(self, *, limit: int = 100, offset: int = 0) -> Page[ControlView]:
        """The control soils, each with the state of every instrument that scanned it."""
        return self._get(Page[ControlView], "/v1/controls", limit=limit, offset=offset)

    def unmark_control(self, sample_id: str) -> None:
        """Make an id an ordinary sample again."""
        self._bytes("DELETE", path_of("controls", sample_id))

    def control(self, sample_id: str) -> ControlChart:
        """Get a control soil's readings and limits in each run."""
        return self._get(ControlChart, path_of("controls", sample_id))

    def omitted(self, run_id: str) -> bytes | None:
        """Download a CSV of the samples that the `senaite` export leaves out or that were redone, and why.

        None if there are none.
        """
        table = self.export(run_id, "senaite_omitted")
        return table if has_rows(table) else None

    def senaite_units(self, run_id: str) -> dict[str, str]:
        """The unit in which the `senaite` export gives each keyword's values; empty if the property has none."""
        return units_in(self.export(run_id, "senaite_units"))


def _pairs(metadata: Mapping[str, str] | None) -> list[str]:
    return [f"{name}={text}" for name, text in (metadata or {}).items()]
