from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from loamlight.calibration.borrowing.archive import check_method
from loamlight.calibration.model import DEFAULT_LEVEL
from loamlight.calibration.training import fitting
from loamlight.calibration.training.validation import TEN_FOLDS
from loamlight.calibration.trust.criteria import Criteria
from loamlight.errors import listed
from loamlight.jobs.kinds.base import PropertyJob, Publish
from loamlight.jobs.kinds.train import Method
from loamlight.lab.datasets import draws, properties, surveyed
from loamlight.lab.datasets.selection import Selection
from loamlight.lab.models import archives
from loamlight.progress import Progress
from loamlight.regressors import build
from loamlight.schemas.borrowing import Borrow
from loamlight.schemas.classes import in_unit
from loamlight.schemas.names import ColumnName, LongText
from loamlight.schemas.surveys import DrawView, Stock
from loamlight.spectra import Recipe, RecipeSpec
from loamlight.store.database import Store, Transaction
from loamlight.surveys import Drawn
from loamlight.surveys.plan import Plan, plan_of
from loamlight.surveys.procedure import calibrate_for, judged
from loamlight.surveys.summary import summarise

NOT_AS_DRAWN = (
    "The intervals rest on the model, not on the recorded draw. For that, every drawn sample must be analysed, no other"
    " may have been since, and no unanalysed sample may have been added."
)
OTHER_DRAWS = "Other draws were recorded for this property, and not used: numbers {}."
GroupPair = Annotated[list[LongText], Field(min_length=2, max_length=2)]


class Survey(PropertyJob):
    """Estimate the mean or stock of an area and of its groups. No model is saved."""

    kind: Literal["survey"]
    by: ColumnName | None = Field(None, description="a metadata column, such as field or campaign")
    differences: list[GroupPair] | None = Field(
        None, max_length=500, description="pairs of groups, as [first, second]; left out, the two if there are two"
    )
    sampling_unit: ColumnName | Literal[False] | None = Field(
        None, description="the column of cores, points or sites. Left out, it is found; with false each sample is one."
    )
    stock: Stock | None = Field(None, description="gives stocks in t/ha instead of concentrations")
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
            drawn, used, notes = self._design(selection)
        calibration, assessment = calibrate_for(
            plan,
            pools,
            method=self.method,
            recipe=self.recipe,
            parameters=self.parameters,
            borrow=borrow,
            keep_strays=self.keep_strays,
            progress=progress,
        )
        result = summarise(plan, calibration, assessment, judged(plan, calibration, scans, criteria), drawn)
        result.draws, result.notes = used, [*notes, *result.notes]
        result.excluded = {member.name: member.exclusion or "" for member in selection.excluded}
        return lambda _: result

    def _plan(self, selection: Selection) -> Plan:
        return plan_of(
            [member.name for member in selection.members],
            np.array([member.value for member in selection.members], float),
            surveyed.table_of(selection),
            by=self.by,
            differences=self.differences,
            sampling_unit=self.sampling_unit,
            stock=self.stock,
            unit=selection.measured.unit if selection.measured else None,
            level=self.level,
        )

    def _design(self, selection: Selection) -> tuple[Drawn | None, list[DrawView], list[str]]:
        recorded = draws.of_dataset(selection.db, selection.dataset)
        analysed, others = ({member.name for member in pool} for pool in (selection.labeled, selection.unlabeled))
        used = draws.behind(recorded, analysed, others)
        unused = [own for own in recorded if own.property == self.property and own not in used]
        if not used:
            return None, [], [NOT_AS_DRAWN] if unused else []
        notes = [OTHER_DRAWS.format(listed(own.id for own in unused))] if unused else []
        return Drawn(used[0].among), [DrawView.model_validate(own) for own in used], notes
