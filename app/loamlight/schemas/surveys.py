"""Surveys: means, differences and stocks of an area.

Results are stored, so a field that a release adds has a default.
"""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from loamlight.schemas.assessment import Grouping
from loamlight.schemas.base import Body, Deferred, View
from loamlight.schemas.filters import Filters
from loamlight.schemas.flags import Flag
from loamlight.schemas.metrics import Scores
from loamlight.schemas.names import ColumnName, LongText, ShortText

Basis = Literal["model", "design"]
Comparison = Literal["equivalent_mass", "fixed_depth"]
DensityKind = Literal["fine_earth", "whole_soil", "fine_earth_per_core_volume"]
FragmentsKind = Literal["volume", "mass"]
SurveyTable = Literal["samples", "differences", "cores", "strata"]

Positive = Annotated[float, Field(gt=0, le=1e12)]
OneOrTwoColumns = ColumnName | Annotated[list[ColumnName], Field(min_length=1, max_length=2)]
GroupPair = Annotated[list[LongText], Field(min_length=2, max_length=2)]


class Stock(Body):
    """Columns that are left out are found by their headers. A unit or a kind is needed only where they state none."""

    depth_cm: float = Field(gt=0, le=10_000, description="the stock runs from the mineral surface to this depth")
    core: ColumnName | None = None
    depth: ColumnName | None = Field(None, description="with cells such as 0-30")
    top: ColumnName | None = None
    bottom: ColumnName | None = None
    bulk_density: ColumnName | None = None
    coarse_fragments: ColumnName | Literal[False] | None = Field(
        None, description="false states that there are none, or that the bulk density allows for them"
    )
    bulk_density_kind: DensityKind | None = None
    coarse_fragments_kind: FragmentsKind | None = None
    depth_unit: ShortText | None = None
    bulk_density_unit: ShortText | None = None
    coarse_fragments_unit: ShortText | None = None
    comparison: Comparison | None = Field(None, description="left out, equivalent mass wherever soils are compared")
    reference_mass: Positive | dict[LongText, Positive] | None = Field(
        None, description="of fine earth in t/ha, for all or by stratum; left out, a mass that every core reaches"
    )
    is_carbon: bool | None = Field(None, description="whether the property is carbon; left out, its name decides")


class Strata(Body):
    """The parts of an area that were sampled apart. Columns that are left out are found by their headers."""

    column: ColumnName | None = None
    areas: dict[LongText, Positive] | Positive | ColumnName | None = Field(
        None, description="a table by stratum, a column, or one number for an area without strata"
    )
    area_unit: ShortText | None = Field(None, description="ha for numbers; a column states its own")


class SurveyDesign(Body):
    """What a survey is asked, whatever gives its samples their values."""

    by: OneOrTwoColumns | None = Field(None, description="one or two metadata columns, such as field and year")
    campaign: ColumnName | Literal[False] | None = Field(
        None, description="the column that tells campaigns apart. Left out, it is found among `by`."
    )
    differences: list[GroupPair] | None = Field(
        None, max_length=500, description="pairs of groups, as [first, second]; left out, campaigns or the only two"
    )
    sampling_unit: ColumnName | Literal[False] | None = Field(
        None, description="the column of cores, points or sites. Left out, it is found; with false each sample is one."
    )
    stock: Stock | None = Field(None, description="gives stocks in t/ha instead of concentrations")
    strata: Strata | Literal[False] | None = Field(
        None, description="weights by area. Left out, columns of strata and areas are used if there are both."
    )
    change_to_detect: Positive | None = Field(None, description="in the result's unit; adds what that would take")
    level: float = Field(0.9, gt=0, lt=1)


class DrawView(View):
    """A random sample, simple or stratified, of the samples that had no reference value."""

    id: int
    seed: int
    created_at: datetime
    created_by: str


class DrawSummary(DrawView):
    property: str
    unit: str | None
    sample_ids: list[str]


class DrawDetail(DrawSummary):
    among: list[str] = Field(description="the ids that were drawn from, in the order that the seed applies to")
    strata: dict[str, list[str]] | None = Field(description="those ids by stratum, if the draw is stratified")


class Interval(Deferred):
    """A figure for the area. Its bounds are null with one sampling unit."""

    value: float
    lower: float | None
    upper: float | None
    relative_uncertainty: float | None = Field(description="half the interval's width, over the size of the value")


class Workings(Deferred):
    """A figure is `uncorrected` plus `correction`, and the area's variance is the sum of the three."""

    basis: Basis
    uncorrected: float = Field(description="from the samples' values as they stand")
    correction: float = Field(description="for the bias that the analyses show in the estimates")
    scanned_variance: float = Field(description="from using estimates in place of analyses")
    sampling_variance: float | None = Field(description="between the sampling units' values")
    smoothing_variance: float | None = Field(description="by which true values vary more than their estimates")
    degrees_of_freedom: float | None = Field(description="of the area's interval; null for a normal one")


class FixedDepth(Interval):
    workings: Workings


class Total(Deferred):
    area_ha: float
    tonnes: Interval
    tonnes_co2: Interval | None = Field(description="if the property is carbon")


class SurveyRow(Deferred):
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
    relative_uncertainty: float | None = None
    labels: dict[str, str] = Field({}, description="the group's cell in each column that defines it")
    sampling_unit: str | None = Field(None, description="the column that names it; null for each core or sample")
    litter: float | None = Field(None, description="the mean stock above the surface, which no other figure holds")
    total: Total | None = Field(None, description="of a stock, where the group is whole strata at one time")
    fixed_depth: FixedDepth | None = Field(None, description="beside a stock on equivalent soil mass")
    workings: Workings | None = None


class Difference(Deferred):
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
    relative_uncertainty: float | None = None
    total: Total | None = Field(None, description="where both groups are the same strata")
    fixed_depth: FixedDepth | None = None
    workings: Workings | None = None


class Effort(Deferred):
    """What it takes to detect a change in four surveys of five: the first difference, or else that to a repeat."""

    change: float
    detectable_change: float = Field(description="with the present effort")
    sampling_units: int = Field(description="at present, in each group")
    analyses: int = Field(description="at present, in both groups together")
    more_sampling_units: int | None = Field(description="in each group, scanned only; null if no number would do")
    more_analyses: int | None = Field(description="of the present samples; null if no number would do")
    more_of_both: tuple[int, int] | None = Field(description="sampling units and analyses, in their present ratio")
    with_twice_the_units: float = Field(description="the change that would then be detected")
    with_twice_the_analyses: float
    helps_more: Literal["sampling_units", "analyses"]


class LayerStock(Deferred):
    """Masses are of fine earth, in t/ha."""

    core: str
    core_number: int = Field(description="its place in `cores`, from 1")
    top_cm: float
    bottom_cm: float
    bulk_density: float | None = Field(description="in g/cm3")
    coarse_fragments: float | None = Field(description="as a fraction")
    mass: float | None
    counted_mass: float = Field(description="the part that the stock holds")
    fixed_depth_mass: float = Field(description="the part above the stock's depth")
    doubt: str | None = Field(description="why the layer is implausible")


class SurveyedSample(Deferred):
    sample_id: str
    group: str | None
    value: float | None = Field(description="the reference value, or else the estimate")
    status: Literal["analysed", "ok", "review", "rejected"]
    flags: list[Flag]
    x: float | None = Field(description="longitude, or easting")
    y: float | None
    counted: bool = Field(True, description="false for litter, and for a layer below the stock")
    labels: dict[str, str] = Field({})
    stratum: str | None = None
    weight: float = Field(1, description="the hectares that it or its core stands for; 1 without areas")
    sampling_units: dict[str, int] = Field({}, description="its unit's number, under each column that a row uses")
    held_out_estimate: float | None = Field(None, description="of an analysed sample, made without its analysis")
    model_correction: float | None = Field(None, description="what a model-based figure adds to its value")
    draw_stratum: str | None = Field(None, description="null if it had no part in a draw")
    layer: LayerStock | None = None


class CoreStock(Deferred):
    """Stocks are in t/ha, before any correction."""

    core: str
    group: str | None
    layers: int
    stock: float
    stratum: str | None = None
    weight: float = 1
    fixed_depth_stock: float | None = None
    litter: float | None = Field(None, description="null if a value or density of its litter is unknown")


class StratumRow(Deferred):
    """One stratum in one campaign. Means are before any correction."""

    stratum: str | None = Field(description="null for an area without strata")
    campaign: str | None
    area_ha: float | None
    count: int = Field(description="of cores for a stock, and else of samples")
    mean: float
    fixed_depth_mean: float | None
    reference_mass: float | None = Field(description="of fine earth, in t/ha")


class StockMethod(Deferred):
    comparison: Comparison
    bulk_density_kind: DensityKind
    coarse_fragments_kind: FragmentsKind | None = Field(description="null if nothing is taken off")
    mass_fraction: float = Field(description="of one unit of the samples' values: 0.01 for %")


class SurveyResult(Deferred):
    unit: str | None = Field(description="of `rows` and `differences`: t/ha for stocks")
    sample_unit: str | None = Field(description="of the samples' values")
    level: float
    by: str | None = Field(description="two columns are joined by ` / `, as their groups' names are")
    stock_depth_cm: float | None
    basis: Basis = Field(description="of the whole")
    sampling_unit: str | None = Field(description="the column that names it; null if each sample is one")
    rows: list[SurveyRow] = Field(description="each group, and then the whole")
    differences: list[Difference]
    cores: list[CoreStock]
    samples: list[SurveyedSample]
    coordinates: Literal["degrees", "projected"] | None
    method: str
    cross_validation: Scores | None = Field(description="null for an order, which trains nothing")
    grouping: Grouping | None
    draws: list[DrawView] = Field([], description="that a design-based interval rests on")
    excluded: dict[str, str] = Field({}, description="the reason, by sample id")
    notes: list[str]
    campaigns: list[str] = Field([], description="the rows that are campaigns, earliest first")
    strata: list[StratumRow] = Field([])
    stock: StockMethod | None = None
    effort: Effort | None = None
    where: Filters = Field({})
    filtered_out: int = Field(0, description="scanned samples that `where` left out")
    served_model: str | None = Field(None, description="the model and version behind an order's results")
