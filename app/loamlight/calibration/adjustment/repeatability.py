"""Limits for a control soil, from the scatter of its own earlier readings."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from loamlight.arrays import Floats
from loamlight.spectra.scan import Scan

FEWEST_READINGS = 3
FALSE_ALARMS = 0.003  # of sound runs, as with limits at three standard deviations
LEAST_BRIGHTNESS_SCATTER = 0.002  # as a share; no instrument repeats better, whatever a few readings show
LEAST_ESTIMATE_SCATTER = 0.05  # of the model's error; a smaller change harms no result


def brightness(scans: Sequence[Scan]) -> float:
    """Their median reflectance, which noisy bands do not move. A model may not notice a change of gain."""
    return float(np.mean([np.median(scan.reflectance) for scan in scans]))


def limits(earlier: Floats, least_scatter: float, readings: int) -> tuple[float, float] | None:
    """Where the next reading should lie: Student's prediction interval. A run's `readings` share the false alarms."""
    earlier = earlier[np.isfinite(earlier)]
    if (count := len(earlier)) < FEWEST_READINGS:
        return None
    scatter = max(float(earlier.std(ddof=1)), least_scatter) * np.sqrt(1 + 1 / count)
    reach = float(stats.t.isf(FALSE_ALARMS / readings / 2, count - 1) * scatter)
    return float(earlier.mean()) - reach, float(earlier.mean()) + reach
