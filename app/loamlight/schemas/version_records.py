"""What is written down about a model version. It travels in the model's file, and never changes."""

import builtins
from datetime import UTC, datetime
from math import floor, log10
from typing import Literal

from pydantic import Field, computed_field

from loamlight import __version__
from loamlight.schemas.assessment import Assessment, Training
from loamlight.schemas.base import Deferred
from loamlight.schemas.classes import Classes
from loamlight.schemas.filters import Range
from loamlight.schemas.names import ShortText
from loamlight.schemas.regions import RegionName, WavenumberRange


class Exclusion(Deferred):
    sample_id: str
    reason: str


class Origin(Deferred):
    model: str
    version: int
    sha256: str


class Scope(Deferred):
    """The soils for which an adjustment was shown to hold."""

    basis: Literal["clients", "calibration", "standards"] = Field(
        description="a correction held for several clients, or for soils that span the calibration's; a transfer holds"
        " for soils like its standards, and flags others"
    )
    clients: int = Field(0, description="how many its samples named")
    value_range: tuple[float, float] = Field(description="of its samples' estimates")


class Adjustment(Deferred):
    """One correction or transfer, with its measured effect."""

    kind: Literal["bias", "bias_and_slope", "transfer"]
    sample_ids: list[str]
    samples: int
    scope: Scope | None = Field(None, description="null if release 0.2.0 or earlier made it")
    applied_to: Origin | None = Field(None, description="the version that it adjusted")
    offset: float | None = Field(None, description="a corrected estimate is offset + slope x the estimate before")
    slope: float | None = None
    rmse_before: float = Field(
        description="against reference values, or for a transfer the first instrument's estimates"
    )
    rmse_after: float = Field(description="the same, cross-validated")
    expected_sep: float = Field(description="the standard error to expect in service")


class Summary(Training):
    dataset: str
    property: ShortText
    label: ShortText | None = Field(None, description="the property's name as the lab wrote it")
    keyword: ShortText | None = None
    unit: ShortText | None
    reference_method: str | None
    classes: Classes | None
    tolerance: float | None = None
    decimals: int | None = Field(ge=0, le=12)
    wavelength_range: str
    region: RegionName = "vis_nir"
    wavenumber_range: WavenumberRange = None
    value_range: tuple[float, float]
    instruments: list[str]
    dries_scans: bool = Field(False, description="it recognises a moist scan, and estimates it as if dry")
    trained_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    trained_by: str
    software: str = __version__
    adjustments: list[Adjustment] = Field([], description="since training, in order")

    @computed_field(description="the last of `adjustments`")  # type: ignore[prop-decorator]
    @builtins.property
    def adjustment(self) -> Adjustment | None:
        return self.adjustments[-1] if self.adjustments else None

    @computed_field(description="the version that was adjusted last")  # type: ignore[prop-decorator]
    @builtins.property
    def derived_from(self) -> Origin | None:
        return self.adjustment.applied_to if self.adjustment else None

    def corrections(self) -> list[Adjustment]:
        return [adjustment for adjustment in self.adjustments if adjustment.kind != "transfer"]

    @computed_field(description="the RMSE to expect from this version, on new groups if there are any")  # type: ignore[prop-decorator]
    @builtins.property
    def expected_error(self) -> float:
        if self.adjustment is None:
            return self.unconfirmed_error() or self.metrics.expected().rmse
        change = self.adjustment
        return change.expected_sep if change.kind == "transfer" else max(change.rmse_after, change.expected_sep)

    def unconfirmed_error(self) -> float | None:
        return self.borrowed.unconfirmed_error if self.borrowed else None

    def expected_sep(self) -> float:
        if self.adjustment:
            return self.adjustment.expected_sep
        if error := self.unconfirmed_error():
            return error
        scores = self.metrics.expected()
        return scores.sep or scores.rmse

    def usual_decimals(self, digits: int = 3) -> int:
        """Return enough decimals for so many digits of the error, so that rounding adds nothing to it."""
        return min(max(digits - 1 - floor(log10(self.expected_sep() or 1)), digits - 1), 12)


class Record(Summary, Assessment):
    where: dict[str, str | list[str] | Range]
    excluded: list[Exclusion]
    corrected_on: list[str] = Field([], description="the check samples of every correction that led to this version")
    scans: dict[str, list[str]] = Field(description="the SHA-256 of each training sample's scans")
