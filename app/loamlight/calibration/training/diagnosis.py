"""What cross-validated estimates say about the samples and the bands."""

import numpy as np

from loamlight.arrays import Floats
from loamlight.calibration.pools import Labels
from loamlight.schemas.assessment import SampleResult, SampleSet, Suspect

SUSPECT_ERRORS = 7  # median errors; 4.7 standard deviations if errors were normal


def sample_results(labels: Labels, estimates: Floats, part: SampleSet) -> list[SampleResult]:
    rows = zip(labels.ids, labels.values.tolist(), estimates.tolist(), strict=True)
    return [
        SampleResult(sample_id=name, set=part, reference=value, estimate=estimate) for name, value, estimate in rows
    ]


def suspects(labels: Labels, estimates: Floats, expected_sizes: Floats) -> list[Suspect]:
    """Reference values far from their cross-validated estimates, worst first."""
    ratios = np.abs(estimates - labels.values) / expected_sizes
    usual, found = max(float(np.median(ratios)), 1e-6 * float(labels.values.std())), []
    for row in np.argsort(-ratios)[: np.count_nonzero(ratios > SUSPECT_ERRORS * usual)]:
        reference, estimate = float(labels.values[row]), float(estimates[row])
        shifted = min((reference * 10.0**power for power in (-3, -2, -1, 1, 2, 3)), key=lambda v: abs(v - estimate))
        fits = bool(abs(shifted - estimate) < 3 * usual * expected_sizes[row]) and reference != 0
        hint = "check the value and the id"
        if fits:
            hint += f" ({shifted:.4g} would fit: is it the decimal mark or unit?)"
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
