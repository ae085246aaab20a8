from urllib.parse import quote

from fastapi import Response
from fastapi.responses import HTMLResponse

from loamlight.api import access
from loamlight.api.access import Predictor
from loamlight.api.parameters import Version, VersionNumber
from loamlight.calibration.assessment import Role
from loamlight.calibration.fitted_line import FittedLine
from loamlight.store import models
from loamlight.store.columns import now
from loamlight.studies.description import Statistics
from loamlight.web.rendering import REPORT_POLICY, rendered
from loamlight.web.report import figures

router = access.router("/v1/models", "models")


@router.get("/{name}/report", response_class=HTMLResponse)
def get_report(call: Predictor, name: str, version: Version = None) -> Response:
    """A version's calibration report, as one self-contained and printable HTML file."""
    with call.read() as work:
        model = models.detail(work, name, version)
    sets = figures.sets_of(model)
    response = rendered(
        "report.html",
        policy=REPORT_POLICY,
        model=model,
        printed_at=now(),
        statistics=[Statistics.of(role, own.reference) for role, own in sets.items()],
        agreement=[figures.agreement(model, role, own) for role, own in sets.items()],
        importance=figures.importance(model),
        strongest=figures.strongest_wavelengths(model),
        trace=figures.trace(model),
    )
    response.headers["Content-Disposition"] = f"inline; filename*=UTF-8''{quote(name)}-{model.version}-report.html"
    return response


@router.get("/{name}/versions/{version}/fitted-lines", include_in_schema=False)
def get_fitted_lines(call: Predictor, name: str, version: VersionNumber) -> dict[Role, FittedLine | None]:
    """The report's lines and bands, for the model's page to draw."""
    with call.read() as work:
        return {role: own.line() for role, own in figures.sets_of(models.detail(work, name, version)).items()}
