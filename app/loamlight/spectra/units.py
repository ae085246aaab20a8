"""Bands are stored by wavelength in nm. Mid-infrared instruments space and name them by wavenumber instead."""

from typing import Literal

import numpy as np

from loamlight.arrays import Floats

AxisUnit = Literal["nm", "cm-1"]

NM_PER_CM = 1e7


def in_unit(wavelengths: Floats, unit: AxisUnit) -> Floats:
    """Convert wavelengths to this unit. They are rounded, so that 600 cm-1 comes back as 600."""
    return wavelengths if unit == "nm" else np.round(NM_PER_CM / wavelengths, 8)


def along(wavelengths: Floats, unit: AxisUnit) -> Floats:
    """Positions for measuring distances in this unit. Wavenumbers are negated, to ascend. It is its own inverse."""
    return wavelengths if unit == "nm" else -NM_PER_CM / wavelengths
