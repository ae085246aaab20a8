"""Bruker OPUS files.

`brukeropus.read_opus` needs a path, reads a truncated file short, and on damaged blocks can loop for ever or allocate
gigabytes. So only the few blocks that are needed go to its parsers, after a look at their bounds.
"""

import struct
import warnings
from typing import Any

import numpy as np

from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.instruments import text
from loamlight.readers.names import stem
from loamlight.readers.reading import Reading
from loamlight.readers.scans import ScanFacts, read_scans
from loamlight.readers.state import ReadState
from loamlight.schemas.readings import BandUnit, File, Quantity

with warnings.catch_warnings(action="ignore"):  # its docstrings hold invalid escapes
    from brukeropus.file.block import FileBlock, pair_data_and_status_blocks
    from brukeropus.file.data import Data
    from brukeropus.file.parse import parse_directory, parse_header

QUANTITIES: dict[int, Quantity] = {4: "absorbance", 12: "reflectance"}  # by the fourth number of a block's type
OTHER_RESULTS = {5: "transmittance", 6: "Kubelka-Munk units", 15: "log reflectance", 16: "ATR units"}
RESULT = 3  # the second number, for a ratio of sample to reference and not a single channel
INSTRUMENT_PARAMETERS = 2  # the third
UNITS: dict[str, BandUnit] = {"WN": "cm-1", "MI": "um", "NM": "nm"}
MOST_BLOCKS = 500
PARAMETER_BYTES = 2**14
DAMAGED = "The OPUS file is truncated or damaged; copy it from the instrument's computer again."


def recognises(file: File, state: ReadState) -> bool:
    return file.content.startswith(b"\n\n\xfe\xfe")


def read(file: File, state: ReadState) -> Reading:
    try:
        with np.errstate(all="ignore"):
            directory = _directory(file.content)
            _refuse_other_results([kind for kind, _, _ in directory])
            blocks = _blocks(file.content, directory)
            spectrum = _latest_result(blocks)
            values = spectrum.y.astype(float)
        unit = UNITS[spectrum.params.dxu]
    except InputError:
        raise
    except (struct.error, AttributeError, KeyError, TypeError, ValueError):
        raise InputError(DAMAGED) from None

    parameters = {key: value for block in blocks if block.is_sm_param() for key, value in block.data.items()}
    moment = f"{getattr(spectrum.params, 'dat', '')} {str(getattr(spectrum.params, 'tim', ''))[:8]}"
    facts = ScanFacts(
        stem(file.name),
        instrument=text.instrument("Bruker", parameters.get("srn") or parameters.get("ins")),
        taken_at=text.time_of(moment, "%d/%m/%Y %H:%M:%S", "%Y/%m/%d %H:%M:%S"),
    )
    quantity = QUANTITIES[spectrum.block.type[3]]
    return read_scans("Bruker OPUS", spectrum.x, values[None], [facts], state.options, unit=unit, quantity=quantity)


def _directory(content: bytes) -> list[tuple[Any, int, int]]:
    """The type, size and start of each block."""
    _, directory, capacity, _ = parse_header(content)
    end = directory + 12 * min(capacity, MOST_BLOCKS)
    if not 0 < directory < end <= len(content):
        raise InputError(DAMAGED)
    entries = list(parse_directory(content[directory:end]))
    if any(size < 0 or start + size > len(content) for _, size, start in entries):
        raise InputError(DAMAGED)
    return entries


def _is_usable(kind: Any) -> bool:
    """The fifth number of a block's type is the order of its derivative."""
    return kind[1] == RESULT and kind[3] in QUANTITIES and not kind[4]


def _refuse_other_results(kinds: list[Any]) -> None:
    if any(map(_is_usable, kinds)):
        return
    for kind in kinds:
        if kind[3] in OTHER_RESULTS and not kind[4]:
            raise InputError(
                f"The OPUS file holds its spectrum in {OTHER_RESULTS[kind[3]]}; in OPUS, convert it to absorbance or"
                " reflectance and save it again."
            )
    if any(kind[4] for kind in kinds):
        raise InputError(
            "The OPUS file holds only a derivative; send the spectrum as measured, and leave derivatives to the recipe."
        )


def _blocks(content: bytes, directory: list[tuple[Any, int, int]]) -> list[Any]:
    blocks = []
    for kind, size, start in directory:
        if _is_usable(kind) or kind[2] == INSTRUMENT_PARAMETERS:
            block = FileBlock(content, kind, min(size, PARAMETER_BYTES if kind[2] else 8 * limits.BANDS), start)
            if block.is_param():
                _check_parameters(block.bytes)
            elif not block.is_data():
                continue
            elif block.size < size:
                limits.enforce(size // 4, limits.BANDS, "bands in a spectrum")
            block.parse()
            if block.parse_error:
                raise InputError(DAMAGED)
            blocks.append(block)
    return blocks


def _check_parameters(block: bytes) -> None:
    offset = 0
    while offset < len(block) and not block.startswith(b"END", offset):
        (words,) = struct.unpack_from("<h", block, offset + 6)
        if words < 0:
            raise InputError(DAMAGED)
        offset += 8 + 2 * words


def _latest_result(blocks: list[Any]) -> Any:
    """Processing in OPUS adds a block after the one it started from; the pairs come last first."""
    pairs = pair_data_and_status_blocks(blocks)
    if not pairs:
        raise InputError(
            "The OPUS file holds no single absorbance or reflectance spectrum; measure against a background and"
            " save the result block."
        )
    data, status = pairs[0]
    if status.data.get("dpf", 1) != 1 or status.data["npt"] < 2:  # the library reads every block as float32
        raise InputError(DAMAGED)
    return Data(data, status, key="result", vel=0)
