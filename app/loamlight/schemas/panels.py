"""Panels: models of several properties that are trained, promoted and applied together."""

from datetime import datetime

from pydantic import Field

from loamlight.schemas.base import Deferred, View
from loamlight.schemas.models import Trained, VersionView


class Composition(Deferred):
    parts: list[str] = Field(description="properties whose reference values add up, so that their estimates do too")
    total: float


class PanelVersionView(View):
    version: int
    served: bool
    created_at: datetime
    created_by: str
    members: list[VersionView]
    wholes: list[Composition]


class PanelView(View):
    name: str
    served_version: int
    versions: list[PanelVersionView]


class TrainedPanel(Deferred):
    panel: str
    version: int
    served: bool = Field(description="only a panel's first version is served without a promotion")
    models: list[Trained]
    wholes: list[Composition]
