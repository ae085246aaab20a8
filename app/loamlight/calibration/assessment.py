"""What training found out about a calibration."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field

from loamlight.arrays import Floats
from loamlight.calibration.metrics import Metrics
from loamlight.calibration.pools import Labels
from loamlight.calibration.validation import Validation
from loamlight.spectra.steps import Step

Role = Literal["calibration", "validation"]

SUSPECT_ERRORS = 7  # median errors; 4.7 standard deviations if errors were normal


class SampleResult(BaseModel):
    sample_id: str
    set: Role
    reference: float
    estimate: float = Field(description="by a fit that did not see this sample")

    @classmethod
    def each(cls, labels: Labels, estimates: Floats, role: Role) -> list[Self]:
        rows = zip(labels.ids, labels.values.tolist(), estimates.tolist(), strict=True)
        return [cls(sample_id=name, set=role, reference=value, estimate=estimate) for name, value, estimate in rows]


class Suspect(BaseModel):
    sample_id: str
    reference: float
    estimate: float
    explanation: str


class Gain(BaseModel):
    """The fall in RMSE from the same regressors without the unlabeled pool, in per cent, on true labels."""

    cross_validation: float | None
    validation: float | None = None


class Assessment(BaseModel):
    method: str
    recipe: list[Step]
    parameters: dict[str, Any]
    validation: Validation
    metrics: Metrics
    gain: Gain | None
    unlabeled: int = Field(description="unlabeled samples that the method was given")
    samples: list[SampleResult]
    suspect_references: list[Suspect]
    strays: list[str] = Field(description="labeled samples left out as plainly another material or quantity")
    importance: dict[str, list[float]] = Field(description="columns with one entry a band, starting with `wavelength`")
    details: dict[str, Any] = Field(description="the method's own: co-training's trace, the wavelengths of slr")
    notes: list[str]


def suspects(labels: Labels, estimates: Floats, expected_sizes: Floats) -> list[Suspect]:
    """Reference values far from their cross-validated estimates, worst first."""
    ratios = np.abs(estimates - labels.values) / expected_sizes
    usual, found = max(float(np.median(ratios)), 1e-6 * float(labels.values.std())), []
    for row in np.argsort(-ratios)[: np.count_nonzero(ratios > SUSPECT_ERRORS * usual)]:
        reference, estimate = float(labels.values[row]), float(estimates[row])
        shifted = min((reference * 10.0**power for power in (-3, -2, -1, 1, 2, 3)), key=lambda v: abs(v - estimate))
        fits = bool(abs(shifted - estimate) < 3 * usual * expected_sizes[row]) and reference != 0
        hint = "check the value and the id" + (f" ({shifted:.4g} would fit: is it the decimal mark or unit?)" * fits)
        explanation = f"The other samples put this one near {estimate:.3g}, not {reference:g}; {hint}."
        found.append(
            Suspect(sample_id=labels.ids[row], reference=reference, estimate=estimate, explanation=explanation)
        )
    return found


def correlations(X: Floats, y: Floats) -> Floats:
    """Each band's Pearson correlation with y; 0 for a constant band."""
    X, y = X - X.mean(axis=0), y - y.mean()
    lengths = np.linalg.norm(X, axis=0) * np.linalg.norm(y)
    return np.asarray(np.divide(y @ X, lengths, out=np.zeros(X.shape[1]), where=lengths > 0))
