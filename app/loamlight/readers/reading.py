"""What goes into a reader and what comes out."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from loamlight.arrays import Floats

Quantity = Literal["reflectance", "percent", "absorbance"]


@dataclass(frozen=True)
class File:
    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True, eq=False)
class Scan:
    """One spectrum. Scans on the same grid share one `wavelengths` array."""

    sample_id: str
    name: str  # the id as read, before replicates were grouped
    wavelengths: Floats  # nm, strictly ascending
    reflectance: Floats  # a finite fraction
    upload: int | None = None  # the position, among the files sent, of the file or archive that held it
    file: str | None = None
    splices: tuple[float, ...] = ()
    instrument: str | None = None  # make and serial number
    taken_at: datetime | None = None  # on the instrument's own clock, so without a time zone
    warnings: tuple[str, ...] = ()  # such as a saturated detector


@dataclass(frozen=True)
class Reference:
    """One wet-chemistry result. Several for the same sample and property are duplicate analyses."""

    sample_id: str
    property: str  # in lower case
    value: float
    unit: str | None = None
    method: str | None = None


@dataclass(frozen=True)
class Source:
    """How files that were alike were read."""

    format: str
    files: int
    first_file: str | None
    scans: int
    quantity: Quantity | None = None  # as the files held it
    bands: int | None = None
    range: str | None = None


@dataclass
class Reading:
    scans: list[Scan] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    metadata: dict[str, dict[str, str]] = field(default_factory=dict)  # by sample id, then lower-case column name
    sources: list[Source] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
