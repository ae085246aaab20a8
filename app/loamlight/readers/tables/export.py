"""A data set as a CSV table that uploads again unchanged."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from loamlight.arrays import Floats
from loamlight.readers.reading import Reference


@dataclass(frozen=True, eq=False)
class ExportRow:
    """One scan, or a sample that has none. Give a sample's references and metadata with each of its scans."""

    sample_id: str
    reflectance: Floats | None = None
    name: str | None = None  # the scan's own
    splices: Sequence[float] = ()
    instrument: str | None = None
    taken_at: datetime | None = None
    warnings: Sequence[str] = ()
    references: Sequence[Reference] = ()  # several for one property are duplicate analyses
    metadata: Mapping[str, str] = field(default_factory=dict)


def as_text(cell: str) -> str:
    """A CSV cell that no spreadsheet takes for a formula."""
    return "'" + cell if cell.lstrip("'").startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def write_table(
    wavelengths: Floats, rows: Iterable[ExportRow], *, properties: Sequence[str] = (), metadata: Sequence[str] = ()
) -> Iterator[bytes]:
    def line(cells: Iterable[object]) -> bytes:
        text = io.StringIO()
        csv.writer(text).writerow(cells)
        return text.getvalue().encode()

    yield line(["sample_id", *properties, *metadata, *wavelengths.tolist()])
    for row in rows:
        values = {reference.property: reference.value for reference in row.references}
        bands = [""] * len(wavelengths) if row.reflectance is None else row.reflectance.tolist()
        yield line([as_text(row.sample_id), *map(values.get, properties), *map(row.metadata.get, metadata), *bands])
