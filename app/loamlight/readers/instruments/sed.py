"""Spectral Evolution .sed files."""

import re

import numpy as np

from loamlight.arrays import Floats
from loamlight.errors import InputError, listed
from loamlight.readers.instruments import text
from loamlight.readers.names import stem
from loamlight.readers.quantity import FRACTION_MEDIANS
from loamlight.readers.reading import Reading
from loamlight.readers.scans import ScanFacts, ratio, read_scans
from loamlight.readers.state import ReadState
from loamlight.schemas.names import quoted
from loamlight.schemas.readings import File, Quantity

# Best first: the vendor's reflectance allows for the panel's own, and the plain ratio does not.
REFLECTANCE_COLUMNS: dict[str, Quantity] = {
    "reflect.%": "percent",
    "reflect.[1.0]": "reflectance",
    "tgt./ref.%": "percent",
    "tgt./ref.[1.0]": "reflectance",
    "tgt./ref.": "reflectance",
}


def recognises(file: File, state: ReadState) -> bool:
    head = file.content[:8192]
    return all(re.search(rb"[\r\n]%b:" % key, head) for key in (b"Version", b"Instrument", b"(Detectors|Measurement)"))


def is_companion(file: File, state: ReadState) -> bool:
    """The instrument can save a .raw file beside each scan."""
    root, _, suffix = file.name.lower().rpartition(".")
    return suffix == "raw" and f"{root}.sed" in state.by_name


def read(file: File, state: ReadState) -> Reading:
    header, lines = text.header_and_data(file.content, ":")
    names = [name.replace(" ", "").lower() for name in lines[0][1].split("\t")] if lines else []
    if (channels := header.get("channels", "")[:9]).isdecimal() and len(lines) - 1 < int(channels):
        raise InputError(text.TRUNCATED.format(f"it has {len(lines[1:])} of its {channels} bands"))
    columns = dict(zip(names, text.columns_of(lines[1:], len(names)), strict=True))
    if "wvl" not in columns:
        raise InputError("There is no column `Wvl` of wavelengths; export the scan again.")
    values, quantity, notes = _reflectance(columns)

    serial = re.sub(r".*SN|\[.*", "", header.get("instrument", "")[:200]).strip()
    moment = " ".join(text.of_target(header.get(key, "")) for key in ("date", "time"))
    facts = ScanFacts(
        stem(file.name),
        instrument=text.instrument("Spectral Evolution", serial),
        taken_at=text.time_of(moment, "%m/%d/%Y %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%Y-%m-%d %H:%M:%S"),
    )
    reading = read_scans(
        "Spectral Evolution", columns["wvl"], values[None].copy(), [facts], state.options, quantity=quantity
    )
    reading.notes += notes
    return reading


def _reflectance(columns: dict[str, Floats]) -> tuple[Floats, Quantity, list[str]]:
    for name, quantity in REFLECTANCE_COLUMNS.items():
        if name in columns:
            return columns[name], quantity, []
    for name, target in columns.items():
        if "(target)" in name and (white := columns.get(name.replace("(target)", "(ref.)"))) is not None:
            values = ratio(target, white)
            if 0 < np.sort(values)[len(values) // 2] <= FRACTION_MEDIANS[1]:
                return values, "reflectance", ["There is no reflectance column, so it is target over white reference."]
    raise InputError(
        f"The columns ({listed(map(quoted, columns))}) hold neither reflectance nor a usable white reference;"
        " take one and save the scan as reflectance."
    )
