from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from pydantic import Field

from loamlight.calibration.model import DEFAULT_LEVEL
from loamlight.calibration.training.pipeline import Pipeline
from loamlight.calibration.training.validation import TEN_FOLDS
from loamlight.calibration.trust.criteria import Criteria
from loamlight.errors import InputError
from loamlight.jobs.kinds.base import PropertyJob, Publish
from loamlight.jobs.kinds.train import Method
from loamlight.lab.datasets import draws, properties, surveyed
from loamlight.lab.datasets.selection import Selection, selected
from loamlight.lab.models import archives
from loamlight.lab.orders import placing, results, surveying
from loamlight.lab.orders.results import ResultSearch
from loamlight.progress import Progress
from loamlight.regressors import build
from loamlight.schemas.borrowing import Borrow
from loamlight.schemas.classes import in_unit
from loamlight.schemas.surveys import SurveyDesign, SurveyResult
from loamlight.spectra import RecipeSpec
from loamlight.store.database import Store, Transaction
from loamlight.surveys.evidence import SampleValues
from loamlight.surveys.plan import SurveyPlan, plan_of
from loamlight.surveys.procedure import calibrated_values
from loamlight.surveys.summary import summarise


class Survey(SurveyDesign, PropertyJob):
    """Estimate the mean or stock of an area and of its groups. An order uses its results; others train a model."""

    kind: Literal["survey"]
    level: float = Field(DEFAULT_LEVEL, ge=0.5, le=0.999)
    method: Method = "auto"
    recipe: RecipeSpec | None = None
    parameters: dict[str, Any] = Field({}, description="those left out are tuned")
    borrow: Borrow = Field([], description="other data sets to learn from, as in training")

    def selection(self, db: Transaction) -> Selection:
        return surveying.without_controls(super().selection(db))

    def check(self, db: Transaction) -> None:
        selection = self.selection(db)
        if not selection.members:
            raise InputError("Every sample that the survey would hold is excluded; restore some, or change `where`.")
        self._plan(selection)
        if self.property in placing.ordered_versions(db, self.dataset):
            return
        pipeline = Pipeline.of(self.method, self.parameters, self.recipe, borrows=bool(self.borrow))
        pipeline.check(TEN_FOLDS, *self.labels_and_probe(db))
        measured = archives.target(db, self.dataset, self.property, self.borrow)
        archives.check(selection, measured, self.borrow, pipeline.recipe)

    def run(self, store: Store, progress: Progress) -> Publish:
        with store.read() as db:
            is_ordered = self.property in placing.ordered_versions(db, self.dataset)
        result = self._of_results(store) if is_ordered else self._of_training(store, progress)
        return lambda _: result

    def _of_results(self, store: Store) -> SurveyResult:
        with results.up_to_date(store, self.dataset) as (db, _, order):
            selection = self.selection(db)
            plan, summary = self._prepared(selection)
            by_id = {row.sample_id: row for row in results.every(db, order, ResultSearch(property=self.property))}
        found = [by_id[name] for name in plan.ids]
        result = summary(surveying.values_of(found))
        result.served_model = f"{found[0].model}, version {found[0].version}"
        if self.method != "auto" or self.recipe or self.parameters or self.borrow:
            result.notes.append("An order's survey trains no model, so the method, recipe and archives had no part.")
        return result

    def _of_training(self, store: Store, progress: Progress) -> SurveyResult:
        with store.read() as db:
            selection = self.selection(db)
            plan, summary = self._prepared(selection)
            pools = selection.pools(build(self.method).most_unlabeled)
            scans = surveyed.scans_of(selection)
            borrow = archives.opened(store, db, self.dataset, self.property, self.borrow)
            owner = properties.find(db, selection.dataset, self.property)
            criteria = Criteria.of(owner.name, owner.unit, in_unit(owner.classes, owner.unit), owner.tolerance)
        options = self.options("method", "recipe", "parameters", "keep_strays")
        return summary(calibrated_values(plan, pools, scans, criteria, borrow=borrow, progress=progress, **options))

    def _plan(self, selection: Selection) -> SurveyPlan:
        ids = [member.name for member in selection.members]
        values = np.array([member.value for member in selection.members], float)
        unit = selection.measured.unit if selection.measured else None
        if version := placing.ordered_versions(selection.db, self.dataset).get(self.property):
            unit = version.unit or unit  # it may have got its unit after the order was placed
        sheet = surveyed.sheet_of(selection) if self.where or selection.excluded else None
        plan = plan_of(self, ids, values, surveyed.table_of(selection), self.property, unit, sheet)
        if self.where and plan.strata.columns and not (self.strata and isinstance(self.strata.areas, dict)):
            surveyed.check_areas_hold(selection, self.where, plan.strata)
        return plan

    def _prepared(self, selection: Selection) -> tuple[SurveyPlan, Callable[[SampleValues], SurveyResult]]:
        """The plan, and a function from the samples' values to the result that needs no more of the database."""
        plan, followed = self._plan(selection), draws.followed(selection, self.property)
        unfiltered = surveying.without_controls(selected(selection.db, self.dataset)) if self.where else selection

        def summary(found: SampleValues) -> SurveyResult:
            result = summarise(plan, found, followed.drawn)
            result.draws, result.notes = followed.views, [*followed.notes, *result.notes]
            result.excluded = {member.name: member.exclusion or "" for member in selection.excluded}
            result.where, result.filtered_out = self.where, len(unfiltered.members) - len(selection.members)
            return result

        return plan, summary
