"""A file's spectral axis, whatever its unit and order, as ascending nanometres."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from loamlight.arrays import Floats, Indices
from loamlight.errors import InputError, listed
from loamlight.schemas.readings import BandUnit
from loamlight.spectra import grid
from loamlight.spectra.region import region_of
from loamlight.spectra.units import NM_PER_CM, in_unit

SHORTEST_NM, LONGEST_NM = 100, 100_000
LEAST_END_NM = 300  # no instrument for soils or plants stops short of it
LONGEST_UM = 30
LONGEST_UNSTATED_NM = 3_500  # an axis that runs further and names no unit is more likely in wavenumbers
MOST_DETECTORS = 4


@dataclass(frozen=True, eq=False)
class SpectralAxis:
    wavelengths: Floats  # read-only, since scans share it
    order: Indices | slice  # picks the file's bands in that order
    splices: tuple[float, ...]  # where overlapping detectors were cut
    notes: tuple[str, ...]


@grid.per_grid
def axis_of(positions: Floats, unit: BandUnit | None, by_detector: bool = False) -> SpectralAxis:
    """Convert band positions to nm and put them in order.

    `by_detector` says that the bands are in the instrument's order, so that any step back is an overlap of detectors.
    """
    if len(positions) < 2:
        raise InputError("A spectrum needs at least two bands with values; send the whole scan.")
    if are_band_numbers(positions):
        raise InputError(why_not_wavelengths(positions))
    if not ((positions > 1e-3) & (positions < 1e7)).all():
        raise InputError("Some wavelengths are missing, zero or absurd; give every band its wavelength in nm.")
    nanometres, notes = _in_nanometres(positions, unit)
    if nanometres.min() < SHORTEST_NM or not LEAST_END_NM <= nanometres.max() <= LONGEST_NM:
        raise InputError(why_not_wavelengths(positions))
    order, splices = _ascending(nanometres, by_detector)
    if splices:
        notes += (f"Overlapping detectors were cut after {listed(f'{splice:g}' for splice in splices)} nm.",)
    wavelengths = nanometres[order].copy()
    if (repeated := wavelengths[1:][np.diff(wavelengths) == 0]).size:
        raise InputError(
            f"There is more than one band at {named(np.unique(repeated), wavelengths)};"
            " keep one band for each wavelength."
        )
    wavelengths.flags.writeable = False
    return SpectralAxis(wavelengths, order, splices, notes)


def named(bands: Floats, wavelengths: Floats) -> str:
    """List some bands for a message, in the unit that is usual for the region of `wavelengths`."""
    unit = region_of(wavelengths).unit
    return f"{listed(f'{band:g}' for band in in_unit(bands, unit))} {unit}"


def are_band_numbers(positions: Floats) -> bool:
    return bool(positions[0] in (0, 1) and (np.diff(positions) == 1).all())


def why_not_wavelengths(positions: Floats) -> str:
    lowest, highest = positions.min(), positions.max()
    span = f"The bands run from {lowest:g} to {highest:g}"
    if are_band_numbers(positions):
        return f"{span}, which are band numbers, not wavelengths; give each band its wavelength in nm."
    if any(LEAST_END_NM <= 10 * unit * lowest < 10 * unit * highest <= LONGEST_UNSTATED_NM for unit in (1, 1000)):
        return f"{span}, which is ten times too small for wavelengths; check the decimal mark, and give them in nm."
    return f"{span}, which are not wavelengths of light; give them in nm."


@grid.per_grid
def described(wavelengths: Floats, unit: BandUnit | None) -> str:
    """The range in nm, after that in wavenumbers for a file that has them."""
    if unit != "cm-1":
        return grid.describe(wavelengths)
    return f"{grid.describe(wavelengths, 'cm-1')} ({grid.describe(wavelengths)})"


def _ascending(nanometres: Floats, by_detector: bool) -> tuple[Indices | slice, tuple[float, ...]]:
    """The bands in ascending order, and the splices. Detectors that overlap are cut midway, not interleaved."""
    steps = np.diff(nanometres)
    if (steps > 0).all():
        return slice(None), ()
    if (steps < 0).all():
        return slice(None, None, -1), ()
    bands = np.arange(len(nanometres))[:: 1 if np.median(steps) > 0 else -1]
    starts = np.flatnonzero(np.diff(nanometres[bands]) < 0) + 1
    if not 0 < len(starts) < MOST_DETECTORS:
        return nanometres.argsort(), ()
    detectors = np.split(bands, starts)
    neighbours = list(pairwise(nanometres[detector] for detector in detectors))
    shared = np.array([min((lower >= upper[0]).sum(), (upper <= lower[-1]).sum()) for lower, upper in neighbours])
    halves = np.array([min(len(lower), len(upper)) / 2 for lower, upper in neighbours])
    # Two swapped bands look like an overlap of one, so that counts only beside a wider one.
    if (shared >= halves).any() or (shared.max() < 2 and not by_detector):
        return nanometres.argsort(), ()
    cuts = [(lower[-1] + upper[0]) / 2 for lower, upper in neighbours]
    kept = [
        detector[(nanometres[detector] > start) & (nanometres[detector] <= end)]
        for detector, (start, end) in zip(detectors, pairwise([0, *cuts, np.inf]), strict=True)
    ]
    return np.concatenate(kept), tuple(float(nanometres[detector[-1]]) for detector in kept[:-1])


def _in_nanometres(positions: Floats, unit: BandUnit | None) -> tuple[Floats, tuple[str, ...]]:
    if unit == "cm-1":
        nanometres = NM_PER_CM / positions
        if region_of(np.sort(nanometres)).unit == unit:
            return nanometres, ()
        return nanometres, ("Wavenumbers were converted to wavelengths in nm.",)
    if unit == "um" or (unit is None and positions.max() < LONGEST_UM):
        # Rounded, since 1.001 * 1000 is not 1001.
        return np.round(positions * 1000, 6), ("Wavelengths in µm were converted to nm.",)
    if unit is None and positions.max() > LONGEST_UNSTATED_NM:
        raise InputError(
            f"The bands run from {positions.min():g} to {positions.max():g}, which may be wavenumbers or nm;"
            " set the `axis_unit` field to cm-1 or nm."
        )
    return positions, ()
