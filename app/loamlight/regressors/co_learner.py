"""One of co-training's two regressors, updated without refits.

With C the inverse of the LS-SVM system and a = [1; k_u] for a candidate u, let v = C a and s = k_uu + 1/gamma - a'v.
Labelling u with the regressor's own estimate leaves alpha as it is and turns each leave-one-out residual into
alpha_i / (C_ii + v_i^2 / s). Accepting a sample is a rank-one update of v, s and alpha.
"""

import numpy as np

from loamlight.arrays import Floats, Indices
from loamlight.regressors.kernels import Kernel, Pairs
from loamlight.regressors.lssvmr import bordered, solve


class CoLearner:
    """`pairs` covers the labeled rows, then `candidates`, then any rows that are only to be estimated."""

    def __init__(
        self, pairs: Pairs, kernel: Kernel, gamma: float, rows: list[int], targets: list[float], candidates: Indices
    ) -> None:
        self.kernel, self.gamma, self.rows, self.targets = kernel, gamma, list(rows), list(targets)
        self._K = kernel(pairs)
        self._candidates = candidates
        size, capacity = len(rows) + 1, len(rows) + len(candidates) + 1
        inverse = solve(bordered(self._K[np.ix_(rows, rows)], gamma), np.eye(size))

        # Row 0 of each belongs to the bias; later rows fill as samples are accepted.
        self._design = np.ones((capacity, len(self._K)))
        self._design[1:size] = self._K[rows]
        self._v = np.zeros((capacity, len(candidates)))
        self._v[:size] = inverse @ self._design[:size, candidates]
        self._diagonal, self._solution = np.zeros((2, capacity))
        self._diagonal[:size], self._solution[:size] = inverse.diagonal(), inverse[:, 1:] @ np.array(targets)
        explained = (self._design[:size, candidates] * self._v[:size]).sum(axis=0)
        self._s = self._K[candidates, candidates] + 1 / gamma - explained

    @property
    def _size(self) -> int:
        return len(self.rows) + 1

    def estimates(self) -> Floats:
        return self._solution[: self._size] @ self._design[: self._size]

    def rmsec(self) -> float:
        alpha = self._solution[1 : self._size]
        return float(np.sqrt(alpha @ alpha / len(alpha)) / self.gamma)

    def rmsecv(self) -> float:
        residuals = self._solution[1 : self._size] / self._diagonal[1 : self._size]
        return float(np.sqrt(residuals @ residuals / len(residuals)))

    def rmsecv_with_each(self, offered: Indices) -> Floats:
        """RMSECV if each of these candidates alone were added with its own estimate, whose residual is zero."""
        terms = self._v[1 : self._size].take(offered, axis=1)
        terms *= terms
        terms /= self._s[offered]
        terms += self._diagonal[1 : self._size, None]
        terms *= terms
        return np.asarray(np.sqrt(self._solution[1 : self._size] ** 2 @ np.reciprocal(terms, out=terms) / self._size))

    def accept(self, candidate: int, label: float) -> None:
        size, row = self._size, int(self._candidates[candidate])
        v, s = self._v[:size, candidate].copy(), self._s[candidate]
        surprise = (label - self._solution[:size] @ self._design[:size, row]) / s
        coupling = (self._K[row] - v @ self._design[:size])[self._candidates] / s

        self._solution[:size] -= v * surprise
        self._diagonal[:size] += v**2 / s
        self._v[:size] -= v[:, None] * coupling
        self._s -= s * coupling**2
        self._solution[size], self._diagonal[size], self._v[size] = surprise, 1 / s, coupling
        self._design[size] = self._K[row]
        self.rows.append(row)
        self.targets.append(label)
