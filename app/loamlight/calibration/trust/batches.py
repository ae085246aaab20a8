"""A batch can be foreign though each of its scans looks tolerable, as with another crop or a drifted instrument."""

import numpy as np
from scipy.special import betainc

from loamlight.arrays import Floats
from loamlight.calibration.trust.domain import ORDINARY_SHARE

FEWEST_JUDGED = 5
FOREIGN_SHARE = 0.45  # of a batch beyond the limit
SIGNIFICANCE = 0.01
SAMPLES_PER_SITE = 4  # a batch comes in profiles and fields, whose samples are odd together


def foreign_batch(strangeness: Floats) -> str | None:
    """What to tell the sender, if far more of these samples lie beyond the batch limit than chance allows."""
    count, beyond = len(strangeness), int(np.count_nonzero(strangeness > 1))
    if count < FEWEST_JUDGED or beyond < FOREIGN_SHARE * count:
        return None
    sites = max(count / SAMPLES_PER_SITE, FEWEST_JUDGED)
    odd = sites * beyond / count
    # The binomial tail, for fractions too. The limit is itself an estimate, so chance gets twice the ordinary share.
    if betainc(odd, sites - odd + 1, 2 * ORDINARY_SHARE) > SIGNIFICANCE:
        return None
    return (
        f"{beyond} of these {count} samples are stranger than nine in ten of those the model was validated on, so their"
        " estimates may share a bias. Have five to ten of them analysed, and then check, correct or retrain the model."
    )
