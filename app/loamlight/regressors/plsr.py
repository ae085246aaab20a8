"""Partial least squares regression of one property, centred and not scaled."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from loamlight.arrays import Floats, Indices
from loamlight.errors import InputError
from loamlight.regressors.base import NO_CONTEXT, Context, Regressor
from loamlight.regressors.folds import tuning_folds
from loamlight.regressors.plsr_folds import EXHAUSTED, cross_validated_estimates

MOST_COMPONENTS = 20
MOST_LEAVE_ONE_OUT = 400  # samples; ten folds tune more


def best_components(
    X: Floats, y: Floats, fold_of: Indices, most: int = MOST_COMPONENTS, given: int | None = None
) -> tuple[int, Floats]:
    """The component count of lowest RMSECV, unless one is given, and its cross-validated estimates."""
    fewest_training = len(y) - int(np.bincount(fold_of).max())
    estimates = cross_validated_estimates(X, y, fold_of, given or max(1, min(most, X.shape[1], fewest_training - 1)))
    count = given or int(((estimates - y[:, None]) ** 2).sum(axis=0).argmin()) + 1
    return count, estimates[:, count - 1]


@dataclass
class PLSR(Regressor):
    """Partial least squares regression.

    Args:
        components: The number of latent variables. Left out, it is the one of lowest RMSECV.
        most_components: The most that are tried.
    """

    components: Annotated[int, Field(ge=1, le=100)] | None = None
    most_components: Annotated[int, Field(ge=1, le=100)] = MOST_COMPONENTS

    stores = ("coefficients_", "intercept_", "chosen_")

    def check(self, samples: int, bands: int) -> None:
        if self.components and self.components > (most := min(samples - 1, bands)):
            raise InputError(
                f"PLSR on {samples} samples and {bands} bands has at most {most} components, not {self.components};"
                " ask for fewer, or leave them to be tuned."
            )

    def fit(self, X: Floats, y: Floats, context: Context = NO_CONTEXT) -> Self:
        X, y = self._checked_for_fit(X, y)
        if (count := self.components) is None:
            fold_of = tuning_folds(len(y), None if len(y) <= MOST_LEAVE_ONE_OUT else 10, context.groups)
            count = best_components(X, y, fold_of, self.most_components)[0]
        self.chosen_ = {"components": count}
        centre = X.mean(axis=0)
        weights, rotations, loadings = _components(X - centre, y - y.mean(), count)
        self.coefficients_: Floats = loadings @ rotations
        self.intercept_ = float(y.mean() - centre @ self.coefficients_)
        explained = loadings**2
        self.vip_: Floats = np.sqrt(X.shape[1] * explained @ weights**2 / (explained.sum() or 1))
        return self

    def predict(self, X: Floats) -> Floats:
        X = self._checked_for_predict(X)
        return X @ self.coefficients_ + self.intercept_

    def importance(self) -> dict[str, Floats]:
        return {"coefficient": self.coefficients_, "vip": self.vip_}


def _components(X: Floats, y: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """Unit weights, the rotations that turn X into unit scores (both (count, bands)), and y's loadings."""
    weights, rotations = np.zeros((2, count, X.shape[1]))
    scores, loadings, residuals = np.zeros((count, len(y))), np.zeros(count), y.copy()
    scale = np.vdot(X, X)
    for component in range(count):
        weight = residuals @ X
        raw = X @ weight
        overlap = scores @ raw
        score = raw - overlap @ scores
        length = np.linalg.norm(score)
        if length <= EXHAUSTED * scale * np.linalg.norm(residuals):
            break
        weights[component] = weight / np.linalg.norm(weight)
        rotations[component] = (weight - overlap @ rotations) / length
        scores[component] = score / length
        loadings[component] = scores[component] @ residuals
        residuals -= loadings[component] * scores[component]
    return weights, rotations, loadings
