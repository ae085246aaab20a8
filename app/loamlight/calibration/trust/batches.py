"""A batch can be foreign though each of its scans looks tolerable, as with another crop or a drifted instrument."""

import numpy as np
from scipy.special import betainc

from loamlight.arrays import Floats
from loamlight.calibration.trust.thresholds import Thresholds


def foreign_batch(strangeness: Floats, thresholds: Thresholds) -> str | None:
    """Return a warning if far more of these samples lie beyond the batch limit than chance allows."""
    count, beyond = len(strangeness), int(np.count_nonzero(strangeness > 1))
    if count < thresholds.fewest_judged or beyond < thresholds.foreign_share * count:
        return None
    sites = max(count / thresholds.samples_per_site, thresholds.fewest_judged)
    odd = sites * beyond / count
    # The binomial tail, for fractions too.
    if betainc(odd, sites - odd + 1, thresholds.chance_share) > thresholds.batch_significance:
        return None
    return (
        f"{beyond} of these {count} samples are stranger than nine in ten of those the model was validated on, so their"
        " estimates may share a bias. Have five to ten of them analysed, and then check, correct or retrain the model."
    )
