"""What a reader returns."""

from dataclasses import dataclass, field

from loamlight.readers import limits
from loamlight.schemas.mappings import MappedColumn, TableMapping
from loamlight.schemas.readings import Reference, Source
from loamlight.spectra.scan import Scan


@dataclass(frozen=True)
class Answer:
    """What a sender said about a table, to be remembered for its headers."""

    headers: list[str]
    bands: int
    mapping: TableMapping


@dataclass
class Reading:
    """All that some files hold, with `sources` and `notes` that say how they were read."""

    scans: list[Scan] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    metadata: dict[str, dict[str, str]] = field(default_factory=dict)  # by sample id, then lower-case column name
    sources: list[Source] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    columns: dict[str, MappedColumn] = field(default_factory=dict)  # of all its tables, without the bands
    mappings_used: list[int] = field(default_factory=list)
    answers: dict[str, Answer] = field(default_factory=dict)  # by the signature of the headers
    corrections: list[str] = field(default_factory=list)  # of cells, as the sender asked
    most_band_values: int = limits.BAND_VALUES  # that its scans may come to on another grid
    telling: set[str] = field(default_factory=set)  # the metadata that tells samples apart: depths and sampling dates
    numbered_by: str | None = None  # the header of ids that merely count from 1
    sheet_was_chosen: bool = False  # among others, in a remembered mapping
