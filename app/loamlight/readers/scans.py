"""The last step of every format: the same rules for the axis, holes and quantity, and then scans."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from loamlight.arrays import Floats
from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.axis import axis_of, described, named
from loamlight.readers.options import ReadOptions
from loamlight.readers.quantity import NAMES, NO_CLUES, Clues, as_reflectance, guess_quantity
from loamlight.readers.reading import Reading
from loamlight.schemas.names import clean_id, quoted
from loamlight.schemas.readings import BandUnit, Quantity, Source
from loamlight.spectra import grid
from loamlight.spectra.region import region_of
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
    facts: Sequence[ScanFacts],
    options: ReadOptions,
    *,
    unit: BandUnit | None = None,
    quantity: Quantity | None = None,
    clues: Clues = NO_CLUES,
    by_detector: bool = False,
) -> Reading:
    """Make scans of a file's numbers. `values` is (spectra, bands), with NaN for a hole, and may be overwritten.

    `unit` and `quantity` are as the file states, and outrank the options. `clues` are weighed with the values.
    """
    limits.enforce(len(positions), limits.BANDS, "bands in a spectrum")
    unit = unit or options.axis_unit
    axis = axis_of(positions, unit, by_detector)
    values, cuts, notes = values[:, axis.order], axis.splices, [*axis.notes]
    if not -LARGEST_VALUE < values.min() <= values.max() < LARGEST_VALUE:
        kept = _complete_bands(axis.wavelengths, values, facts, bool(options.shared_range))
        lacking = "some spectra lack" if options.shared_range else "have no value in any spectrum"
        dropped = grid.describe(axis.wavelengths[~kept], region_of(axis.wavelengths).unit)
        notes.append(f"Bands that {lacking} were dropped: {dropped}.")
        axis, values = axis_of(axis.wavelengths[kept], "nm"), values.compress(kept, axis=1)
    quantity = quantity or options.quantity
    if quantity is None:
        quantity = guess_quantity(axis.wavelengths, values, clues)
        reason = "The quantity is not stated; by their median"
        if quantity == "absorbance":
            reason = "As the file says" if clues.mention else "As remembered"
        notes.append(f"{reason}, the values were taken as {NAMES[quantity]}.")
    first, last = float(axis.wavelengths[0]), float(axis.wavelengths[-1])
    names = [clean_id(about.name) for about in facts]
    values = as_reflectance(np.ascontiguousarray(values), quantity)
    scans = [
        Scan(
            sample_id=about.sample_id or name,
            name=name,
            wavelengths=axis.wavelengths,
            reflectance=reflectance,
            splices=tuple(sorted({float(splice) for splice in about.splices or cuts if first < splice < last})),
            instrument=about.instrument,
            taken_at=about.taken_at,
            warnings=about.warnings,
        )
        for about, name, reflectance in zip(facts, names, values, strict=True)
    ]
    source = Source(format, 1, None, len(scans), quantity, len(axis.wavelengths), described(axis.wavelengths, unit))
    return Reading(scans=scans, sources=[source], notes=notes)


def ratio(target: Floats, white: Floats) -> Floats:
    """Reflectance from counts. A band where the white reference is zero becomes a hole."""
    with np.errstate(all="ignore"):
        return target / white


def _complete_bands(wavelengths: Floats, values: Floats, facts: Sequence[ScanFacts], shared_range: bool) -> np.ndarray:
    """Which bands to keep. Any hole among them is refused."""
    known = (values > -LARGEST_VALUE) & (values < LARGEST_VALUE)
    kept = np.asarray(known.any(axis=0))
    if not kept.any():
        raise InputError("No band has a value; export the spectra again.")
    complete = np.asarray(known.all(axis=0))
    shared = np.logical_or.accumulate(complete) & np.logical_or.accumulate(complete[::-1])[::-1]
    if shared_range and shared.any():
        kept &= shared
    problems = []
    for row in np.flatnonzero((kept & ~known).any(axis=1))[: limits.PROBLEMS + 1]:
        holes = kept & ~known[row]
        remedy = "fill the holes, or remove that spectrum or those bands"
        if shared.any() and not (holes & shared).any():
            remedy = "remove that spectrum, or set `shared_range` to keep only the range that all spectra have"
        problems.append(f"Spectrum {facts[row]} has no value at {named(wavelengths[holes], wavelengths)}; {remedy}.")
    if problems:
        raise InputError(*problems)
    return kept
