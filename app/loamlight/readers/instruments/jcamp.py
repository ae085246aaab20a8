"""JCAMP-DX spectra (McDonald and Wilks 1988, Applied Spectroscopy 42, 151), alone or several to a file.

The `jcamp` package is not used: it misreads repeat counts of ten and more, and only prints a failed check.
"""

import re
from collections.abc import Iterator

import numpy as np

from loamlight.arrays import Floats
from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.decoding import encoding_of, lines_of
from loamlight.readers.instruments.jcamp_numbers import numbers_in, ordinates
from loamlight.readers.instruments.text import TRUNCATED
from loamlight.readers.merging import merged
from loamlight.readers.names import stem
from loamlight.readers.quantity import FRACTION_MEDIANS, mention_in
from loamlight.readers.reading import Reading
from loamlight.readers.scans import ScanFacts, read_scans
from loamlight.readers.state import ReadState
from loamlight.readers.tables.bands import unit_in
from loamlight.schemas.names import printable, quoted
from loamlight.schemas.readings import BandUnit, File, Quantity

Block = dict[str, list[str]]  # the lines of each record, by its label without spaces

ABBREVIATIONS = {"A": "absorbance", "AU": "absorbance", "T": "transmittance", "%T": "transmittance", "KM": "Kubelka"}


def recognises(file: File, state: ReadState) -> bool:
    return bool(re.search(rb"(?i)## *JCAMP[- _]?DX *=", file.content[:4096]))


def read(file: File, state: ReadState) -> Reading:
    limits.enforce(len(file.content), limits.JCAMP_BYTES, "bytes in a JCAMP-DX file")
    lines = lines_of(file.content, encoding_of(file.content, state.options.encoding))
    blocks = [block for block in _blocks(lines, state) if "XYDATA" in block or "XYPOINTS" in block]
    if not blocks:
        raise InputError("The JCAMP-DX file holds no spectrum as XYDATA or XYPOINTS; export whole spectra, not peaks.")
    titles = [printable(_text(block, "TITLE")) for block in blocks]
    if len(blocks) == 1:
        titles = [stem(file.name)]
    elif not all(titles) or len(set(titles)) == 1:
        titles = [f"{stem(file.name)} block {number}" for number in range(1, len(blocks) + 1)]

    parts, band_values = [], 0
    for block, title in zip(blocks, titles, strict=True):
        parts.append(_spectrum(block, title, state))
        band_values += len(parts[-1].scans[0].wavelengths)
        state.allowed.band_values.check(band_values)
    return merged([(None, part) for part in parts])


def _blocks(lines: Iterator[str], state: ReadState) -> Iterator[Block]:
    """A block runs from `##TITLE` to `##END`, and may hold others."""
    unfinished: list[Block] = []
    record: list[str] = []
    for line in lines:
        state.allowed.rows.spend(1)
        line = line.partition("$$")[0].strip()
        if not line.startswith("##"):
            if line:
                record.append(line)
            continue
        label, _, value = line[2:].partition("=")
        label, record = re.sub(r"[-/_ ]", "", label.upper()), [value.strip()]
        if label == "END":
            if unfinished:
                yield unfinished.pop()
            continue
        if not unfinished or (label == "TITLE" and label in unfinished[-1]):
            unfinished.append({})
        unfinished[-1][label] = record
    if unfinished:
        raise InputError(TRUNCATED.format("it ends before `##END=`"))


def _spectrum(block: Block, name: str, state: ReadState) -> Reading:
    unit, stated = _axis_unit(block), _text(block, "YUNITS")
    try:
        with np.errstate(all="ignore"):
            positions, values = _points(block)
    except InputError:
        raise
    except (ValueError, OverflowError):
        raise InputError(
            "The JCAMP-DX file lacks a usable FIRSTX, LASTX or NPOINTS, or its numbers are damaged; export it again."
        ) from None
    options, mention = state.options, mention_in(ABBREVIATIONS.get(stated.upper(), stated))
    quantity: Quantity | None = None
    if mention == "absorbance":
        quantity = mention
    elif mention == "reflectance" and options.quantity not in ("reflectance", "percent"):
        quantity = "percent" if np.count_nonzero(values > FRACTION_MEDIANS[1]) > len(values) / 2 else "reflectance"
    clues = state.clues._replace(mention=mention)
    return read_scans(
        "JCAMP-DX", positions, values[None], [ScanFacts(name)], options, unit=unit, quantity=quantity, clues=clues
    )


def _axis_unit(block: Block) -> BandUnit | None:
    kind, stated = _text(block, "DATATYPE"), _text(block, "XUNITS")
    if re.search(r"(?i)raman|nmr|mass|interferogram", kind) or (stated and not unit_in(stated)):
        raise InputError(
            f"The JCAMP-DX file holds {quoted(kind)} against {quoted(stated)}; send a reflectance or absorbance"
            " spectrum in 1/CM, NANOMETERS or MICROMETERS."
        )
    return unit_in(stated)


def _points(block: Block) -> tuple[Floats, Floats]:
    def number(label: str, default: str = "") -> float:
        return float((_text(block, label) or default).replace(",", "."))

    form, *lines = block.get("XYDATA") or block["XYPOINTS"]
    if "++" in form:
        count = int(number("NPOINTS"))
        limits.enforce(count, limits.BANDS, "bands in a spectrum")
        positions, (values, starts) = np.linspace(number("FIRSTX"), number("LASTX"), count), ordinates(lines)
        if len(values) == count:
            _check_lines(positions, starts, number("XFACTOR", "1"))
    else:
        pairs = numbers_in(lines).reshape(-1, 2)
        count = int(number("NPOINTS", str(len(pairs))))
        positions, values = pairs[:, 0] * number("XFACTOR", "1"), pairs[:, 1]
    if len(values) != count:
        raise InputError(
            f"The JCAMP-DX file has {len(values):,} points and its header says {count:,}, so it is truncated or"
            " damaged; export it again."
        )
    return positions, values * number("YFACTOR", "1")


def _check_lines(positions: Floats, starts: dict[int, float], factor: float) -> None:
    """Each line gives the position of its first value, which must lie on the even grid of the header."""
    stated, expected = np.array(list(starts.values())), positions[list(starts)]
    # Writers round a position, or give that of the next point. Some leave the factor unapplied.
    tolerance = np.ptp(positions) * (2 / max(1, len(positions) - 1) + 1e-3)
    rounding = 0 if (stated % 1).any() else 1
    errors = [np.abs(stated * scale - expected) - rounding * abs(scale) for scale in (factor, 1)]
    if all((error > tolerance).any() for error in errors):
        worst = errors[0].argmax()
        raise InputError(
            f"A line of the JCAMP-DX file starts at {stated[worst] * factor:g}, where its header's even spacing puts"
            f" {expected[worst]:g}, so the wavelengths are in doubt; export it again, as XYPOINTS or CSV."
        )


def _text(block: Block, label: str) -> str:
    return block.get(label, [""])[0]
