"""What a job asks to borrow, and what a version did borrow."""

from typing import Annotated, Literal

from pydantic import Field

from loamlight.schemas.base import Body, Deferred
from loamlight.schemas.names import ColumnName, Name

MOST_ARCHIVES = 5
ReadAs = Literal["as_it_is", "in_another_unit", "as_a_trend"]


class ArchiveChoice(Body):
    dataset: Name
    property: ColumnName | None = Field(None, description="by default the one that is trained")


Borrow = Annotated[list[Name | ArchiveChoice], Field(max_length=MOST_ARCHIVES)]


class Lent(Deferred):
    """One archive's part in a version."""

    dataset: str
    property: str | None
    unit: str | None
    conversion: float = Field(1, description="the known factor from that unit to the project's, applied first")
    digest: str = Field(description="SHA-256 over its labeled samples: their scans, values and metadata")
    soils: int = Field(description="how many were learned from")
    also_in_project: int = Field(description="left out since the project holds them, or another of their group")
    range: str = Field(description="the part of the spectrum that both sets cover")
    archive_r2: float | None = Field(description="on its own held-out sites; below 0.1 it lends nothing")
    share: float = Field(description="its weight in each estimate, from 0 to 1")
    reading: ReadAs | None = Field(description="how the project's values relate to it; null if it lent nothing")
    unit_factor: float | None = Field(description="its values over the project's, if read in another unit")


class Borrowed(Deferred):
    archives: list[Lent]
    error_without: float | None = Field(description="the cross-validated RMSE of `auto` alone, on the same folds")
    gain: float | None = Field(description="the fall in RMSE from that, in per cent")
    unconfirmed_error: float | None = Field(
        description="with too few labels to validate: the RMSE to expect, from the archive's held-out sites"
    )
    summary: str = Field(description="all this in plain words")
