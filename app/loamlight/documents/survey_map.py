"""The map in a survey's report."""

from dataclasses import dataclass

import numpy as np

from loamlight.arrays import rows_by
from loamlight.documents.plot import Axis, Plot, round_step
from loamlight.schemas.surveys import SurveyResult

COLOURS = ("#440154", "#3b528b", "#21918c", "#5ec962", "#dfd71e")  # viridis
AXES = {"degrees": ("Longitude", "Latitude"), "projected": ("Easting", "Northing")}
METRES_PER_DEGREE = 111_200  # of latitude
SHORTEST_BAR = 60  # pixels


@dataclass(frozen=True)
class Shade:
    colour: str
    low: float
    high: float
    path: str


@dataclass(frozen=True)
class SurveyMap:
    plot: Plot  # with empty axes, which have one scale both ways
    shades: list[Shade]  # the spots, in classes of equal count
    campaign: str | None
    bar_pixels: float
    bar_label: str


def survey_map(result: SurveyResult) -> SurveyMap | None:
    """Map the latest campaign, or else all samples. A spot shows its samples' mean."""
    latest = next((row for row in reversed(result.rows) if row.group in result.campaigns[-1:]), result.rows[-1])
    placed = [
        (sample.x, sample.y, sample.value)
        for sample in result.samples
        if sample.counted
        and sample.x is not None
        and sample.value is not None
        and latest.labels.items() <= sample.labels.items()
    ]
    if not placed or result.coordinates is None:
        return None
    spots, sample_values = rows_by([sample[:2] for sample in placed]), np.array(placed)[:, 2]
    points, values = np.array(list(spots), float), np.array([sample_values[rows].mean() for rows in spots.values()])

    plot = Plot("", "", Axis("", 0, 1), Axis("", 0, 1), height=420)
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    narrowing = max(np.cos(np.radians(middle[1])), 0.01) if result.coordinates == "degrees" else 1
    room = np.array([(plot.right - plot.left) / narrowing, plot.bottom - plot.top])
    reach = 0.6 * room * ((np.ptp(points, axis=0) / room).max() or 1e-4)
    plot.x, plot.y = map(Axis, AXES[result.coordinates], middle - reach, middle + reach)

    classes = np.searchsorted(np.quantile(values, np.linspace(0, 1, len(COLOURS) + 1)[1:-1]), values)
    shades = []
    for number in np.unique(classes):
        chosen = classes == number
        plot.draw("dots", *points[chosen].T)
        shades.append(Shade(COLOURS[number], values[chosen].min(), values[chosen].max(), plot.marks.pop()[1]))
    metres_per_pixel = 2 * reach[1] / room[1] * (METRES_PER_DEGREE if result.coordinates == "degrees" else 1)
    metres = round_step(SHORTEST_BAR * metres_per_pixel)
    label = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
    return SurveyMap(plot, shades, latest.group, round(metres / metres_per_pixel, 1), label)
