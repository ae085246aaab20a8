"""Surveys, and the random draws that they can rest on."""

from collections.abc import Sequence
from typing import Any

from loamlight.client.jobs import Jobs
from loamlight.client.transport import path_of
from loamlight.progress import Progress, silent
from loamlight.schemas.base import Page
from loamlight.schemas.exploration import Suggestions
from loamlight.schemas.surveys import DrawDetail, DrawSummary, SurveyResult, SurveyTable


class Surveyed(SurveyResult):
    job_id: str


class Surveys(Jobs):
    def survey(self, dataset: str, property: str, *, progress: Progress = silent, **fields: Any) -> Surveyed:
        """Run a survey and wait for it. `fields` are the job's, such as `by`, `stock` and `strata`."""
        job = self.submit("survey", dataset, property=property, **fields)
        return Surveyed(job_id=job.id, **self.wait(job.id, progress=progress))

    def survey_report(self, job_id: str) -> bytes:
        """Download a survey's report as HTML."""
        return self._bytes("GET", path_of("surveys", job_id, "report"))

    def survey_workbook(self, job_id: str) -> bytes:
        """Download the Excel workbook from which a verifier can rebuild a survey's figures."""
        return self._bytes("GET", path_of("surveys", job_id, "workbook"))

    def survey_geojson(self, job_id: str) -> bytes:
        """Download a survey's samples as GeoJSON."""
        return self._bytes("GET", path_of("surveys", job_id, "geojson"))

    def survey_table(self, job_id: str, table: SurveyTable) -> bytes:
        """Download one of a survey's tables as CSV."""
        return self._bytes("GET", path_of("surveys", job_id, "tables", table))

    def draw(
        self,
        dataset: str,
        property: str,
        count: int,
        *,
        seed: int | None = None,
        strata: str | Sequence[str] | None = None,
    ) -> Suggestions:
        """Draw samples to analyse at random, and record that. `strata` names one or two columns to stratify by."""
        body = {"property": property, "count": count, "random": True, "seed": seed, "strata": strata}
        return self._post(Suggestions, path_of("datasets", dataset, "suggestions"), json=body)

    def draws(self, dataset: str, *, limit: int = 100, offset: int = 0) -> Page[DrawSummary]:
        """List the recorded random draws, newest first."""
        return self._get(Page[DrawSummary], path_of("datasets", dataset, "draws"), limit=limit, offset=offset)

    def recorded_draw(self, dataset: str, draw: int) -> DrawDetail:
        """Get a recorded random draw with its samples."""
        return self._get(DrawDetail, path_of("datasets", dataset, "draws", draw))

    def drawn_work_list(self, dataset: str, draw: int) -> bytes:
        """Download a draw's work list for the wet lab as CSV."""
        return self._bytes("GET", path_of("datasets", dataset, "draws", draw, "work-list"))
