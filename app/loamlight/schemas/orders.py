"""Orders: a client's samples, with one current result for each property."""

import re
from datetime import date, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from loamlight.patterns import HAS_A_WORD
from loamlight.schemas.base import Body, View
from loamlight.schemas.names import TEXT_CHARACTERS, ColumnName, Name, SampleId, ShortText, printable
from loamlight.schemas.predictions import SampleResultView

OrderState = Literal["waiting_for_scans", "waiting_for_analyses", "for_review", "issued"]
NextStep = Literal["upload_scans", "rescan", "check_analyses", "analyse", "issue", "amend"]
ResultSource = Literal["estimate", "analysis"]


def _lines(text: str) -> str:
    return "\n".join(filter(None, map(printable, re.split(r"[\r\n]", text))))


Paragraph = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=TEXT_CHARACTERS, pattern=HAS_A_WORD),
    AfterValidator(_lines),
]
PlannedAnalyses = Annotated[int, Field(ge=0, le=100_000, description="how many samples the wet lab is to analyse")]
IntervalLevel = Annotated[float, Field(ge=0.5, le=0.999, description="of the intervals")]


class OrderDetails(Body):
    client: ShortText = Field(examples=["Hill Farm"])
    client_address: Paragraph | None = None
    client_reference: ShortText | None = Field(None, description="the client's own name for the order")
    received_on: date | None = Field(None, description="when the samples arrived; by default the day of the order")
    planned_analyses: PlannedAnalyses = 0
    level: IntervalLevel = 0.9


class NewOrder(OrderDetails):
    panel: Name | None = None
    models: list[Name] = Field([], max_length=30, description="instead of a panel, or besides it")

    @model_validator(mode="after")
    def _estimates_something(self) -> Self:
        if not (self.panel or self.models):
            raise ValueError("name a `panel` or some `models`")
        return self


class OrderChange(Body):
    """Only the fields that are sent change."""

    client: ShortText | None = None
    client_address: Paragraph | None = None
    client_reference: ShortText | None = None
    received_on: date | None = None
    planned_analyses: PlannedAnalyses | None = None
    level: IntervalLevel | None = None


class Bounded(View):
    value: float
    lower: float | None
    upper: float | None


class OrderResult(SampleResultView):
    source: ResultSource
    held_out: Bounded | None = Field(None, description="for an analysis: the sample's estimate without it")
    replaced_at: datetime | None = Field(None, description="null while it is the current result")


class Doubt(View):
    """An analysis that moves no other result until it is corrected or accepted."""

    sample_id: str
    value: float
    estimate: float | None


class Findings(View):
    """One property of an order, and what its analyses showed."""

    property: str
    label: str
    unit: str | None
    decimals: int
    model: str
    version: int
    model_sha256: str | None = Field(None, description="of the version's file")
    analysed: int = Field(description="samples that have a reference value")
    doubtful: list[Doubt]
    compared: int = Field(description="the analyses behind the figures below: those with a sound scan, and not doubted")
    verdict: Literal["unconfirmed", "confirmed", "corrected"] = Field(
        description="too few analyses to tell; the model's own estimates held; they did not, and were mended"
    )
    covered: int = Field(0, description="how many of them lay within the model's own interval")
    bias: float | None = Field(None, description="the model's own estimates less the analyses")
    rmse_before: float | None = Field(None, description="of the model's own estimates")
    rmse_after: float | None = Field(None, description="of the improved ones, each without its own analysis")


class OrderSummary(View):
    name: str
    client: str
    created_at: datetime
    state: OrderState
    next_step: NextStep | None = Field(description="null once the latest report holds the current results")
    samples: int
    for_review: int = Field(description="samples with a result that is not ok")
    report_number: str | None
    revision: int | None = Field(description="of its latest report")


class OrderView(OrderSummary):
    client_address: str | None
    client_reference: str | None
    received_on: date
    planned_analyses: int
    level: float
    panel: str | None
    properties: list[Findings]
    newer_versions: dict[str, int] = Field(description="the models that serve another version by now, with its number")
    to_rescan: list[str] = Field(description="samples that lack a sound scan")
    unscanned: list[str] = Field(description="samples that have analyses and no scan")
    metadata_columns: list[str]
    notes: list[str]


class Narrowing(View):
    analyses: int = Field(description="further ones, of the suggested samples")
    narrower_by: float = Field(description="the share by which the other samples' intervals are expected to shrink")
    half_widths: dict[str, float | None] = Field(description="the mean to expect, by property")


class Forecast(View):
    half_widths: dict[str, float | None] = Field(description="the mean today, by property")
    options: list[Narrowing]


class Acceptance(Body):
    sample_id: SampleId
    property: ColumnName


class Archiving(Body):
    dataset: Name = Field(description="the archive")
