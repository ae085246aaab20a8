"""What is sent to be read, and what is said about how it was read."""

from dataclasses import dataclass, field
from typing import Literal

Quantity = Literal["reflectance", "percent", "absorbance"]
BandUnit = Literal["nm", "um", "cm-1"]


@dataclass(frozen=True)
class File:
    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class Reference:
    """One wet-chemistry result. Several for the same sample and property are duplicate analyses."""

    sample_id: str
    property: str  # in lower case
    value: float
    unit: str | None = None
    method: str | None = None
    label: str | None = field(default=None, compare=False)  # the property as the lab wrote it, such as pH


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
