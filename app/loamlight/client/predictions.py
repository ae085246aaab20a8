"""Predictions and their exports."""

from collections.abc import Sequence
from typing import Any

from loamlight.client.transport import Files, Transport, form_of
from loamlight.progress import Progress, silent
from loamlight.schemas.predictions import ExportFormat, Run


class Predictions(Transport):
    def predict(
        self,
        models: str | Sequence[str],
        files: Files,
        *,
        level: float = 0.9,
        idempotency_key: str | None = None,
        progress: Progress = silent,
        **fields: Any,
    ) -> Run:
        """One batch for each model."""
        query = {"model": models, "level": level}
        return self._post(Run, "/v1/predictions", progress, idempotency_key, params=query, **form_of(files, fields))

    def export(self, run_id: str, format: ExportFormat) -> bytes:
        return self._bytes("GET", "/v1/predictions", run_id=run_id, format=format)

    def omitted(self, run_id: str) -> bytes | None:
        """A CSV of the samples that the `senaite` export leaves out and why, if there are any."""
        table = self.export(run_id, "senaite_omitted")
        return table if len(table.splitlines()) > 1 else None
