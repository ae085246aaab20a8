"""The error of a weighted sum of estimates, from the held-out errors of the analysed samples.

A sample's error, over its expected size, is the sum of four parts: one that all samples share, its groups', its
cluster's and its own. That is a linear mixed model. Few analyses say little about how large the two middle parts are,
so the answers are averaged over a grid of sizes, each weighted by its prior and its restricted likelihood.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.sparse import csr_array, hstack

from loamlight.arrays import Floats, Indices, Mask

# A group's or cluster's deviation over a sample's own, with its prior. On average the two are about equally large.
RATIOS = {0.1: 0.12, 0.2: 0.13, 0.4: 0.24, 0.8: 0.30, 1.6: 0.18, 3.2: 0.025, 6.4: 0.005}
ABSENT = {0.0: 1.0}
# For final estimates: the shared part's deviation over a sample's own, and the analyses that their errors are worth.
SHARED_RATIO, PRIOR_ANALYSES = 0.8, 8


@dataclass(frozen=True, eq=False)
class Errors:
    """The held-out errors, and the groups within which they may be shared. One entry a sample."""

    residuals: Floats  # reference value less held-out estimate; NaN without both
    estimates: Floats  # held out, where the sample was analysed
    sizes: Floats  # in proportion to the expected error
    groupings: Sequence[Indices]  # such as by field, by campaign and by stratum
    clusters: Indices
    held_whole: Mask  # validation held out all analyses of this sample's group at once
    are_final: bool = False  # nothing is to be corrected, and `sizes` are standard errors, so no analysis is needed


@dataclass(frozen=True, eq=False)
class SumErrors:
    sample_corrections: Floats  # one entry a sample; a sum's correction is their weighted sum
    variances: Floats  # one entry a sum
    freedom: int
    sample_variance: float  # of the part of an error that no other sample shares, at size 1
    cluster_variance: float


def errors_of_sums(errors: Errors, weights: csr_array) -> SumErrors:
    """Estimate the bias and variance of each weighted sum.

    `weights` is (sums, samples), and zero for every sample whose value is known.
    """
    seen = np.isfinite(errors.residuals)
    z = errors.residuals[seen] / errors.sizes[seen]
    if errors.are_final:
        shared_precision, prior_analyses, known = SHARED_RATIO**-2, PRIOR_ANALYSES, len(z) + PRIOR_ANALYSES
    else:
        z -= z.mean()  # the fit has taken up their mean, so adding it again would only add noise
        shared_precision, prior_analyses, known = 0, 0, len(z) - 1
    in_group, in_cluster = _group_membership(errors.groupings), membership(errors.clusters)
    scaled = csr_array(weights * errors.sizes)
    group_count, cluster_count = in_group.shape[1], in_cluster.shape[1]

    # The columns are the part that all share, and then each group's.
    design = np.column_stack([np.ones(len(z)), in_group[seen].toarray()])
    loads = np.column_stack([scaled.sum(axis=1), (scaled @ in_group).toarray()])
    is_tried = in_cluster[seen].sum(axis=0) > 0
    in_tried = in_cluster[:, is_tried]
    cluster_loads, members = scaled @ in_tried, in_tried[seen].T
    counts, cluster_z, cluster_design = members.sum(axis=1), members @ z, members @ design
    sample_squares, tried_squares = (scaled**2).sum(axis=1), cluster_loads**2
    untried_squares, gram = ((scaled @ in_cluster[:, ~is_tried]) ** 2).sum(axis=1), design.T @ design

    group_ratios = RATIOS if group_count > 1 else {1e-4: 1.0}
    cluster_ratios = RATIOS if cluster_count < len(seen) else ABSENT
    log_weights, biases, variances, spreads = [], [], [], []
    for (group, group_prior), (cluster, cluster_prior) in product(group_ratios.items(), cluster_ratios.items()):
        # Henderson's equations, with the clusters eliminated first since they may be thousands.
        left = cluster**2 / (1 + cluster**2 * counts)  # each cluster's variance given its analyses
        precision = gram - cluster_design.T @ (left[:, None] * cluster_design)
        precision += np.diag([shared_precision, *[group**-2] * group_count])
        evidence = design.T @ z - cluster_design.T @ (left * cluster_z)
        covariance = np.linalg.inv(precision)
        effects = covariance @ evidence
        squares = z @ z - left @ cluster_z**2 - evidence @ effects + prior_analyses / (1 + SHARED_RATIO**2)
        variance = max(squares, 1e-100) / known
        volume = np.linalg.slogdet(precision)[1] + 2 * group_count * np.log(group) + np.log1p(cluster**2 * counts).sum()
        log_weights.append(np.log(group_prior * cluster_prior) - (volume + known * np.log(variance)) / 2)

        # Validation saw the whole bias of what it held out whole, but the final fit has learned an unknown share of
        # that. So half is corrected, and the other half counts as error.
        of_groups, of_clusters = in_group @ effects[1:], in_tried @ (left * (cluster_z - cluster_design @ effects))
        doubtful = (of_clusters + errors.held_whole * of_groups) / 2
        net = loads - cluster_loads @ (left[:, None] * cluster_design)
        unknown = np.sum(net @ covariance * net, axis=1) + sample_squares
        unknown += tried_squares @ left + untried_squares * cluster**2
        biases.append(effects[0] + of_groups + of_clusters - doubtful)
        variances.append(variance * unknown + (scaled @ doubtful) ** 2)
        spreads.append((variance, variance * cluster**2))

    chances = np.exp(np.array(log_weights) - max(log_weights))
    chances /= chances.sum()
    corrected = np.zeros(len(seen)) if errors.are_final else chances @ np.array(biases)
    left_over = np.array([scaled @ (bias - corrected) for bias in biases])
    sample_variance, cluster_variance = chances @ np.array(spreads)
    total = chances @ (np.array(variances) + left_over**2) + sample_variance * _leverages(errors, scaled)
    freedom = max(len(counts) - 1 + prior_analyses, 2)
    return SumErrors(corrected * errors.sizes, total, freedom, sample_variance, cluster_variance)


def _leverages(errors: Errors, scaled: csr_array) -> Floats:
    """Return each sum's leverage. The model's slope is uncertain, which matters far from the analysed values."""
    seen = np.isfinite(errors.residuals)
    typical = seen if seen.any() else ~seen
    centre = np.average(errors.estimates[typical], weights=1 / errors.sizes[typical])
    heights = (errors.estimates - centre) / errors.sizes
    prior = heights.var() * (PRIOR_ANALYSES if errors.are_final else 1)
    return np.asarray((scaled @ heights) ** 2 / (heights[seen] @ heights[seen] + prior or 1))


def _group_membership(groupings: Sequence[Indices]) -> csr_array:
    """A column for each group of each grouping that divides the samples in a new way."""
    distinct = {}
    for labels in groupings:
        _, first_rows, numbers = np.unique(labels, return_index=True, return_inverse=True)
        if len(first_rows) > 1:
            distinct[first_rows[numbers].tobytes()] = labels
    return csr_array(hstack([membership(labels) for labels in distinct.values() or groupings[:1]]))


def membership(labels: Indices) -> csr_array:
    """(samples, distinct labels), with a one in each row."""
    columns = np.unique(labels, return_inverse=True)[1]
    return csr_array((np.ones(len(labels)), (np.arange(len(labels)), columns)))
