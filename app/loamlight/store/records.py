"""What is written down about a model version. It travels in the model's file, and never changes."""

from datetime import datetime
from math import floor, log10
from typing import Any

from pydantic import BaseModel, Field

from loamlight import __version__
from loamlight.calibration.adjustment import Adjustment
from loamlight.calibration.assessment import Assessment, Gain
from loamlight.calibration.classes import Classes
from loamlight.calibration.metrics import Metrics
from loamlight.calibration.validation import Validation
from loamlight.schemas.names import ShortText
from loamlight.spectra.steps import Step
from loamlight.store.columns import now


class Exclusion(BaseModel):
    sample_id: str
    reason: str


class Origin(BaseModel):
    model: str
    version: int
    sha256: str


class Summary(BaseModel):
    dataset: str
    property: ShortText
    unit: ShortText | None
    reference_method: str | None
    classes: Classes | None
    decimals: int | None = Field(ge=0, le=12)
    method: str
    recipe: list[Step]
    parameters: dict[str, Any]
    validation: Validation
    metrics: Metrics = Field(description="from training; an adjusted version's own figures are in `adjustment`")
    gain: Gain | None
    wavelength_range: str
    value_range: tuple[float, float]
    instruments: list[str]
    trained_at: datetime = Field(default_factory=now)
    trained_by: str
    software: str = __version__
    derived_from: Origin | None = Field(None, description="the version that was adjusted")
    adjustment: Adjustment | None = None

    def expected_sep(self) -> float:
        if self.adjustment:
            return self.adjustment.expected_sep
        scores = self.metrics.cross_validation or self.metrics.honest()
        return scores.sep or scores.rmse

    def usual_decimals(self) -> int:
        """Enough for three digits of the error, so that rounding adds nothing to it."""
        return min(max(2 - floor(log10(self.expected_sep() or 1)), 2), 12)


class Record(Summary, Assessment):
    where: dict[str, str | list[str]]
    excluded: list[Exclusion]
    corrected_on: list[str] = Field([], description="the check samples of every correction that led to this version")
    scans: dict[str, list[str]] = Field(description="the SHA-256 of each training sample's scans")
