"""Telling what a file's values are, and turning them into reflectance as a fraction."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from loamlight.arrays import Floats
from loamlight.errors import InputError
from loamlight.readers.problems import in_doubt
from loamlight.readers.shape import likeness_to, shape_of, would_show_peaks
from loamlight.schemas.mappings import TableMapping
from loamlight.schemas.readings import Quantity
from loamlight.spectra import Spectra
from loamlight.spectra.scan import Scan

# What a header or title calls the values. "Reflectance" heads fractions and percentages alike.
Mention = Literal["reflectance", "absorbance", "transmittance", "Kubelka-Munk units", "derivatives"]

FRACTION_MEDIANS = (0.003, 1.2)  # nothing is darker than soot, and a white panel reads a little above 1
PERCENT_MEDIANS = (2.0, 120.0)
HIGHEST_ABSORBANCE = 4.0
# Below each median, the share of negative values that noise in a scan's weakest bands can explain.
NOISY_SHARES = ((0.05, 0.03), (0.15, 0.12), (np.inf, 0.2))
SAMPLED_VALUES = 2**18  # enough for a median, without copying a large table
REMEMBERED_BANDS = 50

_MENTIONS: dict[Mention, re.Pattern[str]] = {
    "derivatives": re.compile(r"\bderiv(atives?)?\b(?!( order)? (0|no|none|off)\b)"),
    "Kubelka-Munk units": re.compile(r"\bkubelka"),
    "absorbance": re.compile(r"\b(absorb[aâ]n[cz]\w*|log ?(10 )?1 r)\b|^abs\b|\babs$"),
    "transmittance": re.compile(r"\btransmittance\b|^transmission$"),
    "reflectance": re.compile(r"\breflect[aâ]n[cz]|^(refl?|r)$"),
}
NAMES: dict[Quantity, str] = {
    "reflectance": "reflectance as a fraction",
    "percent": "reflectance in percent",
    "absorbance": "absorbance",
}


def mention_in(text: str) -> Mention | None:
    """None for text that names several, as "reflectance, from absorbance" does. A derivative is always of another."""
    words = " ".join(re.findall(r"[^\W_]+", text.lower()))
    found = [mention for mention, pattern in _MENTIONS.items() if pattern.search(words)]
    return found[0] if len(found) == 1 or "derivatives" in found else None


class Clues(NamedTuple):
    """What is weighed with a file's values, to tell their quantity."""

    mention: Mention | None = None
    remembered: TableMapping | None = None  # of an earlier file with the same headers
    known: Spectra | None = None  # the reflectance of similar samples


NO_CLUES = Clues()


def guess_quantity(wavelengths: Floats, values: Floats, clues: Clues) -> Quantity:
    """Tell it by the whole file, since single rows can be dark and single bands wild. Ask if nothing shows it."""
    mention = clues.mention
    if mention not in (None, "reflectance", "absorbance"):
        raise InputError(
            f"The file calls its values {mention}; export reflectance or absorbance instead or, if they are one of"
            " these after all, say which in the `quantity` field."
        )
    sample = values[:: 1 + values.size // SAMPLED_VALUES]
    median = float(np.partition(sample, sample.size // 2, axis=None)[sample.size // 2])
    negative = np.count_nonzero(sample < 0) / sample.size
    if median < FRACTION_MEDIANS[0] or any(median < level and negative > share for level, share in NOISY_SHARES):
        raise InputError(
            f"The values lie around zero (their median is {median:.2g}, and {negative:.0%} are negative), as"
            " derivatives and centred spectra do; send the spectra as measured, and leave such steps to the recipe."
            " If they are as measured, name what they are in the `quantity` field."
        )

    shape, likeness = shape_of(wavelengths, sample), likeness_to(clues.known, wavelengths, sample)
    if likeness == "dips" or shape == "unclear":
        shape = likeness
    if mention == "absorbance":
        if shape == "dips" or median > HIGHEST_ABSORBANCE:
            raise _in_doubt("The file mentions absorbance, but its values look like reflectance")
        return "absorbance"
    is_open = shape == "unclear" and not mention and not would_show_peaks(wavelengths, sample)
    recalled = _recalled(clues.remembered, wavelengths, sample)
    if recalled == "absorbance" and median <= HIGHEST_ABSORBANCE and not mention and (is_open or shape == "peaks"):
        return "absorbance"
    if shape == "peaks" and median <= PERCENT_MEDIANS[1]:
        raise _in_doubt("The values peak where samples absorb, as at the water bands, so they look like absorbance")
    by_median = "reflectance" if median <= FRACTION_MEDIANS[1] else "percent"
    if is_open and median <= HIGHEST_ABSORBANCE and recalled != by_median:
        raise _in_doubt("Nothing shows whether these values are absorbance or reflectance")
    if median <= FRACTION_MEDIANS[1]:
        return "reflectance"
    if PERCENT_MEDIANS[0] <= median <= PERCENT_MEDIANS[1]:
        return "percent"
    raise InputError(
        f"The median value is {median:.4g}, which is reflectance neither as a fraction nor in percent; export"
        " reflectance rather than raw counts, or name what the values are in the `quantity` field."
    )


def _in_doubt(cause: str) -> InputError:
    remedy = "set the `quantity` field to absorbance, reflectance or percent, whichever they are"
    return InputError(in_doubt(f"{cause}; {remedy}.", "quantity"))


def _recalled(earlier: TableMapping | None, wavelengths: Floats, values: Floats) -> Quantity | None:
    """The remembered quantity, if the values rise and fall as those did for which it was stated."""
    if not earlier or not earlier.reflectance:
        return None
    bands, reflectance = np.transpose(earlier.reflectance)
    likeness = likeness_to(Spectra(bands, reflectance[None], ids=(), splices=()), wavelengths, values)
    return earlier.quantity if likeness == ("peaks" if earlier.quantity == "absorbance" else "dips") else None


def to_remember(quantity: Quantity, scans: Sequence[Scan], earlier: TableMapping) -> dict[str, object]:
    """A stated quantity with an outline of its scans, unless they would have been read so without being told."""
    wavelengths, values = scans[0].wavelengths, np.array([scan.reflectance for scan in scans[:: 1 + len(scans) // 16]])
    as_sent = -np.log10(values.clip(min=1e-30)) if quantity == "absorbance" else values
    is_shown = shape_of(wavelengths, values) != "unclear" or would_show_peaks(wavelengths, values)
    if (is_shown and quantity != "absorbance") or _recalled(earlier, wavelengths, as_sent) == quantity:
        return {}
    step = 1 + len(wavelengths) // REMEMBERED_BANDS
    outline = zip(wavelengths[::step].tolist(), np.median(values, axis=0)[::step].tolist(), strict=True)
    return {"quantity": quantity, "reflectance": list(outline)}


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
