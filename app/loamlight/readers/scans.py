"""The last step of every format: the same rules for the axis, holes and quantity, and then scans."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from loamlight.arrays import Floats
from loamlight.errors import InputError, listed
from loamlight.readers import limits
from loamlight.readers.axis import Unit, axis_of
from loamlight.readers.options import ReadOptions
from loamlight.readers.quantity import NAMES, as_reflectance, guess_quantity
from loamlight.readers.reading import Reading
from loamlight.schemas.names import clean_id, quoted
from loamlight.schemas.readings import Quantity, Source
from loamlight.spectra import grid
from loamlight.spectra.scan import Scan

LARGEST_VALUE = 1e30  # beyond it lie no-data marks such as -1.23e34, and squares that overflow


@dataclass(frozen=True, slots=True)
class ScanFacts:
    """What a file says about one of its spectra."""

    name: str
    sample_id: str | None = None  # where the file tells it apart from the scan's name
    place: str | None = None  # such as "row 7"
    splices: Sequence[float] = ()
    instrument: str | None = None
    taken_at: datetime | None = None
    warnings: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{quoted(self.name)} ({self.place})" if self.place else quoted(self.name)


def read_scans(
    format: str,
    positions: Floats,
    values: Floats,
    labels: Sequence[ScanFacts],
    options: ReadOptions,
    *,
    unit: Unit | None = None,
    quantity: Quantity | None = None,
) -> Reading:
    """Takes over `values` (spectra, bands), in which a hole is NaN. `unit` and `quantity` are as the file states."""
    axis = axis_of(positions, unit or options.axis_unit)
    values, cuts, notes = values[:, axis.order], axis.splices, [*axis.notes]
    if not -LARGEST_VALUE < values.min() <= values.max() < LARGEST_VALUE:
        wavelengths, values, dropped = _without_empty_bands(axis.wavelengths, values, labels)
        axis = axis_of(wavelengths, "nm")
        notes.append(f"Bands that have no value in any spectrum were dropped: {grid.describe(dropped)}.")
    quantity = quantity or options.quantity
    if quantity is None:
        quantity = guess_quantity(axis.wavelengths, values)
        notes.append(f"The quantity is not stated; by their median, the values were taken as {NAMES[quantity]}.")
    first, last = float(axis.wavelengths[0]), float(axis.wavelengths[-1])
    names = [clean_id(label.name) for label in labels]
    values = as_reflectance(np.ascontiguousarray(values), quantity)
    scans = [
        Scan(
            sample_id=label.sample_id or name,
            name=name,
            wavelengths=axis.wavelengths,
            reflectance=reflectance,
            splices=tuple(sorted({float(splice) for splice in label.splices or cuts if first < splice < last})),
            instrument=label.instrument,
            taken_at=label.taken_at,
            warnings=label.warnings,
        )
        for label, name, reflectance in zip(labels, names, values, strict=True)
    ]
    source = Source(format, 1, None, len(scans), quantity, len(axis.wavelengths), axis.range)
    return Reading(scans=scans, sources=[source], notes=notes)


def ratio(target: Floats, white: Floats) -> Floats:
    """Reflectance from counts. A band where the white reference is zero becomes a hole."""
    with np.errstate(all="ignore"):
        return target / white


def _without_empty_bands(
    wavelengths: Floats, values: Floats, labels: Sequence[ScanFacts]
) -> tuple[Floats, Floats, Floats]:
    known = (values > -LARGEST_VALUE) & (values < LARGEST_VALUE)
    kept = known.any(axis=0)
    if not kept.any():
        raise InputError("No band has a value; export the spectra again.")
    if (holed := np.flatnonzero(known.sum(axis=1) < kept.sum())).size:
        problems = [
            f"Spectrum {labels[row]} has no value at"
            f" {listed(f'{band:g}' for band in wavelengths[kept & ~known[row]])} nm; fill the holes, or remove"
            " that spectrum or those bands."
            for row in holed[: limits.PROBLEMS + 1]
        ]
        raise InputError(*problems)
    return wavelengths[kept], values.compress(kept, axis=1), wavelengths[~kept]
