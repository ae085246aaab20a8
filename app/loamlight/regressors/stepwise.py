"""Forward-backward stepwise linear regression on bands, with F-tests to enter and leave."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field
from scipy.special import fdtrc

from loamlight.arrays import Floats
from loamlight.errors import InputError
from loamlight.regressors.base import NO_CONTEXT, Context, Regressor
from loamlight.regressors.folds import splits, tuning_folds
from loamlight.regressors.kernels import autoscaling

MOST_BANDS = 15
COLLINEAR = 1e-8  # share of a band's variance that the chosen ones must leave unexplained
Probability = Annotated[float, Field(gt=0, lt=1)]


@dataclass
class Stepwise(Regressor):
    """Stepwise linear regression on single bands.

    Args:
        p_enter: A band enters if its F-test's p-value is below this.
        p_leave: A band leaves if its p-value is above this.
        most_bands: The most that may be chosen. Left out, it is tuned in five folds.
    """

    p_enter: Probability = 0.05
    p_leave: Probability = 0.10
    # Among thousands of bands one nearly always passes the F-test by chance, so the count needs a limit too.
    most_bands: Annotated[int, Field(ge=1, le=100)] | None = None

    stores = ("coefficients_", "intercept_", "chosen_")

    def check(self, samples: int, bands: int) -> None:
        if self.p_enter > self.p_leave:
            raise InputError("`p_enter` must not exceed `p_leave`, or a band could enter and leave for ever.")

    def fit(self, X: Floats, y: Floats, context: Context = NO_CONTEXT) -> Self:
        X, y = self._checked_for_fit(X, y)
        most = self.most_bands or self._tune(X, y, context)
        self.bands_ = self._selections(X, y, most)[-1]
        self.wavelengths_ = None if context.wavelengths is None else context.wavelengths[self.bands_].tolist()
        self.coefficients_, self.intercept_ = _least_squares(X, y, self.bands_)
        self.chosen_ = {"p_enter": self.p_enter, "p_leave": self.p_leave, "most_bands": most}
        return self

    def _tune(self, X: Floats, y: Floats, context: Context) -> int:
        errors = np.zeros(MOST_BANDS)
        for train, test in splits(tuning_folds(len(y), 5, context.groups)):
            for index, bands in enumerate(self._selections(X[train], y[train], MOST_BANDS)):
                coefficients, intercept = _least_squares(X[train], y[train], bands)
                errors[index] += ((X[test] @ coefficients + intercept - y[test]) ** 2).sum()
        return int(errors.argmin()) + 1

    def _selections(self, X: Floats, y: Floats, most: int) -> list[list[int]]:
        """The bands chosen under each limit from 1 to `most`."""
        centre, scale = autoscaling(X)
        X, y = (X - centre) / scale, y - y.mean()
        chosen: list[int] = []
        selections: list[list[int]] = []
        for _ in range(10 * most):
            if len(selections) == most or (band := self._entering(X, y, chosen)) is None:
                break
            chosen.append(band)
            while (position := self._leaving(X[:, chosen], y)) is not None:
                del chosen[position]
            if len(chosen) > len(selections):
                selections.append(sorted(chosen))
        return selections + [sorted(chosen)] * (most - len(selections))

    def _entering(self, X: Floats, y: Floats, chosen: list[int]) -> int | None:
        basis = np.linalg.qr(X[:, chosen]).Q
        residuals, overlap = y - basis @ (y @ basis), basis.T @ X
        unexplained = np.einsum("ij,ij->j", X, X) - np.einsum("ij,ij->j", overlap, overlap)
        usable = unexplained > COLLINEAR * len(y)
        falls = np.divide((residuals @ X) ** 2, unexplained, out=np.zeros_like(unexplained), where=usable)
        best, freedom, error = int(falls.argmax()), len(y) - len(chosen) - 2, residuals @ residuals
        if freedom < 1 or error <= 1e-20 * (y @ y):
            return None
        statistic = falls[best] * freedom / max(error - falls[best], 1e-16 * error)
        return best if fdtrc(1, freedom, statistic) < self.p_enter else None

    def _leaving(self, X: Floats, y: Floats) -> int | None:
        if not X.shape[1]:
            return None
        inverse = np.linalg.pinv(X)
        coefficients, freedom = inverse @ y, len(y) - X.shape[1] - 1
        rises = coefficients**2 / np.vecdot(inverse, inverse)
        error = max(((y - X @ coefficients) ** 2).sum(), 1e-20 * (y @ y))
        return int(rises.argmin()) if fdtrc(1, freedom, rises.min() * freedom / error) > self.p_leave else None

    def predict(self, X: Floats) -> Floats:
        X = self._checked_for_predict(X)
        return X @ self.coefficients_ + self.intercept_

    def importance(self) -> dict[str, Floats]:
        return {"coefficient": self.coefficients_}

    def details(self) -> dict[str, Any]:
        return {"wavelengths": self.wavelengths_}


def _least_squares(X: Floats, y: Floats, bands: list[int]) -> tuple[Floats, float]:
    """A coefficient for every band, zero outside `bands`, and the intercept."""
    coefficients, centre = np.zeros(X.shape[1]), X.mean(axis=0)
    coefficients[bands] = np.linalg.lstsq(X[:, bands] - centre[bands], y - y.mean())[0]
    return coefficients, float(y.mean() - centre @ coefficients)
