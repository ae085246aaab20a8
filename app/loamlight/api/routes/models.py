from typing import Annotated, Literal

from fastapi import Query, Response
from fastapi.responses import HTMLResponse

from loamlight.api import access, json_limits
from loamlight.api.access import Analyst, Predictor
from loamlight.api.downloads import BYTES, CSV, csv_download, download, offered, printable_page
from loamlight.api.intake import described
from loamlight.api.parameters import Paging, Sent, Version, VersionNumber
from loamlight.calibration.file import document_of
from loamlight.documents import figures
from loamlight.documents.report import calibration_report
from loamlight.errors import InputError, NotFoundError
from loamlight.lab.models import adjusting, checking, privacy, versions
from loamlight.lab.predictions import review
from loamlight.schemas.assessment import SampleSet
from loamlight.schemas.base import Page
from loamlight.schemas.models import ModelView, Transfer, VersionDetail, VersionView
from loamlight.schemas.names import Name
from loamlight.schemas.performance import Correction, PerformanceQuery, PerformanceView
from loamlight.schemas.predictions import WorkList
from loamlight.studies.fitted_line import FittedLine

router = access.router("/v1/models", "models")


@router.get("")
def list_models(call: Predictor, window: Paging) -> Page[ModelView]:
    with call.read() as db:
        return privacy.as_seen_by(call.caller, checking.page(db, window))


@router.get("/{name}")
def get_model(call: Predictor, name: str) -> ModelView:
    with call.read() as db:
        return privacy.as_seen_by(call.caller, checking.describe(db, versions.find(db, name)))


@router.post("/{name}/versions", status_code=201, openapi_extra=described())
def import_version(call: Analyst, name: Name, sent: Sent) -> VersionView:
    """Add a version from a file that this or another service exported."""
    if len(sent.files) != 1:
        raise InputError("Send one model file, in a multipart field named `files`.")
    json_limits.MODEL_FILE.enforce(document_of(sent.files[0].content))
    return call.write(lambda db: versions.import_file(db, name, sent.files[0].content))


@router.get("/{name}/versions/{version}")
def get_version(call: Predictor, name: str, version: VersionNumber) -> VersionDetail:
    """All that is recorded about a version, with its training samples and their values for an analyst."""
    with call.read() as db:
        return privacy.as_seen_by(call.caller, versions.detail(db, name, version))


@router.get("/{name}/versions/{version}/tables/{table}", response_class=Response, responses=offered(CSV))
def download_table(
    call: Predictor, name: str, version: VersionNumber, table: Literal["samples", "importance", "trace"]
) -> Response:
    if table != "importance":
        call.caller.require("analyst")
    detail = get_version(call, name, version)
    rows = {
        "samples": [dict(sample) for sample in detail.samples],
        "importance": figures.importance_rows(detail),
        "trace": detail.details.get("trace"),
    }[table]
    if rows is None:
        raise NotFoundError(f"Only co_lssvmr keeps a trace, and this version is {detail.method}.")
    return csv_download(f"{name}-{version}-{table}", rows)


@router.get("/{name}/versions/{version}/file", response_class=Response, responses=offered(BYTES))
def export_version(call: Analyst, name: str, version: VersionNumber) -> Response:
    """The version as one file. It holds its training spectra and values."""
    with call.read() as db:
        return download(f"{name}-{version}.safetensors", versions.export_file(db, name, version))


@router.post("/{name}/versions/{version}/promote")
def promote_version(call: Analyst, name: str, version: VersionNumber) -> ModelView:
    """Serve this version from now on."""
    return call.write(lambda db: versions.promote(db, name, version))


@router.get("/{name}/performance")
def get_performance(call: Analyst, name: str, query: Annotated[PerformanceQuery, Query()]) -> PerformanceView:
    """Bias, slope, SEP and a chart of errors, from reference values of samples that the version predicted."""
    with call.read() as db:
        return checking.performance(db, name, query.version, query)


@router.get("/{name}/work-list", response_model=WorkList, responses=offered(CSV))
def get_work_list(call: Analyst, name: str, format: Literal["json", "csv"] = "json") -> WorkList | Response:
    """Samples whose results only an analysis can settle. The CSV is a sheet to fill in and upload."""
    with call.read() as db:
        if format == "json":
            return review.work_list(db, [name])
        return csv_download(f"{name}-work-list", *review.sheet(db, [name]))


@router.post("/{name}/versions/{version}/correct", status_code=201)
def correct_version(call: Analyst, name: str, version: VersionNumber, body: Correction) -> VersionView:
    """Add a version that corrects this one's bias, and perhaps its slope."""
    with call.read() as db:
        adjusted = adjusting.corrected(db, name, version, body)
    return call.write(adjusted.save)


@router.post("/{name}/versions/{version}/transfer", status_code=201)
def transfer_version(call: Analyst, name: str, version: VersionNumber, body: Transfer) -> VersionView:
    """Add a version for a second instrument, by piecewise direct standardisation."""
    with call.read() as db:
        adjusted = adjusting.transferred(db, name, version, body.dataset, body.source_dataset, body.model)
    return call.write(adjusted.save)


@router.get("/{name}/report", response_class=HTMLResponse)
def get_report(call: Predictor, name: str, version: Version = None) -> Response:
    """A version's calibration report, as one self-contained and printable HTML file."""
    with call.read() as db:
        model = privacy.as_seen_by(call.caller, versions.detail(db, name, version))
    return printable_page(f"{name}-{model.version}-report", calibration_report(model))


@router.get("/{name}/versions/{version}/fitted-lines", include_in_schema=False)
def get_fitted_lines(call: Predictor, name: str, version: VersionNumber) -> dict[SampleSet, FittedLine | None]:
    """The report's lines and bands, for the model's page to draw."""
    return {part: points.line() for part, points in figures.sets_of(get_version(call, name, version)).items()}
