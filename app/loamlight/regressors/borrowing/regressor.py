"""`auto`, blended with the localised models of archives. The project's labels decide how much of each is taken."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax

from loamlight.arrays import Floats, in_blocks
from loamlight.errors import InputError
from loamlight.regressors.auto import Auto
from loamlight.regressors.auto.base import ViewRegressor
from loamlight.regressors.auto.embedding import embeddings
from loamlight.regressors.auto.views import Viewing, looks_like_reflectance
from loamlight.regressors.base import NO_CONTEXT, Context, Regressor
from loamlight.regressors.borrowing.bands import Averaging
from loamlight.regressors.borrowing.localised import KernelTerm, LocalisedModel
from loamlight.regressors.borrowing.localising import Project, localise
from loamlight.regressors.borrowing.shares import earned_shares, largest_shift
from loamlight.regressors.folds import sampled_rows, tuning_groups

FEWEST_FOR_AUTO = 5
MOST_LABELS, MOST_UNLABELED = 400, 300  # that localising sees; `auto` sees all
LEAST_SHARE = 0.02  # a lighter archive would only add to the file
BLOCK_ROWS = 64
PROBES = 4


@dataclass
class Borrowing(ViewRegressor):
    """Takes cleaned reflectance, the context's `priors`, and any number of labels, even none."""

    stores = ("wavelengths_", "viewing_", "is_reflectance_", "auto_", "localised_", "shares_", "largest_shift_")
    parts: ClassVar[dict[str, type]] = {
        "averaging": Averaging,
        "localised_model": LocalisedModel,
        "kernel_term": KernelTerm,
    }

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
        views = self._viewer()(pool, self.is_reflectance_)
        groups, whole = tuning_groups(context.groups, rows), list(embeddings(views, whole_only=True))
        project = Project(self.wavelengths_, pool, views, whole, y[rows], rows if groups is None else groups)
        candidates = [localise(context.priors[number], project) for number in useful]

        if self.auto_:
            shares = earned_shares(self.auto_.held_out_[rows], candidates, y[rows])
        else:
            errors = np.array([1 - context.priors[number].skill for number in useful]) + 1e-6
            shares = np.append(0, softmax([candidate.evidence for candidate in candidates] - 2 * np.log(errors)))
        kept = np.flatnonzero(shares[1:] >= LEAST_SHARE * shares.max())
        self.used_priors_, self.localised_ = [useful[at] for at in kept], [candidates[at].model for at in kept]
        shares = np.append(shares[0], shares[kept + 1])
        self.shares_ = shares / shares.sum()  # `auto`'s, then each archive's
        self.largest_shift_ = None
        if self.auto_ and len(kept):
            confidence = np.average([candidates[at].confidence for at in kept], weights=shares[1:])
            self.largest_shift_ = largest_shift(self.auto_.held_out_[rows], float(confidence), y[rows])
        self.probes_, self.spread_ = pool[sampled_rows(len(pool), PROBES)], pool.std(axis=0)
        return self

    def predict(self, X: Floats) -> Floats:
        return in_blocks(self._predict_block, self._checked_for_predict(X), BLOCK_ROWS)

    def _predict_block(self, X: Floats) -> Floats:
        alone = self.auto_.predict(X) if self.auto_ else np.zeros(len(X))
        result = self.shares_[0] * alone
        if self.localised_:
            views = self._viewer()(X, self.is_reflectance_)
            for share, localised in zip(self.shares_[1:], self.localised_, strict=True):
                result += share * localised.predict(X, views)
        if self.largest_shift_ is not None:
            result = result.clip(alone - self.largest_shift_, alone + self.largest_shift_)
        return np.asarray(result)

    def chosen(self) -> dict[str, Any]:
        return self.auto_.chosen() if self.auto_ else {}

    def supervised(self) -> Regressor | None:
        """So that training measures the error without the archives in the same folds, at no cost."""
        return self.auto_
