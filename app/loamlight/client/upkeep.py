"""Checking, adjusting and moving a model in service."""

from pathlib import Path
from typing import Any

from loamlight.client.transport import Transport, form_of, path_of
from loamlight.schemas.models import VersionView
from loamlight.schemas.performance import PerformanceView
from loamlight.schemas.readings import File


class Upkeep(Transport):
    def performance(self, model: str, *, version: int | None = None, **checks: Any) -> PerformanceView:
        """Check a version against later reference values. `checks` say which count, such as `dataset` and `since`."""
        return self._get(PerformanceView, path_of("models", model, "performance"), version=version, **checks)

    def correct(self, model: str, version: int, *, slope: bool = False, **checks: Any) -> VersionView:
        """Add a version that corrects this one's bias, and perhaps its slope."""
        return self._post(VersionView, _route(model, version, "correct"), json={"slope": slope, **checks})

    def transfer(
        self, model: str, version: int, dataset: str, *, source_dataset: str | None = None, into: str | None = None
    ) -> VersionView:
        """Add a version for the instrument that scanned `dataset`, to this model or to the one named `into`."""
        body = {"dataset": dataset, "source_dataset": source_dataset, "model": into}
        return self._post(VersionView, _route(model, version, "transfer"), json=body)

    def export_version(self, model: str, version: int) -> bytes:
        """Download a version's model file."""
        return self._bytes("GET", _route(model, version, "file"))

    def import_version(self, model: str, file: Path | File) -> VersionView:
        """Add a model file as the next version of a model."""
        return self._post(VersionView, path_of("models", model, "versions"), **form_of([file], {}))


def _route(model: str, version: int, last: str) -> str:
    return path_of("models", model, "versions", str(version), last)
