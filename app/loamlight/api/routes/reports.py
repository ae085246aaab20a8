from fastapi import Response
from fastapi.responses import HTMLResponse

from loamlight.api import access
from loamlight.api.access import Predictor
from loamlight.api.downloads import printable_page
from loamlight.api.parameters import Version, VersionNumber
from loamlight.documents import figures
from loamlight.documents.report import calibration_report
from loamlight.lab.models import privacy, versions
from loamlight.schemas.assessment import SampleSet
from loamlight.studies.fitted_line import FittedLine

router = access.router("/v1/models", "models")


@router.get("/{name}/report", response_class=HTMLResponse)
def get_report(call: Predictor, name: str, version: Version = None) -> Response:
    """A version's calibration report, as one self-contained and printable HTML file."""
    with call.read() as db:
        model = privacy.as_seen_by(call.caller, versions.detail(db, name, version))
    return printable_page(f"{name}-{model.version}-report", calibration_report(model))


@router.get("/{name}/versions/{version}/fitted-lines", include_in_schema=False)
def get_fitted_lines(call: Predictor, name: str, version: VersionNumber) -> dict[SampleSet, FittedLine | None]:
    """The report's lines and bands, for the model's page to draw."""
    with call.read() as db:
        model = privacy.as_seen_by(call.caller, versions.detail(db, name, version))
    return {name: points.line() for name, points in figures.sets_of(model).items()}
