"""What every regressor shares."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from pydantic import ConfigDict
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from loamlight.arrays import Floats, Indices
from loamlight.regressors.memo import Memo
from loamlight.spectra import Recipe, Spectra
from loamlight.spectra.cleaning import filtered

if TYPE_CHECKING:
    from loamlight.regressors.borrowing.archive_model import ArchiveModel


@dataclass(frozen=True)
class Context:
    """What a fit may use besides X and y. Each part is optional."""

    wavelengths: Floats | None = None  # of X's columns
    unlabeled: Floats | None = None  # (rows, bands), preprocessed like X
    unlabeled_ids: Sequence[str] | None = None
    groups: Indices | None = None  # rows with the same number must not validate each other
    validation: tuple[Floats, Floats] | None = None  # to report on, never to learn from
    memo: Memo | None = None
    priors: Sequence["ArchiveModel"] = ()  # what is borrowed from archives


NO_CONTEXT = Context()
MEMORY_FOR_FITS = 4 * 2**30  # bytes, for all that run side by side


class Regressor(RegressorMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A scikit-learn regressor. It is a dataclass whose fields are its parameters; one left as None is tuned.

    What `fit` learns goes in attributes that end in an underscore. `stores` names those that `predict` and `chosen`
    read, and a model file holds them. So `predict` must read no constant of its module that could move an estimate.
    They may be arrays, JSON values, the dataclasses in `parts`, or sequences of these.
    """

    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False)

    stores: ClassVar[tuple[str, ...]]
    parts: ClassVar[dict[str, type]] = {}  # by their names in a model file
    most_labels: ClassVar[int | None] = None
    most_unlabeled: ClassVar[int] = 0  # spectra that it learns from; a larger pool is sampled

    chosen_: dict[str, Any]

    def fits_at_once(self, samples: int, bands: int) -> int:
        """How many fits to this many spectra may run side by side. Each holds a few copies of them."""
        return MEMORY_FOR_FITS // (32 * samples * bands)

    def check(self, samples: int, bands: int) -> None:
        """Refuse parameters that data of this size cannot support."""

    @abstractmethod
    def fit(self, X: Floats, y: Floats, context: Context = NO_CONTEXT) -> Self:
        """Learn from preprocessed spectra X, of shape (samples, bands), and their reference values y, (samples,).

        Raises:
            ValueError: The shapes disagree, a value is not finite, or there are fewer than two samples.
        """

    @abstractmethod
    def predict(self, X: Floats) -> Floats:
        """Estimate each row of X, of shape (samples, bands), in the unit of the reference values."""

    def chosen(self) -> dict[str, Any]:
        """The parameters in force after fitting, whether given or tuned, as JSON values."""
        return dict(self.chosen_)

    def importance(self) -> dict[str, Floats]:
        """Named measures of how much each band matters, each of shape (bands,)."""
        return {}

    def details(self) -> dict[str, Any]:
        """What else a reader of the model should see, as JSON values."""
        return {}

    def supervised(self) -> "Regressor | None":
        """For a semi-supervised fit, the same model before it saw the unlabeled pool."""
        return None

    def default_recipe(self, spectra: Spectra) -> Recipe:
        return filtered(spectra, width_nm=9)

    def _checked_for_fit(self, X: Floats, y: Floats, fewest: int = 2) -> tuple[Floats, Floats]:
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True, ensure_min_samples=fewest)
        return X, np.asarray(y, float)

    def _checked_for_predict(self, X: Floats) -> Floats:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=float, reset=False, ensure_min_samples=0))
