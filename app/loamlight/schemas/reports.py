"""The laboratory, and the reports that it issues for orders."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field, field_validator

from loamlight.schemas.base import Body, Deferred, View
from loamlight.schemas.flags import Flag, Status
from loamlight.schemas.names import ColumnName, ShortText
from loamlight.schemas.orders import Findings, OrderDetails, Paragraph, ResultSource

Standing = Literal["current", "superseded", "withdrawn"]


class Laboratory(Body):
    name: ShortText = Field(examples=["Valley Soil Lab"])
    address: Paragraph
    contact: ShortText | None = Field(None, description="such as a telephone number or an e-mail address")


class ReportRequest(Body):
    reason: Paragraph | None = Field(None, description="why the report is amended; needed from the second revision on")
    authorised_by: ShortText | None = Field(None, description="a name and a function; by default the key's name")
    metadata: list[ColumnName] | None = Field(
        None, max_length=6, description="the columns to print; by default none, or those of the revision before"
    )
    remarks: Paragraph | None = Field(
        None, description="for the client, such as the samples' condition; by default those of the revision before"
    )
    unscanned: bool = Field(False, description="whether samples that have analyses and no scan are the client's too")

    @field_validator("metadata", "remarks", mode="before")
    @classmethod
    def _empty_text_is_none(cls, given: object) -> object:
        """A draft is asked for by a query, which has no other way to drop what the revision before had."""
        return None if given == "" else [] if given == [""] else given


class Withdrawal(Body):
    reason: Paragraph


class ReportView(View):
    order: str
    client: str
    number: str = Field(description="shared by the revisions of one order's report")
    revision: int
    standing: Standing
    reason: str | None
    authorised_by: str
    created_at: datetime
    created_by: str
    sha256: str = Field(description="of the page as it was issued")
    withdrawn_at: datetime | None
    withdrawal_reason: str | None


class ReportedResult(Deferred):
    """Rounded as it is printed."""

    value: float | None
    lower: float | None
    upper: float | None
    source: ResultSource
    status: Status
    flags: list[Flag]
    class_name: str | None
    texture_class: str | None


class ReportedSample(Deferred):
    sample_id: str
    metadata: dict[str, str]
    results: dict[str, ReportedResult] = Field(description="by property")


class ReportedProperty(Findings):
    method: str
    reference_method: str | None


class ReportContent(Deferred):
    """All that a report says. It is stored with the report, so a new field needs a default."""

    number: str
    revision: int
    order: str
    laboratory: Laboratory
    details: OrderDetails
    tested_from: date
    tested_until: date
    issued_at: datetime
    authorised_by: str
    reason: str | None
    remarks: str | None
    metadata: list[str]
    properties: list[ReportedProperty]
    samples: list[ReportedSample]


class ReportTable(View):
    report: ReportView
    content: ReportContent
