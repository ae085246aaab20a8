"""Writers of small synthetic files, in the formats that Loamlight reads."""

import struct
from datetime import datetime

import numpy as np

TAKEN_AT = datetime(2024, 5, 17, 9, 30, 15)  # noqa: DTZ001


def asd_file(
    reflectance,
    *,
    version=8,
    splices=(1000, 1800),
    serial=18001,
    white_reference=True,
    description=b"",
    first=350,
    step=1,
    taken_at=TAKEN_AT,
    alarms=0,
    panel=None,
) -> bytes:
    """Version 1 stores float32 reflectance. Later ones store counts whose ratio is exactly `reflectance`."""
    reflectance = np.asarray(reflectance, float)
    header = bytearray(484)
    header[:3] = b"ASD" if version == 1 else b"as%d" % version
    clock = taken_at.second, taken_at.minute, taken_at.hour, taken_at.day, taken_at.month - 1, taken_at.year - 1900
    struct.pack_into("<6h", header, 160, *clock)
    header[186] = 1 if white_reference else 0
    struct.pack_into("<ffB4xH", header, 191, first, step, 0 if version == 1 else 2, len(reflectance))
    struct.pack_into("<H", header, 400, serial)
    header[422] = alarms
    struct.pack_into("<2f", header, 444, *(*splices, -1, -1)[:2])
    if version == 1:
        return bytes(header) + reflectance.astype("<f4").tobytes()

    white = 2.0 ** (12 + np.arange(len(reflectance)) % 3)
    parts = [
        header,
        (reflectance * white).astype("<f8").tobytes(),
        struct.pack("<H16xH", 0xFFFF if white_reference else 0, len(description)),
        description,
        white.astype("<f8").tobytes(),
    ]
    if panel is not None:
        parts += [bytes(46 + 8), b"\x01", bytes(29), np.asarray(panel, "<f8").tobytes()]
    return b"".join(parts)
