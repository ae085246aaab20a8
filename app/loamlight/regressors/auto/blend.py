"""How members are weighted, from their leave-one-out estimates."""

import numpy as np
from scipy.special import softmax

from loamlight.arrays import Floats, Indices

LABELS_PER_POWER = 6
HIGHEST_POWER = 20
NARROWNESS_PENALTY = 0.7


def blend_weights(held_out: Floats, y: Floats, shares: Floats, groups: Indices | None) -> Floats:
    """Weigh the members by their held-out errors.

    `held_out` is (members, samples, scales), and the weights are (members, scales).

    A weight falls as a power of the mean absolute error, and more labels justify a sharper choice. Narrow regions are
    many, so some do well by luck: they start at a discount, by their `shares` of the range.
    """
    errors = np.abs(held_out - y[:, None]).mean(axis=1) + 1e-300
    independent = len(y) if groups is None else np.sqrt(len(y) * len(np.unique(groups)))  # a group counts for less
    power = min(independent / LABELS_PER_POWER, HIGHEST_POWER)
    return np.asarray(softmax(NARROWNESS_PENALTY * np.log(shares)[:, None] - power * np.log(errors)))


def stretch(blended: Floats, y: Floats) -> tuple[float, float]:
    """The slope and intercept that undo half of the blend's pull towards the mean; undoing all of it overfits."""
    centred = blended - blended.mean()
    variation = float(centred @ centred)
    # With no signal, leave-one-out estimates run against the labels, which says nothing about new samples.
    slope = float(np.clip(centred @ y / variation, 0.5, 1.5)) if variation else 1.0
    return (1 + slope) / 2, float(y.mean() - slope * blended.mean()) / 2
