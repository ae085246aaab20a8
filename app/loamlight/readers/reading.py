"""What a reader returns."""

from dataclasses import dataclass, field

from loamlight.schemas.readings import Reference, Source
from loamlight.spectra.scan import Scan


@dataclass
class Reading:
    """All that some files hold, with `sources` and `notes` that say how they were read."""

    scans: list[Scan] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    metadata: dict[str, dict[str, str]] = field(default_factory=dict)  # by sample id, then lower-case column name
    sources: list[Source] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
