"""Several scans of one sample: their mean, and whether they agree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from loamlight.arrays import Floats, rows_by
from loamlight.spectra import Spectra
from loamlight.spectra.region import Region


def averaged(scans: Spectra) -> Spectra:
    """The mean of each sample's rows, in order of first appearance."""
    rows = rows_by(scans.ids)
    if len(rows) == len(scans):
        return scans
    values = np.array([scans.values[sample].mean(axis=0) for sample in rows.values()])
    splices = [merged_splices([scans.splices[row] for row in sample]) for sample in rows.values()]
    return replace(scans, values=values, ids=list(rows), splices=splices)


def merged_splices(replicates: Sequence[Sequence[float]]) -> tuple[float, ...]:
    """The splices of a mean spectrum, which has a step wherever one of its scans has."""
    return tuple(sorted({splice for splices in replicates for splice in splices}))


@dataclass(frozen=True)
class Agreement:
    spread: float  # the standard deviation between scans at the median band, in reflectance
    absorbance_spread: float | None  # the same, in a region that compares absorbance
    disagreeing: list[int]


def agreement(replicates: Floats, region: Region) -> Agreement:
    """Compare two or more scans of one sample. Medians over bands keep noisy water bands from counting."""
    values = region.in_quantity(replicates)
    centre = np.median(values, axis=0)
    # Two scans each lie half their difference from the centre, and nothing says which is wrong.
    deviations = np.median(np.abs(values - centre), axis=1) * (2 if len(replicates) == 2 else 1)
    limit = max(region.disagreement * float(np.median(np.abs(centre))), region.least_disagreement)
    absorbance_spread = _spread(values) if region.quantity == "absorbance" else None
    return Agreement(_spread(replicates), absorbance_spread, np.flatnonzero(deviations > limit).tolist())


def _spread(values: Floats) -> float:
    return float(np.median(values.std(axis=0, ddof=1)))
