"""Partial least squares regression of one property, centred and not scaled.

Each component's score is X X' r for the current residual r, made orthogonal to the earlier scores. That gives the
same model as NIPALS without deflating X, so all folds can share X X'.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from loamlight.arrays import Floats, Indices, Mask
from loamlight.errors import InputError
from loamlight.regressors.base import NO_CONTEXT, Context, Regressor
from loamlight.regressors.folds import tuning_folds

MOST_COMPONENTS = 20
MOST_LEAVE_ONE_OUT = 400  # samples; ten folds tune more
EXHAUSTED = 1e-13  # a score this small beside its scale is rounding error
CACHED_VALUES = 2**17  # scores of the folds that advance together; they should stay in the processor's cache


def cross_validated_estimates(X: Floats, y: Floats, fold_of: Indices, components: int) -> Floats:
    """Each sample's estimate from the other folds, for 1 to `components` components. Shape (samples, components)."""
    (samples, bands), folds = X.shape, int(fold_of.max()) + 1
    X = X - X.mean(axis=0)
    gram = X @ X.T if samples * (bands + 2 * folds * components) < 4 * bands * folds * components else None

    def times_gram(rows: Floats) -> Floats:
        return np.asarray(rows @ X @ X.T if gram is None else rows @ gram)

    estimates = np.empty((samples, components))
    together = max(16, CACHED_VALUES // (samples * components))
    for first in range(0, folds, together):
        held_out = fold_of == np.arange(first, min(first + together, folds))[:, None]
        estimates[held_out.nonzero()[1]] = _advance(times_gram, float(np.vdot(X, X)), y, held_out, components)
    return estimates


def _advance(
    times_gram: Callable[[Floats], Floats], scale: float, y: Floats, held_out: Mask, components: int
) -> Floats:
    """Fit several folds at once, one to a row. Held-out samples receive scores but have no weight."""
    fold, sample = held_out.nonzero()
    trains = (~held_out).astype(float)
    # The intercept is a component too: a constant score, which centres all later ones.
    scores = np.empty((len(trains), components + 1, len(y)))
    scores[:, 0] = 1 / np.sqrt(trains.sum(axis=1, keepdims=True))
    residuals, steps = trains * y, np.empty((len(sample), components + 1))
    for count in range(components + 1):
        score = scores[:, count]
        if count:
            raw, earlier = times_gram(residuals), scores[:, :count]
            overlap = earlier @ (raw * trains)[:, :, None]
            np.subtract(raw, (overlap.mT @ earlier)[:, 0], out=score)
            length = np.sqrt(np.vecdot(score * trains, score))
            floor = EXHAUSTED * scale * np.sqrt(np.vecdot(residuals, residuals))
            score *= np.divide(1, length, out=np.zeros_like(length), where=length > floor)[:, None]
        loading = np.vecdot(score, residuals)
        steps[:, count] = loading[fold] * score[fold, sample]
        residuals -= loading[:, None] * score
        residuals[fold, sample] = 0
    return steps.cumsum(axis=1)[:, 1:]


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
    components: Annotated[int, Field(ge=1, le=100)] | None = None
    most_components: Annotated[int, Field(ge=1, le=100)] = MOST_COMPONENTS

    def check(self, samples: int, bands: int) -> None:
        if self.components and self.components > (most := min(samples - 1, bands)):
            raise InputError(
                f"PLSR on {samples} samples and {bands} bands has at most {most} components, not {self.components};"
                " ask for fewer, or leave them to be tuned."
            )

    def fit(self, X: Floats, y: Floats, context: Context = NO_CONTEXT) -> Self:
        if self.components is None:
            fold_of = tuning_folds(len(y), None if len(y) <= MOST_LEAVE_ONE_OUT else 10, context.groups)
            self.components_ = best_components(X, y, fold_of, self.most_components)[0]
        else:
            self.components_ = self.components
        centre = X.mean(axis=0)
        weights, rotations, loadings = _components(X - centre, y - y.mean(), self.components_)
        self.coefficients_: Floats = loadings @ rotations
        self.intercept_ = float(y.mean() - centre @ self.coefficients_)
        explained = loadings**2
        self.vip_: Floats = np.sqrt(X.shape[1] * explained @ weights**2 / (explained.sum() or 1))
        return self

    def predict(self, X: Floats) -> Floats:
        return X @ self.coefficients_ + self.intercept_

    def chosen(self) -> dict[str, Any]:
        return {"components": self.components_}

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
