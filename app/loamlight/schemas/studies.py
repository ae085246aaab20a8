"""The results of comparing methods and of learning curves."""

from typing import Any, Literal

from pydantic import Field

from loamlight.schemas.assessment import Grouping
from loamlight.schemas.base import Deferred
from loamlight.schemas.metrics import Metrics
from loamlight.schemas.regions import RegionName

StudyDesign = Literal["labeled_share", "labeled_count", "unlabeled_count"]
CurveDesign = Literal["budget", StudyDesign]


class PairedDifference(Deferred):
    """One row's RMSE less another's on the same samples, with its 95% interval."""

    row: int = Field(description="the position in `rows` of the other row")
    difference: float
    lower: float | None = Field(description="null with fewer than three samples or groups to judge by")
    upper: float | None
    verdict: Literal["better", "worse", "indistinguishable"] = Field(description="the last, if the interval holds 0")


class ComparisonRow(Deferred):
    method: str
    recipe: str | list[dict[str, Any]] | None = Field(description="as given; null is the method's own")
    metrics: Metrics
    parameters: dict[str, Any]
    rmse: float = Field(description="on the held-out samples if there are any, else cross-validated")
    t: float | None = Field(description="1 - SSE/SST on the same samples")
    rmse_improvement: float | None = Field(None, description="per cent below the baseline's, with the same recipe")
    t_improvement: float | None = Field(None, description="per cent above the baseline's, where that is positive")
    versus_baseline: PairedDifference | None = Field(None, description="with the same recipe; null in its own rows")
    versus_best: PairedDifference | None = Field(None, description="against `best_row`; null in that row")
    wavelengths: list[float] | None = Field(description="those that slr chose")


class HeldOutEstimates(Deferred):
    """Each sample's estimates, by fits that did not see it. The innermost lists have one entry a sample."""

    sample_ids: list[str]
    references: list[float]
    groups: list[int] = Field(description="samples with one number were kept together")
    folds: list[list[int | None]] = Field(description="by repeat; from 1, and null for a sample held out altogether")
    values: list[list[list[float]]] = Field(description="by row, then by repeat")


class Comparison(Deferred):
    baseline: str
    region: RegionName
    rows: list[ComparisonRow]
    best_row: int = Field(description="the position in `rows` of the lowest cross-validated RMSE")
    held_out: list[str]
    grouping: Grouping | None
    estimates: HeldOutEstimates
    notes: list[str]


class CurveRow(Deferred):
    labeled: int
    unlabeled: int
    method: str
    metrics: Metrics
    gain: float | None = Field(
        description="fall in RMSEV from LSSVMR's, or from auto's alone, with the same labels, in %"
    )
    unlabeled_used: dict[str, int] | None = Field(None, description="by each of Co-LSSVMR's regressors")


class Projection(Deferred):
    """The error to expect from `auto` with more analyses of samples like these. Intervals are at 90%."""

    labeled: int
    rmse: float
    lower: float
    upper: float
    gain: float = Field(description="the fall from the error with the labels at hand, in per cent")
    gain_lower: float
    gain_upper: float


class Curve(Deferred):
    design: CurveDesign
    rows: list[CurveRow]
    projections: list[Projection] = Field([], description="of a `budget` curve, to two and four times the labels")
    candidates: list[str] = Field(description="in Kennard-Stone order; in a `budget` curve, all samples take turns")
    validation: list[str]
    notes: list[str]
