"""ENVI spectral libraries: a bare array in a .sli file, described by the .hdr file of the same name.

The `spectral` package is not used: it reads only from paths, in the machine's own encoding, and warns about capitals.
"""

import re

import numpy as np

from loamlight.arrays import Floats
from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.axis import LONGEST_UM
from loamlight.readers.decoding import encoding_of, lines_of
from loamlight.readers.names import base_name, stem
from loamlight.readers.quantity import mention_in
from loamlight.readers.reading import Reading
from loamlight.readers.scans import ScanFacts, ratio, read_scans
from loamlight.readers.state import ReadState
from loamlight.readers.tables.bands import unit_in
from loamlight.schemas.names import quoted
from loamlight.schemas.readings import BandUnit, File, Quantity

DATA_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
DATA_SUFFIXES = ("", ".sli", ".slb", ".esl", ".lib", ".spl", ".dat", ".img")
NM_PER_UNIT = {"angstroms": 0.1, "millimeters": 1e6, "mm": 1e6, "centimeters": 1e7, "cm": 1e7, "meters": 1e9, "m": 1e9}
_FIELD = re.compile(r"^([^=;\n]{1,80})=[ \t]*(?:\{([^{}]*)\}|(.*))", re.MULTILINE)


def recognises(file: File, state: ReadState) -> bool:
    return _is_header(file) or file.name.lower().endswith(".sli") or _header_of(file, state) is not None


def read(file: File, state: ReadState) -> Reading:
    if _is_header(file):
        root = file.name.lower().removesuffix(".hdr")
        if not any(state.by_name.get(root + suffix, file) is not file for suffix in DATA_SUFFIXES):
            raise InputError("This ENVI header came without its library; send the .sli file of the same name with it.")
        return Reading()
    header = _header_of(file, state)
    if header is None:
        raise InputError(f"An ENVI library needs its header; send {base_name(file.name)}.hdr with it.")
    limits.enforce(len(header.content), limits.INSTRUMENT_TEXT_BYTES, "bytes in an ENVI header")
    lines = lines_of(header.content, encoding_of(header.content, state.options.encoding))
    text = "\n".join(line for line in lines if not line.lstrip().startswith(";"))  # comments stand even inside lists
    fields = {key.strip().lower(): (braced or plain).strip() for key, braced, plain in _FIELD.findall(text)}
    try:
        return _library(file, fields, state)
    except InputError:
        raise
    except (KeyError, ValueError, OverflowError):
        raise InputError(
            f"The header {base_name(header.name)} lacks a usable `samples`, `lines`, `data type` or `wavelength`, or"
            " holds a malformed number; save the library again."
        ) from None


def _library(file: File, fields: dict[str, str], state: ReadState) -> Reading:
    if int(fields.get("bands", 1)) != 1:
        raise InputError("This is an ENVI image; save the spectra you want as a spectral library.")
    bands, count, offset = int(fields["samples"]), int(fields["lines"]), int(fields.get("header offset", 0))
    dtype = np.dtype((">" if fields.get("byte order") == "1" else "<") + DATA_TYPES[int(fields["data type"])])
    wavelengths = _numbers(fields["wavelength"])
    if len(wavelengths) != bands or count < 1:
        raise ValueError
    state.allowed.scans.check(count)
    state.allowed.band_values.check(count * bands)
    if len(file.content) != (size := offset + count * bands * dtype.itemsize):
        raise InputError(
            f"The library has {len(file.content):,} bytes and its header describes {size:,}, so it is truncated or"
            " the header is another's; send both again."
        )

    stored = np.frombuffer(file.content, dtype, offset=offset).reshape(count, bands)
    with np.errstate(all="ignore"):
        values = stored.astype(float)
        if "data ignore value" in fields:
            values[stored == float(fields["data ignore value"])] = np.nan
    if "bbl" in fields:  # the list of bad bands
        values[:, np.broadcast_to(_numbers(fields["bbl"]) == 0, bands)] = np.nan
    # A factor of 1 is every program's default, and says nothing.
    scale = float(fields.get("reflectance scale factor", 1)) or 1

    names = _items(fields.get("spectra names", ""))
    if names and len(names) != count:
        raise InputError(f"The header names {len(names)} spectra of {count}; remove any commas from their names.")
    facts = [ScanFacts(name) for name in names or (f"{stem(file.name)} row {row + 1}" for row in range(count))]
    wavelengths, unit = _axis(wavelengths, fields.get("wavelength units", "").lower(), state)
    quantity: Quantity | None = None
    if scale != 1:
        values, quantity = ratio(values, np.array(scale)), "reflectance"
    clues = state.clues._replace(mention=mention_in(fields.get("z plot titles", "")))
    return read_scans(
        "ENVI library", wavelengths, values, facts, state.options, unit=unit, quantity=quantity, clues=clues
    )


def _axis(positions: Floats, stated: str, state: ReadState) -> tuple[Floats, BandUnit | None]:
    if stated in NM_PER_UNIT:
        with np.errstate(over="ignore"):
            return np.round(positions * NM_PER_UNIT[stated], 6), "nm"
    unit = unit_in(stated)
    if unit in ("nm", "um"):  # headers often confuse the two, so the size decides
        return positions, "um" if positions.max() < LONGEST_UM else "nm"
    if not (unit or state.options.axis_unit or stated in ("", "unknown", "<unspecified>")):
        raise InputError(
            f"The header's `wavelength units` are {quoted(stated)}, as for band numbers; give the wavelengths in nm or,"
            " if these are wavelengths, their unit in the `axis_unit` field."
        )
    return positions, unit


def _items(text: str) -> list[str]:
    """Those of a list in braces, which R may have wrapped in `c(...)`."""
    vector = re.fullmatch(r"c\((.*)\)", text, re.DOTALL)
    items = [item.strip().strip('"') for item in vector[1].split(",")] if vector else text.split(",")
    return [" ".join(item.split()) for item in items if item.strip()]


def _numbers(text: str) -> Floats:
    if run := re.fullmatch(r"(?:c\()?(\d{1,5}):(\d{1,5})\)?", text):  # as R writes consecutive numbers
        return np.arange(int(run[1]), int(run[2]) + 1, dtype=float)
    return np.array([float(number) for item in _items(text) for number in item.split()])


def _is_header(file: File) -> bool:
    return bool(re.match(rb"(\xef\xbb\xbf)?(\s*[;#][^\r\n]*[\r\n])*\s*ENVI[ \t]*[\r\n]", file.content[:4096]))


def _header_of(file: File, state: ReadState) -> File | None:
    name = file.name.lower()
    for root in (name, *(name.removesuffix(suffix) for suffix in DATA_SUFFIXES[1:])):
        if (header := state.by_name.get(root + ".hdr")) and _is_header(header):
            return header
    return None
