import json
from typing import get_args

from fastapi import Response
from fastapi.responses import HTMLResponse

from loamlight.api import access
from loamlight.api.access import Analyst, Call
from loamlight.api.downloads import CSV, XLSX, csv_download, download, offered, printable_page, workbook_download
from loamlight.api.parameters import Number, Paging
from loamlight.api.routes.jobs import job_of, result_of
from loamlight.documents.geojson import feature_collection
from loamlight.documents.survey import survey_report
from loamlight.documents.survey_workbook import survey_sheets
from loamlight.errors import NotFoundError
from loamlight.lab.datasets import draws
from loamlight.schemas.base import Page
from loamlight.schemas.jobs import JobView
from loamlight.schemas.surveys import DrawDetail, DrawSummary, SurveyResult, SurveyTable

router = access.router("/v1", "surveys")

GEOJSON = "application/geo+json"


@router.get("/surveys/{job_id}/report", response_class=HTMLResponse)
def get_survey_report(call: Analyst, job_id: str) -> Response:
    """A survey's report, as one self-contained and printable HTML file."""
    job, result = _survey(call, job_id)
    return printable_page(f"{job.dataset}-survey", survey_report(job, result))


@router.get("/surveys/{job_id}/workbook", response_class=Response, responses=offered(XLSX))
def download_survey_workbook(call: Analyst, job_id: str) -> Response:
    """Every layer, core, stratum and correction, from which a verifier can rebuild the figures."""
    job, result = _survey(call, job_id)
    sheets = {name: (rows, list(rows[0])) for name, rows in survey_sheets(job, result).items()}
    return workbook_download(f"{job.dataset}-survey", sheets)


@router.get("/surveys/{job_id}/geojson", response_class=Response, responses=offered(GEOJSON))
def download_survey_points(call: Analyst, job_id: str) -> Response:
    """The samples as points, for a GIS."""
    job, result = _survey(call, job_id)
    points = feature_collection(result, job.request["property"])
    return download(f"{job.dataset}-survey.geojson", json.dumps(points).encode(), GEOJSON)


@router.get("/surveys/{job_id}/tables/{table}", response_class=Response, responses=offered(CSV))
def download_survey_table(call: Analyst, job_id: str, table: SurveyTable) -> Response:
    """One of the result's lists as CSV. Its `rows` are the job's own table."""
    job, result = _survey(call, job_id)
    rows = [row.model_dump() for row in getattr(result, table)]
    (row_model,) = get_args(SurveyResult.model_fields[table].annotation)  # heads a table that has no rows
    return csv_download(f"{job.dataset}-survey-{table}", rows, [] if rows else [*row_model.model_fields])


@router.get("/datasets/{name}/draws")
def list_draws(call: Analyst, name: str, window: Paging) -> Page[DrawSummary]:
    """The recorded random draws, newest first."""
    with call.read() as db:
        return draws.page(db, name, window)


@router.get("/datasets/{name}/draws/{draw}")
def get_draw(call: Analyst, name: str, draw: Number) -> DrawDetail:
    """A recorded random draw, with all that is needed to repeat it."""
    with call.read() as db:
        return DrawDetail.model_validate(draws.find(db, name, draw))


@router.get("/datasets/{name}/draws/{draw}/work-list", response_class=Response, responses=offered(CSV))
def download_drawn_samples(call: Analyst, name: str, draw: Number) -> Response:
    """The drawn samples that lack an analysis, as a sheet to fill in and upload as reference values."""
    with call.read() as db:
        return csv_download(f"{name}-work-list", *draws.sheet(db, name, draw))


def _survey(call: Call, job_id: str) -> tuple[JobView, SurveyResult]:
    job = job_of(call, job_id)
    if job.kind != "survey":
        raise NotFoundError(f"This job is of the kind {job.kind}; give the id of a survey.")
    return job, SurveyResult.model_validate(result_of(job))
