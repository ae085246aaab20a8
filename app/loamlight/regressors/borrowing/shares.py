"""How much an archive may change `auto`'s estimates.

A few labels can favour an archive by luck, and say nothing of the scans on which it fails. So its share rests on
held-out errors, and the shift that it may cause has a limit. Both grow with the confidence in it.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit, softmax

from loamlight.arrays import Floats
from loamlight.regressors.auto.blend import HIGHEST_POWER, LABELS_PER_POWER
from loamlight.regressors.borrowing.localising import Localisation

MOST_SHARE = 0.85  # of all archives together
# Each pair holds at a confidence of 0 and of 1.
CHANCES = (0.5, 0.95)  # that a related archive does better than `auto`, before their errors are seen
SHIFTS = (0.5, 4)  # the largest, in `auto`'s mean absolute errors


def earned_shares(alone: Floats, candidates: Sequence[Localisation], y: Floats) -> Floats:
    """`auto`'s share, then each archive's: its odds times a power of its held-out error, as in `auto`'s blend."""
    chances = [archive.relatedness * np.interp(archive.confidence, (0, 1), CHANCES) for archive in candidates]
    errors = np.abs(np.array([alone, *(archive.held_out for archive in candidates)]) - y).mean(axis=1) + 1e-300
    power = min(len(y) / LABELS_PER_POWER, HIGHEST_POWER)
    borrowed = softmax(np.append(0, logit(chances)) - power * np.log(errors))[1:]
    borrowed *= MOST_SHARE / max(borrowed.sum(), MOST_SHARE)
    return np.append(1 - borrowed.sum(), borrowed)


def largest_shift(alone: Floats, confidence: float, y: Floats) -> float:
    """How far an estimate may lie from `auto`'s, whose held-out estimates are `alone`."""
    return float(np.abs(alone - y).mean() * SHIFTS[0] ** (1 - confidence) * SHIFTS[1] ** confidence)
