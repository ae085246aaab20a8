"""A first look at a data set."""

from pydantic import Field

from loamlight.schemas.base import Body, Deferred, View
from loamlight.schemas.names import ShortText
from loamlight.schemas.regions import RegionName, Wavenumbers
from loamlight.schemas.surveys import DrawView, OneOrTwoColumns


class Suggestions(View):
    sample_ids: list[str] = Field(description="best first")
    labeled: int
    unlabeled: int
    notes: list[str]
    draw: DrawView | None = Field(None, description="the record of a random draw")


class SplitView(View):
    calibration: list[str] = Field(description="in order of selection")
    validation: list[str]


class PlottedSample(View):
    sample_id: str
    value: float | None
    class_name: str | None = Field(serialization_alias="class")
    values: list[float]


class PlottedSpectra(View):
    total: int
    region: RegionName
    wavelengths: list[float]
    wavenumbers: Wavenumbers
    gaps_before: list[int] = Field(description="positions in `wavelengths` that follow a gap")
    samples: list[PlottedSample]
    notes: list[str]


class PlottedScores(View):
    total: int
    explained: list[float] = Field(description="each component's share of the variance")
    samples: list[PlottedSample] = Field(description="`values` holds the first two principal scores")


class MeanSpectrum(Deferred):
    name: str
    n: int
    mean_value: float
    values: list[float]


class MeanSpectra(Deferred):
    region: RegionName = "vis_nir"
    wavelengths: list[float]
    wavenumbers: Wavenumbers = None
    groups: list[MeanSpectrum]


class Statistics(Deferred):
    """A row of the carbon study's table 1."""

    set: str
    n: int
    min: float
    max: float
    mean: float
    median: float
    q1: float
    q3: float
    sd: float | None
    skewness: float | None
    kurtosis: float | None = Field(description="excess: 0 for a normal distribution")


class Description(View):
    property: str
    label: str
    unit: str | None
    rows: list[Statistics] = Field(description="the whole labeled pool, then its Kennard-Stone parts")
    histogram_edges: list[float]
    histogram_counts: list[int]


SEEDS = 2**31


class SuggestionRequest(Body):
    property: ShortText = Field(examples=["soc"], description="as a sheet's header, which may hold the unit")
    unit: ShortText | None = None
    also: list[ShortText] = Field([], max_length=30, description="further properties of the same samples, as headers")
    count: int = Field(ge=1, le=2000, examples=[20])
    random: bool = Field(False, description="draw at random and record that, for a design-based survey")
    seed: int | None = Field(None, ge=0, lt=SEEDS, description="of a random draw; left out, the service picks it")
    strata: OneOrTwoColumns | None = Field(None, description="the columns to stratify a random draw by")


class SuggestionReply(Suggestions):
    property: str
    unit: str | None
