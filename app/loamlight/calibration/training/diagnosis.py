"""What cross-validated estimates say about the samples and the bands."""

import numpy as np

from loamlight.arrays import Floats
from loamlight.calibration.pools import Labels
from loamlight.schemas.assessment import SampleResult, SampleSet


def sample_results(labels: Labels, estimates: Floats, part: SampleSet) -> list[SampleResult]:
    rows = zip(labels.ids, labels.values.tolist(), estimates.tolist(), strict=True)
    return [
        SampleResult(sample_id=name, set=part, reference=value, estimate=estimate) for name, value, estimate in rows
    ]


def correlations(X: Floats, y: Floats) -> Floats:
    """Each band's Pearson correlation with y; 0 for a constant band."""
    X, y = X - X.mean(axis=0), y - y.mean()
    lengths = np.linalg.norm(X, axis=0) * np.linalg.norm(y)
    return np.asarray(np.divide(y @ X, lengths, out=np.zeros(X.shape[1]), where=lengths > 0))
