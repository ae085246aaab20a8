"""A loan: one archive's lesson, corrected by the project's labels, in a form that predicts alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from loamlight.arrays import Floats
from loamlight.regressors.auto.views import Viewing, viewer
from loamlight.regressors.borrowing.bands import Averaging
from loamlight.regressors.borrowing.member import LENGTH, Halves, kernel
from loamlight.regressors.borrowing.scale import Scale
from loamlight.schemas.borrowing import ReadAs

READINGS: tuple[ReadAs, ...] = ("as_it_is", "in_another_unit", "as_a_trend")


@dataclass(frozen=True, eq=False)
class Term:
    """One kernel's part in every reading."""

    view: int
    projection: Floats
    offset: Floats
    centres: Halves | Floats
    alphas: Floats  # (centres, READINGS)
    length: float = LENGTH

    def __call__(self, views: Floats) -> Floats:
        points = views[self.view] @ self.projection - self.offset
        return kernel(points, self.centres, self.length) @ self.alphas


@dataclass(frozen=True, eq=False)
class Loan:
    bands: Floats  # those shared with the archive
    averaging: Averaging  # from the project's bands to those
    viewing: Viewing
    is_reflectance: bool
    shared_terms: Sequence[Term]  # on views of the shared bands
    own_terms: Sequence[Term]  # on the project's own views
    biases: Floats  # (READINGS,)
    scales: Floats  # (READINGS, fields of Scale)
    bounds: Floats  # (2, READINGS)
    weights: Floats  # (READINGS,)
    factor: float  # from the project's unit to the archive's, in the second reading

    @property
    def reading(self) -> ReadAs:
        """The one that weighs most."""
        return READINGS[self.weights.argmax()]

    def predict(self, X: Floats, own_views: Floats) -> Floats:
        views = viewer(self.bands, self.viewing)(self.averaging(X), self.is_reflectance)
        parts = [term(views) for term in self.shared_terms] + [term(own_views) for term in self.own_terms]
        return self.blended(self.biases + np.sum(parts, axis=0))

    def blended(self, targets: Floats) -> Floats:
        """(rows, READINGS), each on its own scale -> (rows,) in the project's unit."""
        values = np.column_stack([Scale(*scale).back(own) for scale, own in zip(self.scales, targets.T, strict=True)])
        return np.asarray(values.clip(*self.bounds) @ self.weights)
