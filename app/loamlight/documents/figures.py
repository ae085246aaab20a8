"""The report's plots, from what is recorded about a version."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.signal import find_peaks

from loamlight.arrays import Floats
from loamlight.documents import words
from loamlight.documents.plot import Axis, Plot, Shape
from loamlight.schemas.assessment import SampleSet
from loamlight.schemas.version_records import Record
from loamlight.spectra import Spectra
from loamlight.spectra.region import REGIONS, wavenumbers
from loamlight.spectra.units import NM_PER_CM, in_unit
from loamlight.studies.fitted_line import FittedLine, fitted_line

TITLES: dict[SampleSet, str] = {"calibration": "Cross-validation", "validation": "Held-out samples"}
MOST_PEAKS = 8
PEAKS_APART = 30  # nm or cm-1


@dataclass(frozen=True)
class Estimated:
    reference: Floats
    estimates: Floats

    def line(self) -> FittedLine | None:
        return fitted_line(self.reference, self.estimates)


def sets_of(model: Record) -> dict[SampleSet, Estimated]:
    pairs = {
        role: [(sample.reference, sample.estimate) for sample in model.samples if sample.set == role] for role in TITLES
    }
    return {role: Estimated(*np.array(rows).T) for role, rows in pairs.items() if rows}


def agreement(model: Record, role: SampleSet, samples: Estimated) -> Plot:
    line, everything = samples.line(), [samples.reference, samples.estimates]
    name = model.label or model.property
    x, y = (Axis.around(_with_unit(f"{how} {name}", model), everything) for how in ("Measured", "Predicted"))
    caption = "Dashed: the 1:1 line."
    if line:
        caption += f" Solid: the fitted line (slope {words.figure(line.slope)}) with its 95% confidence band."
    plot = Plot(TITLES[role], caption, x, y, width=345, height=320)
    plot.draw("guide", [x.low, x.high], [x.low, x.high])
    plot.draw("dots", samples.reference, samples.estimates)
    if line:
        plot.draw("band", line.reference + line.reference[::-1], line.lower + line.upper[::-1])
        plot.draw("second-line", line.reference, line.fitted)
    return plot


def importance(model: Record) -> list[Plot]:
    plots, unit = [], REGIONS[model.region].unit
    for name, measure in _measures(model).items():
        label, meaning = words.importance(name, model.unit)
        bands = in_unit(measure.wavelengths, unit)
        x = replace(Axis.around(words.AXES[unit], bands, 0.01), descending=unit == "cm-1")
        plot = Plot("", meaning, x, Axis.around(label, measure.values))
        for run in measure.segments:
            plot.draw("line", bands[run], measure.values[0, run])
        plots.append(plot)
    return plots


def importance_rows(model: Record) -> list[dict[str, float]]:
    columns = dict(model.importance)
    if in_cm := wavenumbers(np.array(columns.get("wavelength", [])), REGIONS[model.region]):
        columns["wavenumber"] = in_cm
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=False)]


def parameters(model: Record) -> dict[str, Any]:
    """The version's parameters, with the ranges of `auto`'s members, which are recorded in nm, in the region's unit."""
    unit = REGIONS[model.region].unit
    if unit == "nm" or "members" not in model.parameters:
        return model.parameters
    members = [
        member | {end: round(NM_PER_CM / member[end]) for end in ("start", "end")}
        for member in model.parameters["members"]
    ]
    return model.parameters | {"members": members}


def strongest_bands(model: Record) -> list[float]:
    """List the bands that the method chose, or else its best measure's highest peaks, in the region's unit."""
    unit = REGIONS[model.region].unit
    if chosen := model.details.get("wavelengths"):
        return sorted(in_unit(np.array(chosen), unit).tolist(), reverse=unit == "cm-1")
    measure = next(iter(_measures(model).values()), None)
    if measure is None:
        return []
    heights, found = np.abs(measure.values[0]), list[float]()
    peaks = find_peaks(np.pad(heights, 1))[0] - 1
    for band in in_unit(measure.wavelengths[peaks[np.argsort(-heights[peaks])]], unit).tolist():
        if all(abs(band - other) >= PEAKS_APART for other in found):
            found.append(band)
    return sorted(found[:MOST_PEAKS], reverse=unit == "cm-1")


def trace(model: Record) -> Plot | None:
    if not (states := model.details.get("trace")):
        return None
    plot = Plot(
        "",
        "Blue: the RBF regressor. Orange: RBF4. This error includes the labels that they gave each other.",
        Axis.around("Co-training round", [state["round"] for state in states], 0.01),
        Axis.around(_with_unit("RMSECV", model), [state["rmsecv"] for state in states]),
    )
    shapes: dict[str, Shape] = {"rbf": "line", "rbf4": "second-line"}
    for regressor, shape in shapes.items():
        rounds = [state for state in states if state["regressor"] == regressor]
        plot.draw(shape, [state["round"] for state in rounds], [state["rmsecv"] for state in rounds])
    return plot


def _measures(model: Record) -> dict[str, Spectra]:
    """Give each measure of importance as a spectrum, the most telling first."""
    names = [name for name in dict.fromkeys([*words.IMPORTANCE, *model.importance]) if name in model.importance]
    return {
        name: Spectra.of(model.importance["wavelength"], model.importance[name])
        for name in names
        if name != "wavelength"
    }


def _with_unit(title: str, model: Record) -> str:
    return f"{title} ({model.unit or 'unit not stated'})"
