from typing import Literal

from fastapi import Response

from loamlight.api import access
from loamlight.api.access import Analyst, Predictor
from loamlight.api.downloads import CSV, csv_download, offered
from loamlight.api.parameters import Paging, VersionNumber
from loamlight.lab.models import panels, privacy
from loamlight.lab.predictions import review
from loamlight.schemas.base import Page
from loamlight.schemas.panels import PanelView
from loamlight.schemas.predictions import WorkList

router = access.router("/v1/panels", "panels")


@router.get("")
def list_panels(call: Predictor, window: Paging) -> Page[PanelView]:
    with call.read() as db:
        return privacy.as_seen_by(call.caller, panels.page(db, window))


@router.get("/{name}")
def get_panel(call: Predictor, name: str) -> PanelView:
    """Its versions side by side, with each property's error."""
    with call.read() as db:
        return privacy.as_seen_by(call.caller, panels.describe(db, panels.find_version(db, name)[0]))


@router.post("/{name}/versions/{version}/promote")
def promote_panel(call: Analyst, name: str, version: VersionNumber) -> PanelView:
    """Serve this version of the panel, and of each of its models."""
    return call.write(lambda db: panels.promote(db, name, version))


@router.get("/{name}/work-list", response_model=WorkList, responses=offered(CSV))
def get_panel_work_list(call: Analyst, name: str, format: Literal["json", "csv"] = "json") -> WorkList | Response:
    """Samples with a result that only an analysis can settle. The CSV is a sheet to fill in and upload."""
    with call.read() as db:
        models = list(panels.find_version(db, name)[1].members)
        if format == "json":
            return review.work_list(db, models)
        return csv_download(f"{name}-work-list", *review.sheet(db, models))
