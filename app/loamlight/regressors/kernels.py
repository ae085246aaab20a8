"""Kernels, and what the regressors built on them share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from loamlight.arrays import Floats, in_blocks
from loamlight.regressors.base import MEMORY_FOR_FITS, Regressor

KernelName = Literal["rbf", "rbf4", "linear", "polynomial"]
Positive = Annotated[float, Field(ge=1e-12, le=1e15)]

BLOCK_ROWS = 1024


@dataclass(frozen=True, eq=False)
class Pairs:
    """Inner products and squared distances between two sets of rows, shared by every kernel tried on them."""

    products: Floats
    left_norms: Floats
    right_norms: Floats

    @classmethod
    def within(cls, rows: Floats) -> "Pairs":
        norms = np.vecdot(rows, rows)
        return cls(rows @ rows.T, norms, norms)

    @cached_property
    def squared_distances(self) -> Floats:
        return np.maximum(self.left_norms[:, None] + self.right_norms - 2 * self.products, 0)

    def typical_distance(self) -> float:
        """The median squared distance between different rows of one set: the unit in which widths are searched."""
        return float(np.median(self.squared_distances[np.triu_indices(len(self.products), 1)])) or 1.0


@dataclass(frozen=True)
class Kernel:
    name: KernelName
    sigma2: float = 1.0
    degree: int = 2

    def __call__(self, pairs: Pairs) -> Floats:
        if self.name == "linear":
            return pairs.products.copy()
        if self.name == "polynomial":
            return (pairs.products / self.sigma2 + 1) ** self.degree
        exponent = pairs.squared_distances / (-2 * self.sigma2)
        gaussian: Floats = np.exp(exponent)
        return gaussian if self.name == "rbf" else (1.5 + exponent) * gaussian


def autoscaling(X: Floats) -> tuple[Floats, Floats]:
    """Each band's mean and standard deviation. A constant band gets a deviation of 1, and so no influence."""
    centre, deviation = X.mean(axis=0), X.std(axis=0, ddof=1)
    return centre, np.where(deviation > 1e-12 * np.abs(centre), deviation, 1.0)


class KernelMachine(Regressor):
    """Predicts bias + sum(alpha * kernel(x, support)) on autoscaled bands. Several kernels can share one support."""

    stores = ("centre_", "scale_", "kernels_", "support_", "norms_", "alphas_", "bias_", "chosen_")
    most_labels = 8_000  # a fit holds four matrices of labels x labels

    centre_: Floats
    scale_: Floats

    def fits_at_once(self, samples: int, bands: int) -> int:
        return MEMORY_FOR_FITS // (32 * samples * max(samples, bands))

    def _keep(self, kernels: Sequence[Kernel], support: Floats, alphas: Floats, bias: float) -> None:
        """`alphas` has a row for each kernel."""
        self.kernels_ = [(kernel.name, float(kernel.sigma2), kernel.degree) for kernel in kernels]
        self.support_, self.alphas_, self.bias_ = support, alphas, float(bias)
        self.norms_: Floats = np.vecdot(support, support)

    def predict(self, X: Floats) -> Floats:
        return in_blocks(self._predict_block, self._checked_for_predict(X), BLOCK_ROWS)

    def _predict_block(self, X: Floats) -> Floats:
        rows, estimates = (X - self.centre_) / self.scale_, np.full(len(X), self.bias_)
        pairs = Pairs(rows @ self.support_.T, np.vecdot(rows, rows), self.norms_)
        for kernel, alpha in zip(self.kernels_, self.alphas_, strict=True):
            estimates += Kernel(*kernel)(pairs) @ alpha
        return estimates
