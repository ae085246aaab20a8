"""Recorded predictions."""

from datetime import datetime
from typing import Literal

from pydantic import AliasChoices, BaseModel, Field, computed_field

from loamlight.schemas.base import Moment, Page, View
from loamlight.schemas.estimates import Estimate
from loamlight.schemas.flags import FLAGS, Flag, Status
from loamlight.schemas.readings import Source


class PredictionView(Estimate, View):
    class_name: str | None = Field(None, alias="class")
    scans: list[str] = Field(description="the SHA-256 of each scan, under which it is kept")
    files: list[str] = Field([], description="the names of the files that held its scans")
    metadata: dict[str, str] = Field(
        {}, validation_alias=AliasChoices("attributes", "metadata"), description="as sent with the scans"
    )

    @computed_field(description="each flag in plain words")  # type: ignore[prop-decorator]
    @property
    def explanations(self) -> dict[str, str]:
        return {flag: FLAGS[flag].for_lab for flag in self.flags}


class ResultHeading(View):
    model: str
    version: int
    model_sha256: str | None = Field(None, description="of the version's file; unlike its number, it never recurs")
    property: str
    label: str | None = Field(None, description="the property's name as the lab wrote it")
    unit: str | None
    decimals: int = Field(description="to which exports round")
    level: float
    created_at: datetime


class SampleResultView(ResultHeading, PredictionView):
    """What a run's results and an order's have in common, and what exports show."""


class BatchHeading(ResultHeading):
    run_id: str = Field(description="shared by the batches of one request")
    created_by: str


class BatchView(BatchHeading):
    id: str
    predictions: list[PredictionView]
    sources: list[Source] = Field(alias="read")
    notes: list[str]


class Run(View):
    run_id: str
    batches: list[BatchView]


class Result(BatchHeading, SampleResultView):
    """A prediction together with what its batch says."""

    batch_id: str


class ResultPage(Page[Result]):
    total_is_exact: bool = Field(description="if false, more than `total` match, and a later page counts further")


ExportFormat = Literal["csv", "long", "wide", "xlsx", "senaite", "senaite_omitted", "senaite_units"]


class ResultQuery(BaseModel):
    """A search of the recorded predictions."""

    sample_id: str | None = None
    search: str | None = Field(None, max_length=200, description="part of a sample id, in any letter case")
    metadata: list[str] = Field([], max_length=10, description="as client=Hill Farm; repeat for several")
    model: str | None = None
    version: int | None = Field(None, ge=1, lt=2**31)
    status: Status | None = None
    run_id: str | None = None
    since: Moment | None = Field(None, description="inclusive; in UTC unless it has an offset")
    until: Moment | None = Field(None, description="exclusive")
    format: Literal["json", ExportFormat] = "json"


class Awaiting(View):
    sample_id: str
    flags: list[Flag]
    predicted_at: datetime
    analysed: dict[str, float] = Field({}, description="the values that it has already, by column")


class WorkList(View):
    """Predicted samples to send to the wet lab."""

    columns: list[str] = Field(description="the properties to analyse, as a lab sheet heads them")
    samples: list[Awaiting]


class KeptScan(View):
    sha256: str
    sample_id: str
    name: str
    file_name: str | None
    created_at: datetime
    instrument: str | None
    taken_at: datetime | None
    splices: list[float]
    wavelengths: list[float]
    reflectance: list[float]
