"""One scan, as it was read."""

from dataclasses import dataclass
from datetime import datetime

from loamlight.arrays import Floats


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
