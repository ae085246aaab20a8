"""`auto`, blended with the localised models of archives. The project's labels decide how much of each is taken."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax

from loamlight.arrays import Floats
from loamlight.errors import InputError
from loamlight.regressors.auto import Auto
from loamlight.regressors.auto.blend import HIGHEST_POWER, LABELS_PER_POWER
from loamlight.regressors.auto.embedding import embeddings
from loamlight.regressors.auto.sensitivity import sensitivity
from loamlight.regressors.auto.views import Viewing, looks_like_reflectance, viewer
from loamlight.regressors.base import NO_CONTEXT, Context, Regressor
from loamlight.regressors.borrowing.bands import Averaging
from loamlight.regressors.borrowing.localised import KernelTerm, LocalisedModel
from loamlight.regressors.borrowing.localising import Localisation, Project, localise
from loamlight.regressors.folds import sampled_rows, tuning_groups
from loamlight.spectra import Recipe, Spectra
from loamlight.spectra.cleaning import cleaning

FEWEST_FOR_AUTO = 5
MOST_LABELS, MOST_UNLABELED = 400, 300  # that localising sees; `auto` sees all
MOST_TRUST = 0.95
LEAST_SHARE = 0.02  # a lighter archive would only add to the file
BLOCK_ROWS = 64
PROBES = 4


@dataclass
class Borrowing(Regressor):
    """Takes cleaned reflectance, the context's `priors`, and any number of labels, even none."""

    stores = ("wavelengths_", "viewing_", "is_reflectance_", "auto_", "localised_", "shares_")
    parts: ClassVar = {"averaging": Averaging, "localised_model": LocalisedModel, "kernel_term": KernelTerm}
    uses_unlabeled: ClassVar[bool] = True

    def fit(self, X: Floats, y: Floats, context: Context = NO_CONTEXT) -> Self:
        X, y = self._checked_for_fit(X, y, fewest=0)
        if context.wavelengths is None:
            raise InputError("Borrowing needs the wavelengths of the spectra; give them in the context.")
        self.wavelengths_, self.viewing_ = context.wavelengths, Viewing.of(context.wavelengths)
        self.auto_ = Auto().fit(X, y, context) if len(y) >= FEWEST_FOR_AUTO and np.ptp(y) else None
        useful = [number for number, prior in enumerate(context.priors) if prior.is_useful]
        if not useful and not self.auto_:
            if not len(y):
                raise InputError(
                    "Nothing could be borrowed, since no archive predicts its own soils, and there is no reference"
                    " value to learn from; add some, or borrow from another data set."
                )
            self.auto_ = Auto().fit(X, y, context)

        rows = sampled_rows(len(y), MOST_LABELS)
        unlabeled = X[:0] if context.unlabeled is None else context.unlabeled
        pool = np.vstack([X[rows], unlabeled[sampled_rows(len(unlabeled), MOST_UNLABELED)]])
        self.is_reflectance_ = looks_like_reflectance(pool)
        views = viewer(self.wavelengths_, self.viewing_)(pool, self.is_reflectance_)
        groups, whole = tuning_groups(context.groups, rows), list(embeddings(views, whole_only=True))
        project = Project(self.wavelengths_, pool, views, whole, y[rows], rows if groups is None else groups)
        candidates = [localise(context.priors[number], project) for number in useful]

        if self.auto_:
            shares = _shares(self.auto_.held_out_[rows], candidates, y[rows])
        else:
            errors = np.array([1 - context.priors[number].skill for number in useful]) + 1e-6
            shares = np.append(0, softmax([candidate.evidence for candidate in candidates] - 2 * np.log(errors)))
        kept = np.flatnonzero(shares[1:] >= LEAST_SHARE * shares.max())
        self.used_priors_, self.localised_ = [useful[at] for at in kept], [candidates[at].model for at in kept]
        shares = np.append(shares[0], shares[kept + 1])
        self.shares_ = shares / shares.sum()  # `auto`'s, then each archive's
        self.probes_, self.spread_ = pool[sampled_rows(len(pool), PROBES)], pool.std(axis=0)
        return self

    def predict(self, X: Floats) -> Floats:
        X = self._checked_for_predict(X)
        result = self.shares_[0] * self.auto_.predict(X) if self.auto_ else np.zeros(len(X))
        for start in range(0, len(X) if self.localised_ else 0, BLOCK_ROWS):
            block = X[start : start + BLOCK_ROWS]
            views = viewer(self.wavelengths_, self.viewing_)(block, self.is_reflectance_)
            for share, localised in zip(self.shares_[1:], self.localised_, strict=True):
                result[start : start + BLOCK_ROWS] += share * localised.predict(block, views)
        return np.asarray(result)

    def chosen(self) -> dict[str, Any]:
        return self.auto_.chosen() if self.auto_ else {}

    def importance(self) -> dict[str, Floats]:
        coarse = viewer(self.wavelengths_, self.viewing_)
        return {"sensitivity": sensitivity(self.predict, coarse, self.wavelengths_, self.probes_, self.spread_)}

    def supervised(self) -> Regressor | None:
        """So that training measures the error without the archives in the same folds, at no cost."""
        return self.auto_

    def default_recipe(self, spectra: Spectra) -> Recipe:
        return cleaning(spectra)


def _shares(alone: Floats, candidates: Sequence[Localisation], y: Floats) -> Floats:
    """`auto`'s and each archive's: the odds that it holds, times a power of its held-out error as in `auto`'s blend."""
    trust = MOST_TRUST * np.array([candidate.trust for candidate in candidates])
    log_odds = np.append(0, np.log(trust / (1 - trust)))
    errors = np.abs(np.array([alone, *(candidate.held_out for candidate in candidates)]) - y).mean(axis=1) + 1e-300
    power = min(len(y) / LABELS_PER_POWER, HIGHEST_POWER)
    return np.asarray(softmax(log_odds - power * np.log(errors)))
