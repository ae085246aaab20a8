from typing import Any, Literal

import numpy as np
from pydantic import Field

from loamlight.calibration.borrowing.archive import check_method
from loamlight.calibration.model import DEFAULT_LEVEL
from loamlight.calibration.training import fitting
from loamlight.calibration.training.validation import TEN_FOLDS
from loamlight.calibration.trust.criteria import Criteria
from loamlight.jobs.kinds.base import PropertyJob, Publish
from loamlight.jobs.kinds.train import Method
from loamlight.lab.datasets import draws, properties, surveyed
from loamlight.lab.datasets.selection import Selection, selected
from loamlight.lab.models import archives
from loamlight.progress import Progress
from loamlight.regressors import build
from loamlight.schemas.borrowing import Borrow
from loamlight.schemas.classes import in_unit
from loamlight.schemas.surveys import SurveyDesign
from loamlight.spectra import Recipe, RecipeSpec
from loamlight.store.database import Store, Transaction
from loamlight.surveys.plan import SurveyPlan, plan_of
from loamlight.surveys.procedure import calibrated_values
from loamlight.surveys.summary import summarise


class Survey(SurveyDesign, PropertyJob):
    """Estimate the mean or stock of an area and of its groups. No model is saved."""

    kind: Literal["survey"]
    level: float = Field(DEFAULT_LEVEL, ge=0.5, le=0.999)
    method: Method = "auto"
    recipe: RecipeSpec | None = None
    parameters: dict[str, Any] = Field({}, description="those left out are tuned")
    borrow: Borrow = Field([], description="other data sets to learn from, as in training")

    def check(self, db: Transaction) -> None:
        regressor, recipe = build(self.method, self.parameters), None if self.recipe is None else Recipe.of(self.recipe)
        fitting.check(regressor, recipe, TEN_FOLDS, *self.glance(db))
        self._plan(selection := self.selection(db))
        if self.borrow:
            check_method(self.method, recipe)
            archives.check(
                selection, archives.target(db, self.dataset, self.property, self.borrow), self.borrow, recipe
            )

    def run(self, store: Store, progress: Progress) -> Publish:
        with store.read() as db:
            selection = self.selection(db)
            plan = self._plan(selection)
            pools = selection.pools(build(self.method, self.parameters).pool_size(len(selection.unlabeled)))
            scans = list(surveyed.scans_of(selection, selection.members))
            borrow = archives.opened(store, db, self.dataset, self.property, self.borrow)
            owner = properties.find(db, selection.dataset, self.property)
            criteria = Criteria.of(owner.name, owner.unit, in_unit(owner.classes, owner.unit), owner.tolerance)
            followed = draws.followed(selection, self.property)
            left_out = self._left_out(selection)
        found = calibrated_values(
            plan,
            pools,
            scans,
            criteria,
            method=self.method,
            recipe=self.recipe,
            parameters=self.parameters,
            borrow=borrow,
            keep_strays=self.keep_strays,
            progress=progress,
        )
        result = summarise(plan, found, followed.drawn)
        result = result.model_copy(
            update={"draws": followed.views, "notes": [*followed.notes, *result.notes], **left_out}
        )
        return lambda _: result

    def _plan(self, selection: Selection) -> SurveyPlan:
        ids = [member.name for member in selection.members]
        values = np.array([member.value for member in selection.members], float)
        unit = selection.measured.unit if selection.measured else None
        return plan_of(self, ids, values, surveyed.table_of(selection), self.property, unit)

    def _left_out(self, selection: Selection) -> dict[str, Any]:
        """The result's fields that say which samples it does not hold."""
        unfiltered = selected(selection.db, self.dataset) if self.where else selection
        return {
            "excluded": {member.name: member.exclusion or "" for member in selection.excluded},
            "where": self.where,
            "filtered_out": len(unfiltered.members) - len(selection.members),
        }
