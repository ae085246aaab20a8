"""What a sender can say about files that do not say it themselves."""

import codecs
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, field_validator
from pydantic_core import from_json

from loamlight import patterns
from loamlight.readers import limits
from loamlight.schemas.mappings import CellCorrection, MappedColumn, Position
from loamlight.schemas.names import LongText, ShortText
from loamlight.schemas.readings import BandUnit, Quantity


def _parsed(value: Any) -> Any:
    """Counted before it is validated, since pydantic would list a fault for every entry."""
    value = from_json(value.encode(errors="replace")) if isinstance(value, str) else value
    if isinstance(value, dict | list) and len(value) > limits.EXPORTED_COLUMNS:
        raise ValueError(f"give at most {limits.EXPORTED_COLUMNS:,} entries")
    return value


# A form's fields are text.
_AS_JSON = WithJsonSchema({"type": "string", "contentMediaType": "application/json"})
_FROM_JSON = BeforeValidator(_parsed)


class ReadOptions(BaseModel):
    """The fields of an upload. Most uploads need none, and a refusal names the one that would settle it."""

    model_config = ConfigDict(frozen=True)

    columns: Annotated[dict[str, MappedColumn], _FROM_JSON, _AS_JSON] | None = Field(
        None,
        description='A JSON object that gives headers their roles, such as `{"Pit": "id_part", "cm": "depth", "C":'
        ' {"role": "property", "name": "SOC", "unit": "%"}}`. It is remembered for tables with the same headers.',
    )
    header_row: Annotated[Position | dict[str, Position], _FROM_JSON, _AS_JSON] | None = Field(
        None, description="The number of the row that holds the headers, or a JSON object of them by table."
    )
    cells: Annotated[list[CellCorrection], _FROM_JSON, _AS_JSON] | None = Field(
        None,
        description="A JSON list of cells to read otherwise, each with the `table`, `row` and `column` that its"
        " refusal gave, and a `text`. Without a text the cell is skipped, and without a column the row.",
    )
    quantity: Quantity | None = Field(
        None,
        description="What the band values are, for files that do not state it: reflectance as a fraction,"
        " reflectance in percent, or absorbance, log10(1/R).",
    )
    axis_unit: BandUnit | None = Field(
        None, description="The unit of band positions that do not state one. Only wavenumbers usually need it."
    )
    id_column: ShortText | None = Field(None, description="The header of the column that holds sample ids.")
    replicates: str | None = Field(
        None,
        pattern=patterns.REPLICATES,
        description="How scans form samples: `prefix` drops the scan number from each name, a number N takes runs"
        " of N in name order, `name` joins files of the same name in different folders, and `table` follows a table"
        " of file and sample that is among the files.",
    )
    encoding: ShortText | None = Field(
        None, description="The code page of text that is not UTF-8, UTF-16 or Windows-1252, such as `cp1251`."
    )
    zip_encoding: ShortText | None = Field(
        None,
        description="The code page of the names in a zip from Windows, such as `cp850`. It is asked for if needed.",
    )
    decimal: Literal["point", "comma"] | None = Field(
        None, description="The decimal mark, for tables in which a number such as 1,234 could be read both ways."
    )
    sheet: ShortText | None = Field(
        None,
        description="The one sheet of a workbook to read. Without it, every visible sheet that holds a table is read.",
    )
    below_limit: Literal["skip", "half", "limit", "zero"] | None = Field(
        None,
        description="What a result such as `<0.1` becomes: no value (`skip`, the default), half the limit,"
        " the limit, or zero.",
    )
    metadata_columns: LongText | None = Field(
        None,
        description="Headers of further columns to keep as metadata although they hold numbers, separated by commas.",
    )
    duplicates: Literal["check", "average"] | None = Field(
        None,
        description="What happens where a sample has very different values of one property: they are refused as a"
        " likely slip in an id (`check`, the default), or averaged like any duplicate analyses.",
    )
    shared_range: bool | None = Field(
        None, description="Where some spectra of a file lack bands at the ends, keep only the range that all have."
    )
    leave_out: LongText | None = Field(
        None,
        description="Files to leave out, also inside archives, separated by commas: names, paths, or patterns such"
        " as `*.spa`.",
    )
    panel_correction: bool | None = Field(
        None, description="Multiply ASD scans by the white panel's own reflectance, where the file carries it."
    )

    def header_row_of(self, table: str) -> int | None:
        return self.header_row.get(table) if isinstance(self.header_row, dict) else self.header_row

    @field_validator("*", mode="before")
    @classmethod
    def _as_a_form_sends_it(cls, value: object) -> object:
        """A form sends an untouched field as an empty string, and JSON sends `replicates` as a number."""
        if isinstance(value, str):
            return value.strip() or None
        return str(value) if type(value) is int else value

    @field_validator("encoding", "zip_encoding")
    @classmethod
    def _is_a_text_encoding(cls, name: str | None) -> str | None:
        if name is None:
            return None
        try:
            name = codecs.lookup(name).name
            "..".encode(name)  # fails for codecs that are not for running text, such as zlib and idna
        except (LookupError, ValueError):
            raise ValueError("there is no such text encoding; use a name such as utf-8, cp1250 or gb18030") from None
        return name


NO_OPTIONS = ReadOptions()
