"""Where each sample was taken."""

import re
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from loamlight.arrays import Floats
from loamlight.errors import listed
from loamlight.readers.tables.cells import is_missing
from loamlight.surveys.metadata import Table, columns_like, span_in

_AROUND = r"(?:\w+ )*(?:{})(?: \w+)*"
LONGITUDE = re.compile(
    _AROUND.format("lon|lng|(decimal)?longitude?|längengrad") + r"|(\w+ )?long( dd| deg\w*| wgs ?84)?"
)
LATITUDE = re.compile(_AROUND.format("lat|(decimal)?latitude?|breitengrad"))
EASTING = re.compile(_AROUND.format("x|xcoord|easting|rechtswert") + "|east")
NORTHING = re.compile(_AROUND.format("y|ycoord|northing|hochwert") + "|north")

_PART = r"(\d+(?:\.\d+)?)"
_ANGLE = re.compile(
    rf"([NSEW+-]?) ?{_PART} ?(?:[°º] ?(?:{_PART} ?['\u2032\u2019] ?(?:{_PART} ?(?:\"|''|″|”))?)?)? ?([NSEW]?)"
)


@dataclass(frozen=True, eq=False)
class Places:
    points: Floats  # (samples, 2): east and north, or NaN
    kind: Literal["degrees", "projected"] | None = None
    notes: list[str] = field(default_factory=list)


def places_of(table: Table, ids: list[str]) -> Places:
    """Read each sample's coordinates.

    A faulty coordinate keeps its sample off the map and is named, but stops no survey.
    """
    kind: Literal["degrees", "projected"]
    if (east := columns_like(table, LONGITUDE)) and (north := columns_like(table, LATITUDE)):
        kind = "degrees"
        axes = [
            [degrees(cell, "EW", 180) for cell in table[east[0]]],
            [degrees(cell, "NS", 90) for cell in table[north[0]]],
        ]
    elif (east := columns_like(table, EASTING)) and (north := columns_like(table, NORTHING)):
        kind = "projected"
        axes = [[_number(cell) for cell in table[header]] for header in (east[0], north[0])]
    else:
        return Places(np.full((len(ids), 2), np.nan))
    points = np.array(axes).T
    # A receiver without a fix, or an empty cell in a GIS, gives 0, 0. Only a local grid has a real point there.
    distances = np.hypot(*points.T)
    others = distances[distances > 0]
    is_local = kind == "projected" and len(others) and others.min() < others.max() / 2
    lost = np.isnan(distances) | ((distances == 0) & (not is_local))
    points[lost] = np.nan
    empty = np.array([is_missing(x) and is_missing(y) for x, y in zip(table[east[0]], table[north[0]], strict=True)])
    causes = {"have no coordinates": empty, f"have an unreadable or impossible {north[0]} or {east[0]}": lost & ~empty}
    notes = [
        f"Samples {listed(np.array(ids)[mask])} {cause}, and are not on the map."
        for cause, mask in causes.items()
        if mask.any()
    ]
    return Places(points, None if lost.all() else kind, notes)


def degrees(cell: str, sides: str, most: float) -> float:
    """Read an angle such as `-33,87` or `33.87 S`, or one in minutes and seconds. NaN if it is none on this axis."""
    found = _ANGLE.fullmatch(" ".join(cell.upper().replace(",", ".").replace("\u2212", "-").split()))
    if not found or (found[1] and found[5]) or (side := found[1] or found[5] or "+") not in f"+-{sides}":
        return np.nan
    whole, minutes, seconds = (float(part or 0) for part in found.group(2, 3, 4))
    angle = whole + minutes / 60 + seconds / 3600
    if angle > most or max(minutes, seconds) >= 60:
        return np.nan
    return -angle if side in "-SW" else angle


def _number(cell: str) -> float:
    span = span_in(cell)
    return span.low if span and span.low == span.high and span.unit in (None, "m") else np.nan
