"""An archive's model, corrected by the project's labels, in a form that predicts alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from loamlight.arrays import Floats
from loamlight.regressors.auto.views import Viewing, viewer
from loamlight.regressors.borrowing.bands import Averaging
from loamlight.regressors.borrowing.member import LENGTH, Halves, kernel
from loamlight.regressors.borrowing.scale import PowerScale
from loamlight.schemas.borrowing import ReadAs

HYPOTHESES: tuple[ReadAs, ...] = ("as_it_is", "in_another_unit", "as_a_trend")


@dataclass(frozen=True, eq=False)
class KernelTerm:
    """One kernel's part under every hypothesis."""

    view: int
    projection: Floats
    offset: Floats
    centres: Halves | Floats
    alphas: Floats  # (centres, HYPOTHESES)
    length: float = LENGTH

    def __call__(self, views: Floats) -> Floats:
        points = views[self.view] @ self.projection - self.offset
        return kernel(points, self.centres, self.length) @ self.alphas


@dataclass(frozen=True, eq=False)
class LocalisedModel:
    bands: Floats  # those shared with the archive
    averaging: Averaging  # from the project's bands to those
    viewing: Viewing
    is_reflectance: bool
    shared_terms: Sequence[KernelTerm]  # on views of the shared bands
    project_terms: Sequence[KernelTerm]  # on the project's own views
    biases: Floats  # (HYPOTHESES,)
    scales: Floats  # (HYPOTHESES, fields of PowerScale)
    bounds: Floats  # (2, HYPOTHESES)
    weights: Floats  # (HYPOTHESES,)
    factor: float  # from the project's unit to the archive's, under the second hypothesis

    @property
    def reading(self) -> ReadAs:
        """The hypothesis that weighs most."""
        return HYPOTHESES[self.weights.argmax()]

    def predict(self, X: Floats, project_views: Floats) -> Floats:
        views = viewer(self.bands, self.viewing)(self.averaging(X), self.is_reflectance)
        parts = [term(views) for term in self.shared_terms] + [term(project_views) for term in self.project_terms]
        return self.blended(self.biases + np.sum(parts, axis=0))

    def blended(self, targets: Floats) -> Floats:
        """(rows, HYPOTHESES), each on its own scale -> (rows,) in the project's unit."""
        values = np.column_stack(
            [PowerScale(*scale).back(target) for scale, target in zip(self.scales, targets.T, strict=True)]
        )
        return np.asarray(values.clip(*self.bounds) @ self.weights)
