"""A regressor with the recipe before it, as a training, a survey or a study asks for them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from loamlight.calibration.pools import Labels
from loamlight.calibration.training.validation import Validation, check_samples
from loamlight.errors import InputError, TooLargeError
from loamlight.regressors import Regressor, build
from loamlight.regressors.borrowing import Borrowing
from loamlight.spectra import Recipe, RecipeLike, Spectra
from loamlight.spectra.cleaning import remembering_splices
from loamlight.spectra.steps import BandSelection, SpliceCorrection

MOST_REFITS = 500


@dataclass(frozen=True)
class Pipeline:
    regressor: Regressor  # unfitted
    recipe: Recipe | None  # None leaves it to the regressor

    @classmethod
    def of(
        cls, method: str, parameters: Mapping[str, Any] | None, recipe: RecipeLike | None, *, borrows: bool = False
    ) -> Self:
        """Build both from their JSON. One that `borrows` has a regressor that takes priors."""
        regressor, steps = build(method, parameters), None if recipe is None else Recipe.of(recipe)
        if borrows:
            _check_can_borrow(method, steps)
        return cls(Borrowing() if borrows else regressor, steps)

    @property
    def has_prior(self) -> bool:
        return isinstance(self.regressor, Borrowing)

    def recipe_for(self, scans: Spectra) -> Recipe:
        """The recipe to apply to these scans, and to later ones like them."""
        return remembering_splices(self.recipe or self.regressor.default_recipe(scans), scans)

    def check(self, validation: Validation, labels: Labels, probe: Spectra, unlabeled: int = 0) -> None:
        """Refuse what cannot succeed, from the labels, any one spectrum and the size of the unlabeled pool."""
        check_samples(validation, labels, unlabeled, has_prior=self.has_prior)
        if (most := self.regressor.most_labels) and len(labels) > most:
            raise TooLargeError(
                f"This method takes at most {most} labeled samples, and there are {len(labels)};"
                " train on a part of them, or use `plsr`."
            )
        refits = 0 if validation.fold_count() else len(set(validation.with_groups(labels).groups or labels.ids))
        if refits > MOST_REFITS:
            raise TooLargeError(
                f"Leave-one-out would tune and fit {refits} models, over the limit of {MOST_REFITS}; use k_fold."
            )
        self.regressor.check(len(labels), len((self.recipe or Recipe()).apply(probe).wavelengths))


def _check_can_borrow(method: str, recipe: Recipe | None) -> None:
    if method != "auto":
        raise InputError(f"Only `auto` can borrow, and this is `{method}`; change the `method`, or leave out `borrow`.")
    if recipe and not all(isinstance(step, BandSelection | SpliceCorrection) for step in recipe.steps):
        raise InputError(
            "Borrowing compares plain reflectance, so its recipe may only trim, mask and mend splices; leave out the"
            " other steps, or `borrow`."
        )
