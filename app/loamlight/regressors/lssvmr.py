"""Least-squares support vector regression: solve [[0, 1'], [1, K + I/gamma]] [bias; alpha] = [0; y]."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from loamlight.arrays import Floats, Indices
from loamlight.errors import InputError
from loamlight.regressors.base import NO_CONTEXT, Context
from loamlight.regressors.folds import rows_of_groups, sampled_rows, tuning_groups, weighted_blocks
from loamlight.regressors.kernels import Kernel, KernelMachine, KernelName, Pairs, Positive, autoscaling

GAMMAS = np.logspace(-1, 7, 25)
WIDTHS = np.logspace(-1, 3, 9)  # times the median squared distance
MOST_TUNING_LABELS = 800  # tuning is cubic, and the best settings change little past this


def bordered(K: Floats, gamma: float) -> Floats:
    """The system's matrix. RBF4 can make it indefinite, so Cholesky must not be used on it."""
    system = np.ones((len(K) + 1, len(K) + 1))
    system[0, 0], system[1:, 1:] = 0, K
    diagonal = np.arange(1, len(system))
    system[diagonal, diagonal] += 1 / gamma
    return system


def solve(system: Floats, right: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.solve(system, right), float)
    except np.linalg.LinAlgError:
        raise InputError("The LS-SVM equations have no single solution; use a smaller gamma.") from None


def fit_dual(kernel: Kernel, gamma: float, scaled: Floats, y: Floats) -> tuple[float, Floats]:
    """Solve the system for its bias and alphas."""
    solution = solve(bordered(kernel(Pairs.within(scaled)), gamma), np.append(0, y))
    return solution[0], solution[1:]


def held_out_rmse(K: Floats, y: Floats, gammas: Floats, groups: Indices | None = None) -> Floats:
    """RMSECV for every gamma from one eigendecomposition, leaving out one sample or one group at a time.

    With C the system's inverse, the residuals of the rows g are inv(C_gg) alpha_g.
    """
    eigenvalues, vectors = np.linalg.eigh(K)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        inverses = 1 / (eigenvalues[:, None] + 1 / gammas)
        for_ones = vectors @ (inverses * vectors.sum(axis=0)[:, None])
        for_y = vectors @ (inverses * (y @ vectors)[:, None])
        total = for_ones.sum(axis=0)
        alpha = for_y - for_ones * for_y.sum(axis=0) / total
        if groups is None:
            residuals = alpha / (vectors**2 @ inverses - for_ones**2 / total)
        else:
            residuals = np.empty_like(alpha)
            for rows in rows_of_groups(groups):
                ones = np.moveaxis(for_ones[rows], -1, 0)[..., None]  # (gammas, groups, rows, 1)
                blocks = weighted_blocks(vectors[rows], inverses.T) - ones * ones.mT / total[:, None, None, None]
                solved = solve(blocks, np.moveaxis(alpha[rows], -1, 0)[..., None])
                residuals[rows] = np.moveaxis(solved[..., 0], 0, -1)
        return np.asarray(np.nan_to_num(np.sqrt(np.mean(residuals**2, axis=0)), nan=np.inf))


def tune(
    scaled: Floats,
    y: Floats,
    names: Sequence[KernelName],
    gamma: float | None,
    sigma2: float | None,
    degree: int = 2,
    groups: Indices | None = None,
) -> tuple[Kernel, float]:
    """Choose the kernel and gamma of lowest held-out error. What is given stays as it is."""
    if len(names) == 1 and gamma and (sigma2 or names[0] == "linear"):
        return Kernel(names[0], sigma2 or 1.0, degree), gamma
    rows = sampled_rows(len(y), MOST_TUNING_LABELS)
    pairs, groups = Pairs.within(scaled[rows]), tuning_groups(groups, rows)
    unit, trials = pairs.typical_distance(), []
    for name in names:
        linear = name == "linear"
        gammas = np.array([gamma]) if gamma else GAMMAS / (unit if linear else 1)
        for width in [1.0] if linear else [sigma2] if sigma2 else WIDTHS * unit:
            kernel = Kernel(name, float(width), degree)
            errors = held_out_rmse(kernel(pairs), y[rows], gammas, groups)
            trials.append((errors.min(), kernel, float(gammas[errors.argmin()])))
    return min(trials, key=lambda trial: trial[0])[1:]


@dataclass
class LSSVMR(KernelMachine):
    """Least-squares support vector regression on autoscaled bands. Parameters left out are tuned by RMSECV.

    Args:
        kernel: Left out, the better of `rbf` and `rbf4`.
        gamma: The inverse of the ridge penalty; a larger one fits the samples more closely.
        sigma2: The kernel's width, as a squared distance between autoscaled spectra.
        degree: Of the polynomial kernel.
    """

    kernel: KernelName | None = None
    gamma: Positive | None = None
    sigma2: Positive | None = None
    degree: Annotated[int, Field(ge=1, le=5)] = 2

    def fit(self, X: Floats, y: Floats, context: Context = NO_CONTEXT) -> Self:
        X, y = self._checked_for_fit(X, y)
        self.centre_, self.scale_ = autoscaling(X)
        scaled = (X - self.centre_) / self.scale_
        names: list[KernelName] = [self.kernel] if self.kernel else ["rbf", "rbf4"]
        kernel, gamma = tune(scaled, y, names, self.gamma, self.sigma2, self.degree, context.groups)
        bias, alphas = fit_dual(kernel, gamma, scaled, y)
        self._keep([kernel], scaled, alphas[None], bias)
        self.chosen_ = {"kernel": kernel.name, "gamma": gamma}
        if kernel.name != "linear":
            self.chosen_["sigma2"] = kernel.sigma2
        if kernel.name == "polynomial":
            self.chosen_["degree"] = kernel.degree
        return self
