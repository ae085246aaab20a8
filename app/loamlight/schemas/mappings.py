"""Mappings: what each column of a table is, as the reader proposes it, a sender states it, or the service remembers."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, model_validator

from loamlight.schemas.base import Body, Deferred, View
from loamlight.schemas.names import quoted
from loamlight.schemas.readings import BandUnit, Quantity

ColumnRole = Literal[
    "id",
    "id_part",
    "depth",
    "date",
    "property",
    "metadata",
    "band",
    "ignored",
    "property_name",
    "unit",
    "method",
    "scan",
]
HeaderText = Annotated[str, Field(max_length=1_000)]
Position = Annotated[int, Field(ge=1, le=10**7)]


class MappedColumn(Body):
    """What a column is. A bare role, such as `"id"`, may stand for the object."""

    model_config = ConfigDict(frozen=True)

    role: ColumnRole
    name: HeaderText | None = Field(None, description="of the property or metadata; by default from the header")
    unit: HeaderText | None = Field(None, description="of a property; by default the one that the table states")
    of: HeaderText | None = Field(
        None, description="for `property_name`, `unit` and `method`: the header of the results that they describe"
    )
    wavelength: float | None = Field(None, gt=0, description="of a band whose header does not give it")

    @model_validator(mode="before")
    @classmethod
    def _from_bare_role(cls, given: Any) -> Any:
        return {"role": given} if isinstance(given, str) else given


class CellCorrection(Body):
    """Text to read in place of a cell's. A refusal of a cell gives its `table`, `row` and `column`."""

    table: HeaderText
    row: Position
    column: Position | None = Field(None, description="without it, the whole row is skipped")
    text: HeaderText = Field("", description="empty to skip the cell")

    def __str__(self) -> str:
        if self.column is None:
            return f"row {self.row} skipped"
        return f"row {self.row}, column {self.column} " + (f"read as {quoted(self.text)}" if self.text else "skipped")


class TableMapping(Deferred):
    """What a sender said about a table, in the upload's fields of these names."""

    columns: dict[str, MappedColumn] = Field({})
    header_row: int | None = None
    sheet: str | None = None
    quantity: Quantity | None = None
    axis_unit: BandUnit | None = None
    reflectance: list[tuple[float, float]] | None = Field(
        None, description="nm and reflectance: an outline of the spectra for which the quantity was stated"
    )


class RememberedMapping(View):
    id: int
    headers: list[str] = Field(description="of the first columns that are not bands")
    bands: int
    mapping: TableMapping
    created_at: datetime
    created_by: str


class TablePreview(Deferred):
    """The start of a table, and how it is read. What a refusal kept from being read is left empty."""

    table: str = Field(description="the file's name, and after a slash that of the sheet")
    sheet: str | None
    sheets: list[str] = Field(description="all in its workbook")
    top_rows: dict[int, list[str]] = Field(description="the first cells of the first rows, by their number")
    header_row: int | None = None
    columns: dict[str, MappedColumn] = Field({}, description="by header; of the bands, only the first few and the last")
    order: list[str] = Field([], description="of the headers in `columns`")
    rows: list[list[str]] = Field([], description="the first samples or scans, with their cells in that order")
    sample_ids: list[str] = Field([], description="of those rows")
    bands: int = 0
    positions: list[float] = Field([], description="of some of the bands, as the file has them")
    spectra: list[list[float | None]] = Field([], description="the first few at those bands, as the file has them")
    quantity: Quantity | None = None
    mapping: int | None = Field(None, description="the id of the remembered mapping that was used")


class MappingFields(Body):
    for_prediction: bool = Field(False, description="Read as a prediction does, to which no column is a result.")


class TablesPreview(Deferred):
    tables: list[TablePreview] = Field(description="one for each set of headers, up to ten")
    problems: list[str] = Field(description="why an upload of these files would be refused")


class Confirmed(Deferred):
    mappings: list[RememberedMapping]
