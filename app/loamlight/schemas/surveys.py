"""Surveys: means, differences and stocks of an area."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from loamlight.schemas.assessment import Grouping
from loamlight.schemas.base import Body, View
from loamlight.schemas.flags import Flag
from loamlight.schemas.metrics import Scores
from loamlight.schemas.names import ColumnName, ShortText

Basis = Literal["model", "design"]
SurveyTable = Literal["samples", "differences", "cores"]


class Stock(Body):
    """Columns that are left out are found by their headers. A unit is needed only where the table states none."""

    depth_cm: float = Field(gt=0, le=10_000, description="the stock runs from the surface to this depth")
    core: ColumnName | None = None
    depth: ColumnName | None = Field(None, description="with cells such as 0-30")
    top: ColumnName | None = None
    bottom: ColumnName | None = None
    bulk_density: ColumnName | None = Field(None, description="of the fine earth")
    coarse_fragments: ColumnName | Literal[False] | None = Field(
        None, description="by volume; false states that there are none, or that the bulk density allows for them"
    )
    depth_unit: ShortText | None = None
    bulk_density_unit: ShortText | None = None
    coarse_fragments_unit: ShortText | None = None


class DrawView(View):
    """A simple random sample of the samples that had no reference value."""

    id: int
    seed: int
    created_at: datetime
    created_by: str


class DrawDetail(DrawView):
    property: str
    among: list[str] = Field(description="the ids that were drawn from, in the order that the seed applies to")
    sample_ids: list[str]


class SurveyRow(BaseModel):
    group: str | None = Field(description="null for the whole")
    scanned: int
    analysed: int
    flagged: int = Field(description="estimates that count, though their scans are for review")
    rejected: int = Field(description="samples with neither an estimate nor a reference value")
    sampling_units: int = Field(description="the cores, sites or samples that the area's interval rests on")
    mean: float | None = None
    scanned_lower: float | None = Field(None, description="for the mean if every scanned sample were analysed")
    scanned_upper: float | None = None
    lower: float | None = Field(None, description="for the area's mean; null with one sampling unit")
    upper: float | None = None
    basis: Basis = Field("model", description="whether the intervals rest on the model or on a random draw")
    equivalent_analyses: int | None = Field(
        None, description="random analyses that alone would give as narrow an interval for the scanned samples"
    )


class Difference(BaseModel):
    first: str
    second: str
    difference: float = Field(description="the second group's mean less the first's")
    scanned_lower: float
    scanned_upper: float
    lower: float | None
    upper: float | None
    basis: Basis
    pairs: int = Field(description="sampling units that are in both groups")
    detectable_change: float | None = Field(
        description="the smallest true difference whose interval would exclude zero in four surveys of five"
    )


class SurveyedSample(BaseModel):
    sample_id: str
    group: str | None
    value: float | None = Field(description="the reference value, or else the estimate")
    status: Literal["analysed", "ok", "review", "rejected"]
    flags: list[Flag]
    x: float | None = Field(description="longitude, or easting")
    y: float | None


class CoreStock(BaseModel):
    core: str
    group: str | None
    layers: int
    stock: float = Field(description="in t/ha")


class SurveyResult(BaseModel):
    unit: str | None = Field(description="of `rows` and `differences`: t/ha for stocks")
    sample_unit: str | None = Field(description="of the samples' values")
    level: float
    by: str | None
    stock_depth_cm: float | None
    basis: Basis = Field(description="of the whole")
    sampling_unit: str | None = Field(description="the column that names it; null if each sample is one")
    rows: list[SurveyRow] = Field(description="each group, and then the whole")
    differences: list[Difference]
    cores: list[CoreStock]
    samples: list[SurveyedSample]
    coordinates: Literal["degrees", "projected"] | None
    method: str
    cross_validation: Scores
    grouping: Grouping | None
    draws: list[DrawView] = Field([], description="that a design-based interval rests on")
    excluded: dict[str, str] = Field({}, description="the reason, by sample id")
    notes: list[str]
