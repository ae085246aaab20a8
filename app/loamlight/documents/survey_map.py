"""The map in a survey's report."""

from dataclasses import dataclass

import numpy as np

from loamlight.arrays import rows_by
from loamlight.documents.plot import Axis, Plot
from loamlight.schemas.surveys import SurveyResult

COLOURS = ("#440154", "#3b528b", "#21918c", "#5ec962", "#dfd71e")  # viridis
AXES = {"degrees": ("Longitude", "Latitude"), "projected": ("Easting", "Northing")}


@dataclass(frozen=True)
class Shade:
    colour: str
    low: float
    high: float
    path: str


def survey_map(result: SurveyResult) -> tuple[Plot, list[Shade]] | None:
    """Empty axes with one scale both ways, and the points in classes of equal count. A spot shows its samples' mean."""
    placed = [(own.x, own.y, own.value) for own in result.samples if own.x is not None and own.value is not None]
    if not placed or result.coordinates is None:
        return None
    spots, own = rows_by([sample[:2] for sample in placed]), np.array(placed)[:, 2]
    points, values = np.array(list(spots), float), np.array([own[rows].mean() for rows in spots.values()])

    plot = Plot("", "", Axis("", 0, 1), Axis("", 0, 1), height=420)
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    narrowing = max(np.cos(np.radians(middle[1])), 0.01) if result.coordinates == "degrees" else 1
    room = np.array([(plot.right - plot.left) / narrowing, plot.bottom - plot.top])
    reach = 0.55 * room * ((np.ptp(points, axis=0) / room).max() or 1e-4)
    plot.x, plot.y = map(Axis, AXES[result.coordinates], middle - reach, middle + reach)

    classes = np.searchsorted(np.quantile(values, np.linspace(0, 1, len(COLOURS) + 1)[1:-1]), values)
    shades = []
    for number in np.unique(classes):
        chosen = classes == number
        plot.draw("dots", *points[chosen].T)
        shades.append(Shade(COLOURS[number], values[chosen].min(), values[chosen].max(), plot.marks.pop()[1]))
    return plot, shades
