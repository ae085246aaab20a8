"""ENVI spectral libraries: a bare array in a .sli file, described by the .hdr file of the same name.

The `spectral` package is not used: it reads only from paths, in the machine's own encoding, and warns about capitals.
"""

import re

import numpy as np

from loamlight.arrays import Floats
from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.axis import Unit
from loamlight.readers.decoding import encoding_of, lines_of
from loamlight.readers.names import base_name, stem
from loamlight.readers.reading import Reading
from loamlight.readers.scans import ScanFacts, ratio, read_scans
from loamlight.readers.state import ReadState
from loamlight.schemas.readings import File

DATA_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
DATA_SUFFIXES = ("", ".sli", ".slb", ".esl", ".lib", ".spl", ".dat", ".img")
UNITS: dict[str, Unit] = {"wavenumber": "cm-1"}  # nm and µm are told by their size, since headers often confuse them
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
    text = "\n".join(lines_of(header.content, state.options.encoding or encoding_of(header.content)))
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
    state.scans.check(count)
    state.band_values.check(count * bands)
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

    names = [" ".join(name.split()) for name in fields.get("spectra names", "").split(",") if name.strip()]
    if names and len(names) != count:
        raise InputError(f"The header names {len(names)} spectra of {count}; remove any commas from their names.")
    labels = [ScanFacts(name) for name in names or (f"{stem(file.name)} row {row + 1}" for row in range(count))]
    unit = UNITS.get(fields.get("wavelength units", "").lower(), "nm" if wavelengths.min() > 100 else None)
    if scale == 1:
        return read_scans("ENVI library", wavelengths, values, labels, state.options, unit=unit)
    values = ratio(values, np.array(scale))
    return read_scans("ENVI library", wavelengths, values, labels, state.options, unit=unit, quantity="reflectance")


def _numbers(text: str) -> Floats:
    return np.array([float(number) for number in text.replace(",", " ").split()])


def _is_header(file: File) -> bool:
    return bool(re.match(rb"(\xef\xbb\xbf)?ENVI[ \t]*[\r\n]", file.content))


def _header_of(file: File, state: ReadState) -> File | None:
    name = file.name.lower()
    for root in (name, *(name.removesuffix(suffix) for suffix in DATA_SUFFIXES[1:])):
        if (header := state.by_name.get(root + ".hdr")) and _is_header(header):
            return header
    return None
