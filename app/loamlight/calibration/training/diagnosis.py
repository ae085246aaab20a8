"""What cross-validated estimates say about the samples and the bands."""

import numpy as np

from loamlight.arrays import Floats
from loamlight.calibration.pools import FEWEST_LABELS, Labels
from loamlight.calibration.training.trial import Trial
from loamlight.schemas.assessment import SampleResult, SampleSet


def sample_results(labels: Labels, estimates: Floats, part: SampleSet) -> list[SampleResult]:
    rows = zip(labels.ids, labels.values.tolist(), estimates.tolist(), strict=True)
    return [
        SampleResult(sample_id=name, set=part, reference=value, estimate=estimate) for name, value, estimate in rows
    ]


def band_importance(trial: Trial, y: Floats) -> dict[str, list[float]]:
    """Columns with one entry a band: its wavelength, the regressor's measures, and its correlation with y."""
    columns = {"wavelength": trial.processed.wavelengths, **trial.regressor.importance()}
    if len(y) >= FEWEST_LABELS:
        columns["correlation"] = _correlations(trial.processed.values, y)
    return {name: values.tolist() for name, values in columns.items()}


def _correlations(X: Floats, y: Floats) -> Floats:
    """Each band's Pearson correlation with y; 0 for a constant band."""
    X, y = X - X.mean(axis=0), y - y.mean()
    lengths = np.linalg.norm(X, axis=0) * np.linalg.norm(y)
    return np.asarray(np.divide(y @ X, lengths, out=np.zeros(X.shape[1]), where=lengths > 0))
