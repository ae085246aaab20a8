"""Telling what a file's values are, and turning them into reflectance as a fraction."""

import numpy as np

from loamlight.arrays import Floats
from loamlight.errors import InputError
from loamlight.schemas.readings import Quantity

FRACTION_MEDIANS = (0.0, 1.2)  # a white panel reads a little above 1
PERCENT_MEDIANS = (2.0, 120.0)
SAMPLED_VALUES = 2**18  # enough for a median, without copying a large table
WATER_BANDS = ((1340, 1420, 1540), (1840, 1925, 2030))  # shoulder, centre and shoulder, nm
WINDOW_NM = 20
CLEAR_PEAK = 0.002  # above the line between the shoulders, as a share of their level
NOISE_RATIO = 3  # a peak is clear when it is this many times the roughness of its band
CLEAR_SHARE = 0.75  # of a file's spectra

NAMES: dict[Quantity, str] = {
    "reflectance": "reflectance as a fraction",
    "percent": "reflectance in percent",
    "absorbance": "absorbance",
}


def guess_quantity(wavelengths: Floats, values: Floats) -> Quantity:
    """By the median of the whole file: single rows can be dark, and single bands can be wild."""
    sample = values[:: 1 + values.size // SAMPLED_VALUES]
    median = float(np.partition(sample, sample.size // 2, axis=None)[sample.size // 2])
    if all(_is_peak(wavelengths, sample, band) for band in WATER_BANDS):
        raise InputError(
            "The water bands near 1400 and 1900 nm are peaks, as in absorbance, not dips; set the `quantity` field"
            " to absorbance, or to reflectance or percent if that is what the values are."
        )
    if FRACTION_MEDIANS[0] < median <= FRACTION_MEDIANS[1]:
        return "reflectance"
    if PERCENT_MEDIANS[0] <= median <= PERCENT_MEDIANS[1]:
        return "percent"
    raise InputError(
        f"The median value is {median:.4g}, which is reflectance neither as a fraction nor in percent; export"
        " reflectance rather than raw counts or derivatives, or name what the values are in the `quantity` field."
    )


def as_reflectance(values: Floats, quantity: Quantity) -> Floats:
    """Converts in place, since a table can be most of the memory in use."""
    if quantity == "percent":
        values /= 100
    elif quantity == "absorbance":
        if values.min() < -30:
            raise InputError(f"{values.min():g} cannot be an absorbance; correct the value or the `quantity` field.")
        with np.errstate(under="ignore"):
            np.power(10.0, np.negative(values, out=values), out=values)
    return values


def _is_peak(wavelengths: Floats, values: Floats, band: tuple[int, int, int]) -> bool:
    starts = wavelengths.searchsorted([place - WINDOW_NM for place in band])
    ends = wavelengths.searchsorted([place + WINDOW_NM for place in band], side="right")
    if (starts == ends).any():
        return False
    windows = [values[:, start:end] for start, end in zip(starts, ends, strict=True)]
    left, centre, right = (window.sum(axis=1) / window.shape[1] for window in windows)
    baseline = left + (right - left) * ((band[1] - band[0]) / (band[2] - band[0]))
    height = centre - baseline
    clear = height > CLEAR_PEAK * np.abs(baseline)
    if clear.any() and windows[1].shape[1] > 8:  # field spectra have only noise here
        clear &= height > NOISE_RATIO * np.abs(np.diff(windows[1], 2)).mean(axis=1)
    return bool(np.count_nonzero(clear) >= CLEAR_SHARE * len(clear))
