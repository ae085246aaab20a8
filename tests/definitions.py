"""Slow, literal definitions. Tests hold the fast code equal to them, and the benchmarks time it against them."""

import numpy as np
from scipy.spatial.distance import cdist


def kernel_matrix(name, left, right, sigma2):
    squared = cdist(left, right, "sqeuclidean")
    return np.exp(-squared / (2 * sigma2)) * ((3 - squared / sigma2) / 2 if name == "rbf4" else 1)


def lssvm(K, y, gamma):
    """The bias, the multipliers and the closed-form leave-one-out residuals."""
    ones = np.ones((len(y), 1))
    inverse = np.linalg.inv(np.block([[0, ones.T], [ones, K + np.eye(len(y)) / gamma]]))
    bias, *alpha = inverse @ np.append(0, y)
    return bias, np.array(alpha), alpha / inverse.diagonal()[1:]


def root_mean_square(values):
    return np.sqrt(np.mean(np.square(values)))


class LiteralLearner:
    def __init__(self, K, labels, gamma):
        self.K, self.labels, self.gamma = K, labels, gamma
        rows, y = list(labels), np.array(list(labels.values()))
        bias, alpha, residuals = lssvm(K[np.ix_(rows, rows)], y, gamma)
        self.estimates = K[:, rows] @ alpha + bias
        self.rmsec, self.rmsecv = root_mean_square(self.estimates[rows] - y), root_mean_square(residuals)

    def given(self, row, label):
        return LiteralLearner(self.K, {**self.labels, row: label}, self.gamma)


def co_lssvmr(X, y, unlabeled, new, gamma, sigma2, criterion="rmsec"):
    """The carbon study's nine steps, refitting for every candidate. Returns `new`'s estimates and both histories."""
    scaled = np.vstack([X, unlabeled, new]) / X.std(axis=0, ddof=1)
    pool = list(range(len(X), len(X) + len(unlabeled)))
    histories = [
        [LiteralLearner(kernel_matrix(name, scaled, scaled, sigma2), dict(enumerate(y)), gamma)]
        for name in ("rbf", "rbf4")
    ]
    while True:
        first, second = (history[-1] for history in histories)
        taught = []
        for teacher, pupil in ((second, first), (first, second)):
            after = [teacher.given(row, teacher.estimates[row]).rmsecv for row in pool]
            if pool and min(after) < teacher.rmsecv:
                row = pool.pop(int(np.argmin(after)))
                pupil = pupil.given(row, teacher.estimates[row])
            taught.append(pupil)
        if taught == [first, second]:
            break
        for history, learner in zip(histories, taught, strict=True):
            history.append(learner)
    best = [min(history, key=lambda learner: getattr(learner, criterion)) for history in histories]
    return np.mean([learner.estimates[-len(new) :] for learner in best], axis=0), histories


def kennard_stone(X):
    distances = cdist(X, X)
    chosen = [int(row) for row in np.unravel_index(distances.argmax(), distances.shape)]
    while rest := [row for row in range(len(X)) if row not in chosen]:
        chosen.append(max(rest, key=lambda row: distances[row, chosen].min()))
    return chosen
