"""How much each band matters to a model that has no coefficients to read."""

from collections.abc import Callable

import numpy as np

from loamlight.arrays import Floats
from loamlight.regressors.auto.views import Viewer

NUDGE = 1e-3


def sensitivity(
    predict: Callable[[Floats], Floats], coarse: Viewer, wavelengths: Floats, probes: Floats, spread: Floats
) -> Floats:
    """How far the estimate moves, in the target's unit, per standard deviation of a narrow bump at each band."""
    bumps = np.exp(-(coarse.steps_to(wavelengths) ** 2)) * spread
    moves = np.array([predict(probe + NUDGE * bumps) - predict(probe[None]) for probe in probes])
    return np.asarray(np.interp(wavelengths, coarse.wavelengths, np.sqrt(np.mean(moves**2, axis=0)) / NUDGE))
