"""The uncertainty of an RMSE, and of the difference between two, by leaving out one group at a time."""

import numpy as np
from scipy import stats

from loamlight.arrays import Floats, Indices


def rmse_without_each_group(squared_errors: Floats, groups: Indices) -> Floats:
    """Return the RMSE of all other samples, for each group. Both arguments have one entry a sample."""
    group_of = np.unique(groups, return_inverse=True)[1]
    sums, sizes = np.bincount(group_of, squared_errors), np.bincount(group_of)
    return np.asarray(np.sqrt(np.maximum(sums.sum() - sums, 0) / (sizes.sum() - sizes)))


def standard_error(without_each_group: Floats) -> float:
    """Return the jackknife's standard error of a statistic, from its values without each group."""
    return float(np.sqrt((len(without_each_group) - 1) * without_each_group.var()))


def half_width(without_each_group: Floats, level: float) -> float:
    """Return the half width of a statistic's interval, by Student's t on the number of groups."""
    return float(stats.t.isf((1 - level) / 2, len(without_each_group) - 1)) * standard_error(without_each_group)
