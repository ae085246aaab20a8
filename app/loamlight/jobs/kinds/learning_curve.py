from functools import partial
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from loamlight.calibration.borrowing.archive import check_method
from loamlight.jobs.kinds.base import PropertyJob, Publish
from loamlight.lab.models import archives
from loamlight.progress import Progress
from loamlight.regressors import build
from loamlight.schemas.borrowing import Borrow
from loamlight.spectra import Recipe, RecipeSpec
from loamlight.store.database import Store, Transaction
from loamlight.studies import borrowing_curve
from loamlight.studies.learning_curve import Design, learning_curve, points


class LearningCurve(PropertyJob):
    """Compare PLSR, LSSVMR and Co-LSSVMR as a pool grows, or `auto` with and without archives."""

    kind: Literal["learning_curve"]
    design: Design = "labeled_share"
    counts: list[int] | None = Field(None, min_length=1, max_length=100)
    fixed: int | None = Field(None, ge=1, description="the size of the pool that the design holds constant")
    recipe: RecipeSpec | None = Field(None, description="by default soil_carbon, or with `borrow` that of auto")
    parameters: dict[str, Any] = Field({}, description="Co-LSSVMR's")
    borrow: Borrow = Field([], description="draws the curve of auto with and without these data sets instead")

    @model_validator(mode="after")
    def _is_of_one_form(self) -> Self:
        if self.borrow and (self.design == "unlabeled_count" or self.fixed or self.parameters):
            raise ValueError("with `borrow` only the labeled pool grows; leave out `design`, `fixed` and `parameters`")
        if not self.borrow and self.recipe is None:
            self.recipe = "soil_carbon"
        return self

    def check(self, db: Transaction) -> None:
        labels, probe = self.glance(db)
        recipe = Recipe.of(self.recipe or [])
        if self.borrow:
            check_method("auto", recipe)
            borrowing_curve.check(labels, self.counts)
            measured = archives.target(db, self.dataset, self.property, self.borrow)
            archives.check(self.selection(db), measured, self.borrow, recipe)
            return
        points(labels, self.design, self.counts, self.fixed)
        recipe.apply(probe)
        build("co_lssvmr", self.parameters)

    def run(self, store: Store, progress: Progress) -> Publish:
        if self.borrow:
            return self._with_archives(store, progress)
        procedure = partial(
            learning_curve,
            design=self.design,
            counts=self.counts,
            fixed=self.fixed,
            recipe=self.recipe or [],
            parameters=self.parameters,
            keep_strays=self.keep_strays,
            progress=progress,
        )
        return self.study(store, procedure)

    def _with_archives(self, store: Store, progress: Progress) -> Publish:
        with store.read() as db:
            borrow = archives.opened(store, db, self.dataset, self.property, self.borrow)
        procedure = partial(
            borrowing_curve.borrowing_curve,
            borrow=borrow,
            counts=self.counts,
            recipe=self.recipe,
            keep_strays=self.keep_strays,
            progress=progress,
        )
        return self.study(store, procedure)
