from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist

from loamlight.arrays import Floats
from loamlight.regressors.base import NO_CONTEXT, Context, Regressor
from loamlight.spectra import Recipe, Spectra
from loamlight.spectra.cleaning import filtered

WIDTH = 8
NOISES = np.logspace(-5, 0, 11)


@dataclass
class Auto(Regressor):
    """A Gaussian process on the slopes of absorbance."""

    most_labels: ClassVar[int | None] = 5000
    uses_unlabeled: ClassVar[bool] = True

    def fit(self, X: Floats, y: Floats, context: Context = NO_CONTEXT) -> Self:
        pool = _slopes(X if context.unlabeled is None else np.vstack([X, context.unlabeled]))
        self.scale_ = (pool.std(axis=0) + 1e-12) * np.sqrt(2 * WIDTH * X.shape[1])
        self.samples_, self.mean_ = pool[: len(X)] / self.scale_, float(y.mean())
        values, vectors = np.linalg.eigh(self._kernel(X))
        alphas = vectors @ ((vectors.T @ (y - self.mean_))[:, None] / (values[:, None] + NOISES))
        residuals = alphas / (vectors**2 @ (1 / (values[:, None] + NOISES)))
        self.alpha_ = alphas[:, (residuals**2).sum(axis=0).argmin()].copy()
        return self

    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.mean_ + self._kernel(X) @ self.alpha_)

    def chosen(self) -> dict[str, Any]:
        return {"views": ["absorbance slope"]}

    def importance(self) -> dict[str, Floats]:
        return {"sensitivity": np.abs(self.alpha_ @ self.samples_)}

    def default_recipe(self, spectra: Spectra) -> Recipe:
        return filtered(spectra, width_nm=15)

    def _kernel(self, X: Floats) -> Floats:
        distance = np.sqrt(3) * cdist(_slopes(X) / self.scale_, self.samples_)
        return np.asarray((1 + distance) * np.exp(-distance))


def _slopes(X: Floats) -> Floats:
    return np.asarray(gaussian_filter1d(np.log(np.maximum(X, 1e-3)), 1.5, order=1))
