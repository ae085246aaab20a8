"""Preprocessing steps. To add one, subclass BaseStep and name it in `Step`."""

from typing import Annotated

from pydantic import Field

from loamlight.spectra.steps.bands import BandSelection, MaskBands, Resample, Trim
from loamlight.spectra.steps.filters import FractionalDerivative, SavitzkyGolay
from loamlight.spectra.steps.levels import (
    Absorbance,
    ContinuumRemoval,
    Detrend,
    ScatterCorrection,
    StandardNormalVariate,
)
from loamlight.spectra.steps.splice import SpliceCorrection

Step = Annotated[
    Trim
    | MaskBands
    | SpliceCorrection
    | SavitzkyGolay
    | Resample
    | Absorbance
    | FractionalDerivative
    | ContinuumRemoval
    | StandardNormalVariate
    | ScatterCorrection
    | Detrend,
    Field(discriminator="step"),
]

__all__ = [
    "Absorbance",
    "BandSelection",
    "ContinuumRemoval",
    "Detrend",
    "FractionalDerivative",
    "MaskBands",
    "Resample",
    "SavitzkyGolay",
    "ScatterCorrection",
    "SpliceCorrection",
    "StandardNormalVariate",
    "Step",
    "Trim",
]
