"""ASD FieldSpec, LabSpec and TerraSpec binary files, versions 1 to 8. All numbers are little-endian."""

import re
import struct
from datetime import datetime
from typing import Any

import numpy as np

from loamlight.arrays import Floats
from loamlight.errors import InputError
from loamlight.readers.names import stem
from loamlight.readers.reading import Reading
from loamlight.readers.scans import ScanFacts, ratio, read_scans
from loamlight.readers.state import ReadState
from loamlight.schemas.readings import File, Quantity

HEADER_BYTES = 484
REFLECTANCE, ABSORBANCE = 1, 8  # data types
OTHER_DATA = {2: "radiance", 4: "irradiance", 6: "transmittance"}
SAMPLE_TYPES = {0: "<f4", 1: "<i2", 2: "<f8"}
PANEL_REFLECTANCE = 0  # the kind of a calibration array
ALARMS = {
    1: "The VNIR detector was saturated.",
    2: "The SWIR1 detector was saturated.",
    4: "The SWIR2 detector was saturated.",
    8: "The SWIR1 detector's cooler raised an alarm.",
    16: "The SWIR2 detector's cooler raised an alarm.",
}


def recognises(file: File, state: ReadState) -> bool:
    # A table can begin with "ASD" too, but it holds no NUL.
    return bool(re.match(rb"ASD|as[1-9]", file.content)) and file.content.find(0, 3, HEADER_BYTES) > 0


def read(file: File, state: ReadState) -> Reading:
    content, options = file.content, state.options
    body = _Cursor(content)
    body.skip(HEADER_BYTES)
    version = 1 if content[:3] == b"ASD" else int(content[2:3])
    first, step, sample_type, bands = struct.unpack_from("<ffB4xH", content, 191)
    if sample_type not in SAMPLE_TYPES or not 0 < step < first < 1e5:
        raise InputError("The ASD header is damaged; copy the file from the instrument's computer again.")
    values = body.floats(SAMPLE_TYPES[sample_type], bands)

    quantity: Quantity = "reflectance"
    # Whether versions 2 to 5 always have a reference block is not documented.
    if version >= 6 or (version > 1 and body.offset < len(content)):
        # Both arrays are raw counts whatever the data type says, and only the flag tells whether the second is valid.
        has_white_reference = body.number("<H16x")
        body.skip_strings(1)
        values = ratio(values, body.floats(SAMPLE_TYPES[sample_type], bands))
    else:
        has_white_reference = content[186] in (REFLECTANCE, ABSORBANCE)
        if version > 1 and not (np.abs(values) < 2).mean() > 0.5:
            raise body.truncated()  # these are counts, so the reference block was cut off
        quantity = _stored_quantity(content[186], options.quantity)
    if not has_white_reference:
        raise InputError(
            "No white reference was taken for this scan, so it holds no reflectance; take one and scan again."
        )

    notes = []
    panel = _panel_reflectance(body, bands) if version >= 7 else None
    if panel is not None and options.panel_correction:
        with np.errstate(all="ignore"):
            values *= panel
        notes.append("Reflectance is absolute: it was multiplied by the white panel's own, which the file carries.")
    elif panel is not None:
        notes.append("Reflectance is relative to the white panel; `panel_correction` would apply its calibration.")
    elif options.panel_correction:
        notes.append("There is no panel calibration to apply, so reflectance is relative to the white panel.")

    # The header's float32 numbers stand for short decimals.
    wavelengths = round(first, 4) + round(step, 6) * np.arange(bands, dtype=float)
    reading = read_scans("ASD binary", wavelengths, values[None], [_facts(file)], options, unit="nm", quantity=quantity)
    reading.notes += notes
    return reading


def _stored_quantity(data_type: int, stated: Quantity | None) -> Quantity:
    """For a file without a reference block. How absorbance is stored is not documented, so the sender confirms it."""
    if data_type in OTHER_DATA:
        raise InputError(f"This ASD file holds {OTHER_DATA[data_type]}; save the scan as reflectance.")
    if data_type != ABSORBANCE:
        return "reflectance"
    if stated is None:
        raise InputError(
            "This old ASD file was saved as absorbance; set the `quantity` field to absorbance if its values are"
            " log10(1/R), or export it from ViewSpec as reflectance."
        )
    return stated


def _facts(file: File) -> ScanFacts:
    (serial,) = struct.unpack_from("<H", file.content, 400)
    second, minute, hour, day, month, year = struct.unpack_from("<6h", file.content, 160)
    try:
        taken_at = datetime(1900 + year, month + 1, day, hour, minute, second)  # noqa: DTZ001
    except ValueError:
        taken_at = None
    return ScanFacts(
        stem(file.name),
        splices=struct.unpack_from("<2f", file.content, 444),
        instrument=f"ASD {serial}" if serial else None,
        taken_at=taken_at,
        warnings=tuple(text for bit, text in ALARMS.items() if file.content[422] & bit),
    )


class _Cursor:
    def __init__(self, content: bytes) -> None:
        self.content, self.offset = content, 0

    def skip(self, size: int) -> int:
        """Returns where the skipped bytes start."""
        start, self.offset = self.offset, self.offset + size
        if self.offset > len(self.content):
            raise self.truncated()
        return start

    def truncated(self) -> InputError:
        return InputError(
            f"The ASD file is truncated: it ends after {len(self.content):,} bytes; copy it again in full."
        )

    def number(self, layout: str) -> Any:
        return struct.unpack_from(layout, self.content, self.skip(struct.calcsize(layout)))[0]

    def floats(self, dtype: str, count: int) -> Floats:
        start = self.skip(count * np.dtype(dtype).itemsize)
        with np.errstate(invalid="ignore"):  # widening a signalling NaN
            return np.frombuffer(self.content, dtype, count, start).astype(float)

    def skip_strings(self, count: int) -> None:
        for _ in range(count):
            self.skip(self.number("<H"))

    def array_length(self) -> int:
        return int(self.number("<I4x")) if self.number("<H") else 0


def _panel_reflectance(body: _Cursor, bands: int) -> Floats | None:
    """Walk past the classifier and the dependent variables to the calibration arrays, all of which are optional."""
    if len(body.content) - body.offset < 8 * bands:
        return None
    try:
        body.skip(2)
        body.skip_strings(20)
        body.skip(2)
        for _ in range(body.array_length()):
            body.skip_strings(2)
            body.skip(92)
        body.skip(4)
        body.skip_strings(body.array_length())
        body.skip(4 * body.array_length())
        kinds = [body.number("<B28x") for _ in range(body.number("<B"))]
        if PANEL_REFLECTANCE not in kinds:
            return None
        body.skip(8 * bands * kinds.index(PANEL_REFLECTANCE))
        return body.floats("<f8", bands)
    except InputError:
        return None
