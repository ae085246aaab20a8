"""What goes into a reader and what comes out."""

from dataclasses import dataclass, field

from loamlight.schemas.readings import Reference, Source
from loamlight.spectra.scan import Scan


@dataclass
class Reading:
    scans: list[Scan] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    metadata: dict[str, dict[str, str]] = field(default_factory=dict)  # by sample id, then lower-case column name
    sources: list[Source] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
