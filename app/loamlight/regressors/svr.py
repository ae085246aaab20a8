"""Epsilon support vector regression with an RBF kernel, solved by libsvm."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, Self

import numpy as np
from pydantic import Field
from sklearn import svm

from loamlight.arrays import Floats, Indices
from loamlight.regressors.base import NO_CONTEXT, Context
from loamlight.regressors.folds import sampled_rows, splits, tuning_folds
from loamlight.regressors.kernels import Kernel, KernelMachine, Pairs, Positive, autoscaling

WIDTHS = (0.3, 1, 3, 10, 30)  # times the median squared distance
COSTS = (1, 10, 100, 1000)  # these two times the target's standard deviation
EPSILONS = (0.05, 0.2)
MOST_TUNING_LABELS = 300


@dataclass
class SVR(KernelMachine):
    """Epsilon support vector regression on autoscaled bands. Parameters left out are tuned in five folds.

    Args:
        cost: libsvm's C, in the unit of the reference values.
        epsilon: The error that costs nothing, in the same unit.
        sigma2: The RBF kernel's width, as a squared distance between autoscaled spectra.
    """

    cost: Annotated[float, Field(gt=0, le=1e7)] | None = None
    epsilon: Annotated[float, Field(ge=0, le=1e12)] | None = None
    sigma2: Positive | None = None

    def fit(self, X: Floats, y: Floats, context: Context = NO_CONTEXT) -> Self:
        X, y = self._checked_for_fit(X, y)
        self.centre_, self.scale_ = autoscaling(X)
        scaled = (X - self.centre_) / self.scale_
        rows = sampled_rows(len(y), MOST_TUNING_LABELS)
        fold_of = tuning_folds(len(rows), 5, None if context.groups is None else context.groups[rows])
        kernel, cost, epsilon = self._tune(Pairs.within(scaled[rows]), y[rows], fold_of)
        machine = _solved(kernel(Pairs.within(scaled)), y, cost, epsilon)
        self._keep([kernel], scaled[machine.support_], machine.dual_coef_, machine.intercept_[0])
        self.chosen_ = {"cost": cost, "epsilon": epsilon, "sigma2": kernel.sigma2}
        return self

    def _tune(self, pairs: Pairs, y: Floats, fold_of: Indices) -> tuple[Kernel, float, float]:
        deviation = float(y.std()) or 1.0
        widths = [self.sigma2] if self.sigma2 else [width * pairs.typical_distance() for width in WIDTHS]
        costs = [self.cost] if self.cost else [cost * deviation for cost in COSTS]
        epsilons = [epsilon * deviation for epsilon in EPSILONS] if self.epsilon is None else [self.epsilon]

        def error(trial: tuple[Kernel, float, float]) -> float:
            K, total = trial[0](pairs), 0.0
            for train, test in splits(fold_of):
                machine = _solved(K[np.ix_(train, train)], y[train], *trial[1:])
                estimates = K[np.ix_(test, train)][:, machine.support_] @ machine.dual_coef_[0] + machine.intercept_
                total += ((estimates - y[test]) ** 2).sum()
            return total

        return min(product([Kernel("rbf", width) for width in widths], costs, epsilons), key=error)


def _solved(K: Floats, y: Floats, cost: float, epsilon: float) -> svm.SVR:
    # libsvm's tolerance is in the target's unit.
    return svm.SVR(kernel="precomputed", C=cost, epsilon=epsilon, tol=1e-3 * (y.std() or 1)).fit(K, y)
