"""Predictions and their exports."""

from collections.abc import Mapping, Sequence
from typing import Any

from loamlight.client.transport import Files, Transport, form_of, path_of
from loamlight.progress import Progress, silent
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
        """One batch for each model. With a `panel`, `models` may be empty."""
        query = {"model": models, "level": level} | ({"panel": panel} if panel else {})
        return self._post(Run, "/v1/predictions", progress, idempotency_key, params=query, **form_of(files, fields))

    def export(
        self, run_id: str, format: ExportFormat, *, metadata: Mapping[str, str] | None = None, **query: Any
    ) -> bytes:
        """With `metadata`, only the samples that have it, such as one client's."""
        return self._bytes("GET", "/v1/predictions", run_id=run_id, format=format, metadata=_pairs(metadata), **query)

    def results(self, *, metadata: Mapping[str, str] | None = None, **query: Any) -> ResultPage:
        """`query` is such as `search`, `model`, `since` and `limit`."""
        return self._get(ResultPage, "/v1/predictions", metadata=_pairs(metadata), **query)

    def kept_scan(self, sha256: str) -> KeptScan:
        return self._get(KeptScan, path_of("scans", sha256))

    def mark_control(self, sample_id: str, *, restart: bool = False) -> ControlView:
        return self._post(ControlView, "/v1/controls", json={"sample_id": sample_id, "restart": restart})

    def unmark_control(self, sample_id: str) -> None:
        self._bytes("DELETE", path_of("controls", sample_id))

    def control(self, sample_id: str) -> ControlChart:
        return self._get(ControlChart, path_of("controls", sample_id))

    def omitted(self, run_id: str) -> bytes | None:
        """A CSV of the samples that the `senaite` export leaves out and why, if there are any."""
        table = self.export(run_id, "senaite_omitted")
        return table if len(table.splitlines()) > 1 else None


def _pairs(metadata: Mapping[str, str] | None) -> list[str]:
    return [f"{name}={text}" for name, text in (metadata or {}).items()]
