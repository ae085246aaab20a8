"""The error of a weighted sum of estimates, from the held-out errors of the analysed samples.

A sample's error, over its expected size, is the sum of four parts: one that all samples share, its group's, its
cluster's and its own. That is a linear mixed model. Few analyses say little about how large the two middle parts are,
so the answers are averaged over a grid of sizes, each weighted by its prior and its restricted likelihood.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.sparse import csr_array

from loamlight.arrays import Floats, Indices, Mask

# A group's or cluster's deviation over a sample's own, with its prior. On average the two are about equally large.
RATIOS = {0.1: 0.12, 0.2: 0.13, 0.4: 0.24, 0.8: 0.30, 1.6: 0.18, 3.2: 0.025, 6.4: 0.005}
ABSENT = {0.0: 1.0}


@dataclass(frozen=True, eq=False)
class Errors:
    """One entry a sample."""

    residuals: Floats  # reference value less held-out estimate; NaN without both
    estimates: Floats  # held out, where the sample was analysed
    sizes: Floats  # in proportion to the expected error
    groups: Indices
    clusters: Indices
    held_whole: Mask  # validation held out all analyses of this sample's group at once


@dataclass(frozen=True, eq=False)
class SumErrors:
    """One entry a sum."""

    corrections: Floats
    variances: Floats
    freedom: int
    own_variance: float  # of one sample's own part, at size 1
    cluster_variance: float


def errors_of_sums(errors: Errors, weights: csr_array) -> SumErrors:
    """`weights` is (sums, samples), and zero for every sample whose value is known."""
    seen = np.isfinite(errors.residuals)
    z = errors.residuals[seen] / errors.sizes[seen]
    z -= z.mean()  # the fit has taken up their mean, so adding it again would only add noise
    in_group, in_cluster = membership(errors.groups), membership(errors.clusters)
    scaled = csr_array(weights * errors.sizes)
    group_count, cluster_count = in_group.shape[1], in_cluster.shape[1]

    # The columns are the part that all share, and then each group's.
    design = np.column_stack([np.ones(len(z)), in_group[seen].toarray()])
    loads = np.column_stack([scaled.sum(axis=1), (scaled @ in_group).toarray()])
    held_loads = (csr_array(scaled * errors.held_whole) @ in_group).toarray()
    is_tried = in_cluster[seen].sum(axis=0) > 0
    cluster_loads, members = scaled @ in_cluster[:, is_tried], in_cluster[seen][:, is_tried].T
    counts, cluster_z, cluster_design = members.sum(axis=1), members @ z, members @ design
    own_squares, tried_squares = (scaled**2).sum(axis=1), cluster_loads**2
    untried_squares, gram = ((scaled @ in_cluster[:, ~is_tried]) ** 2).sum(axis=1), design.T @ design

    group_ratios = RATIOS if group_count > 1 else {1e-4: 1.0}
    cluster_ratios = RATIOS if cluster_count < len(seen) else ABSENT
    log_weights, answers, spreads = [], [], []
    for (group, group_prior), (cluster, cluster_prior) in product(group_ratios.items(), cluster_ratios.items()):
        # Henderson's equations, with the clusters eliminated first since they may be thousands.
        left = cluster**2 / (1 + cluster**2 * counts)  # each cluster's variance given its analyses
        precision = gram - cluster_design.T @ (left[:, None] * cluster_design)
        precision += np.diag([0, *[group**-2] * group_count])
        evidence = design.T @ z - cluster_design.T @ (left * cluster_z)
        covariance = np.linalg.inv(precision)
        effects = covariance @ evidence
        variance = max(z @ z - left @ cluster_z**2 - evidence @ effects, 1e-100) / (len(z) - 1)
        volume = np.linalg.slogdet(precision)[1] + 2 * group_count * np.log(group) + np.log1p(cluster**2 * counts).sum()
        log_weights.append(np.log(group_prior * cluster_prior) - (volume + (len(z) - 1) * np.log(variance)) / 2)

        # Validation saw the whole bias of what it held out whole, but the final fit has learned an unknown share of
        # that. So half is corrected, and the other half counts as error.
        of_clusters = cluster_loads @ (left * (cluster_z - cluster_design @ effects))
        doubtful = (of_clusters + held_loads @ effects[1:]) / 2
        net = loads - cluster_loads @ (left[:, None] * cluster_design)
        unknown = np.sum(net @ covariance * net, axis=1) + own_squares
        unknown += tried_squares @ left + untried_squares * cluster**2
        answers.append((loads @ effects + of_clusters - doubtful, variance * unknown + doubtful**2))
        spreads.append((variance, variance * cluster**2))

    chances = np.exp(np.array(log_weights) - max(log_weights))
    chances /= chances.sum()
    corrections, variances = np.array(answers).transpose(1, 0, 2)
    correction = chances @ corrections
    freedom = max(len(counts) - 1, 2)
    own, shared = chances @ np.array(spreads)
    total = chances @ (variances + (corrections - correction) ** 2) + own * _leverages(errors, scaled)
    return SumErrors(correction, total, freedom, own, shared)


def _leverages(errors: Errors, scaled: csr_array) -> Floats:
    """The model's slope is uncertain too, which matters for samples far richer or poorer than those analysed."""
    seen = np.isfinite(errors.residuals)
    centre = np.average(errors.estimates[seen], weights=1 / errors.sizes[seen])
    heights = (errors.estimates - centre) / errors.sizes
    return np.asarray((scaled @ heights) ** 2 / (heights[seen] @ heights[seen] + heights.var() or 1))


def membership(labels: Indices) -> csr_array:
    """(samples, distinct labels), with a one in each row."""
    columns = np.unique(labels, return_inverse=True)[1]
    return csr_array((np.ones(len(labels)), (np.arange(len(labels)), columns)))
