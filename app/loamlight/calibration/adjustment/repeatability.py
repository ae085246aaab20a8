"""Limits for a control soil, from the scatter of its own earlier readings."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from loamlight.arrays import Floats, Mask
from loamlight.spectra.region import region_of
from loamlight.spectra.scan import Scan

FEWEST_READINGS = 3
FALSE_ALARMS = 0.003  # of sound runs, as with limits at three standard deviations
WILD, ALWAYS_ORDINARY = 8, 0.03  # median distances from the median brightness; a share of that brightness
LEAST_BRIGHTNESS_SCATTER = 0.002  # as a share; no instrument repeats better, whatever a few readings show
LEAST_ESTIMATE_SCATTER = 0.05  # of the model's error; a smaller change harms no result


def brightness(scans: Sequence[Scan]) -> float:
    """The scans' median reflectance, which no noisy band or grid moves. A model may miss a change of gain."""

    def median(scan: Scan) -> float:
        ends = np.clip(region_of(scan.wavelengths).quiet_range, scan.wavelengths[0], scan.wavelengths[-1])
        return float(np.median(np.interp(np.linspace(ends[0], ends[1], 200), scan.wavelengths, scan.reflectance)))

    return float(np.mean([median(scan) for scan in scans]))


def ordinary(levels: Floats) -> Mask:
    """Mark the readings of brightness that may set the limits. An early mix-up would widen them for good."""
    if len(levels) < FEWEST_READINGS:
        return np.ones(len(levels), bool)
    distances = np.abs(levels - np.median(levels))
    return np.asarray(distances <= max(WILD * np.median(distances), ALWAYS_ORDINARY * np.median(levels)))


def limits(earlier: Floats, least_scatter: float, readings: int) -> tuple[float, float] | None:
    """Where the next reading should lie: Student's prediction interval. A run's `readings` share the false alarms."""
    earlier = earlier[np.isfinite(earlier)]
    if (count := len(earlier)) < FEWEST_READINGS:
        return None
    scatter = max(float(earlier.std(ddof=1)), least_scatter) * np.sqrt(1 + 1 / count)
    reach = float(stats.t.isf(FALSE_ALARMS / readings / 2, count - 1) * scatter)
    return float(earlier.mean()) - reach, float(earlier.mean()) + reach
