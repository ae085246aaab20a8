"""Reference values that a slipped decimal mark would explain.

One such value spoils the very fit that should reveal it. So they are sought with a quick model of the values'
logarithms, where a slip is only a modest error, whatever method is being trained.
"""

import numpy as np
from scipy import stats

from loamlight.calibration.pools import FEWEST_LABELS, Labels
from loamlight.regressors.auto.embedding import overall_coordinates
from loamlight.regressors.auto.process import Modes, fit_process
from loamlight.regressors.folds import sampled_rows
from loamlight.schemas.assessment import Suspect
from loamlight.spectra import Spectra

MOST_CENTRES = 400
LEAST_RANK_CORRELATION = 0.6  # a weaker model doubts only what is plain without it
# A suspect is far from its estimate in every one of these ways.
TIMES_THE_ERROR = 5  # the median one, both in the property's unit and as a ratio
LEAST_RATIO = 5


def suspects(spectra: Spectra, labels: Labels) -> list[Suspect]:
    """Find the suspect reference values, worst first."""
    spectra, labels = spectra[labels.values > 0], labels[labels.values > 0]
    if len(labels) < FEWEST_LABELS or not np.ptp(y := labels.values):
        return []
    points = overall_coordinates(spectra)
    centres = points[sampled_rows(len(y), MOST_CENTRES)] if len(y) > MOST_CENTRES else None
    estimates = 10 ** fit_process(Modes.of(points, centres), np.log10(y)[:, None]).held_out[:, 0]
    errors, powers = np.abs(estimates - y), np.log10(y / estimates)
    usual = np.median(np.abs(powers))
    far = np.abs(powers) > max(TIMES_THE_ERROR * usual, np.log10(LEAST_RATIO))
    far &= errors > TIMES_THE_ERROR * np.median(errors)
    far &= np.abs(powers - powers.round()) < TIMES_THE_ERROR * usual + 0.05  # near a power of ten
    if not np.ptp(estimates) or stats.spearmanr(y, estimates).statistic < LEAST_RANK_CORRELATION:
        low, high = np.quantile(y, [0.05, 0.95])
        far &= (high < LEAST_RATIO * low) & ((y > LEAST_RATIO * high) | (y < low / LEAST_RATIO))  # as pH 68 is
    mended = y / 10 ** powers.round()
    return [
        Suspect(
            sample_id=labels.ids[row],
            reference=y[row],
            estimate=estimates[row],
            explanation=f"The other samples put this one near {estimates[row]:.3g}, not {y[row]:g}. It may be right,"
            f" but check its id, unit and decimal mark: {mended[row]:.4g} would fit.",
        )
        for row in np.argsort(-np.abs(powers))
        if far[row]
    ]
