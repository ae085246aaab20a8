from functools import partial
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from loamlight.calibration import KFold
from loamlight.calibration.training.pipeline import Pipeline
from loamlight.jobs.kinds.base import PropertyJob, Publish
from loamlight.lab.models import archives
from loamlight.progress import Progress
from loamlight.regressors import build
from loamlight.schemas.borrowing import Borrow
from loamlight.schemas.studies import CurveDesign
from loamlight.spectra import Recipe, RecipeSpec
from loamlight.store.database import Store, Transaction
from loamlight.studies import budget
from loamlight.studies.learning_curve import learning_curve, points


class LearningCurve(PropertyJob):
    """Show what more analyses would gain, or as in the carbon study what co-training gains."""

    kind: Literal["learning_curve"]
    design: CurveDesign = Field("budget", description="the others are the carbon study's")
    counts: list[int] | None = Field(None, min_length=1, max_length=100)
    fixed: int | None = Field(None, ge=1, description="the size of the pool that the design holds constant")
    recipe: RecipeSpec | None = Field(
        None, description="by default that of auto, or in the study's designs soil_carbon"
    )
    parameters: dict[str, Any] = Field({}, description="Co-LSSVMR's")
    group_by: str | None = Field(None, description="for a budget curve, as in a validation")
    borrow: Borrow = Field([], description="adds the curve of auto with these data sets to a budget curve")

    @model_validator(mode="after")
    def _is_of_one_form(self) -> Self:
        is_for_the_study = bool(self.fixed or self.parameters)
        if self.borrow and self.design != "unlabeled_count":
            self.design = "budget"
        elif is_for_the_study and "design" not in self.model_fields_set:
            self.design = "labeled_share"
        if (self.borrow and self.design != "budget") or (self.design == "budget" and is_for_the_study):
            raise ValueError("in a budget curve only the labels grow; leave out `design`, `fixed` and `parameters`")
        if self.design != "budget" and self.group_by:
            raise ValueError("the carbon study's curves keep no groups; leave out `group_by`")
        if self.design != "budget" and self.recipe is None:
            self.recipe = "soil_carbon"
        return self

    def check(self, db: Transaction) -> None:
        labels, probe = self.labels_and_probe(db)
        recipe = Recipe.of(self.recipe or [])
        recipe.apply(probe)
        if self.design != "budget":
            points(labels, self.design, self.counts, self.fixed)
            build("co_lssvmr", self.parameters)
            return
        budget.check(Pipeline.of("auto", None, recipe, borrows=bool(self.borrow)), labels, self.counts)
        KFold(group_by=self.group_by).check(labels)
        measured = archives.target(db, self.dataset, self.property, self.borrow)
        archives.check(self.selection(db), measured, self.borrow, recipe)

    def run(self, store: Store, progress: Progress) -> Publish:
        options = self.options("counts", "recipe", "keep_strays")
        if self.design != "budget":
            options |= self.options("design", "fixed", "parameters")
            return self.study(store, partial(learning_curve, progress=progress, **options))
        with store.read() as db:
            borrow = archives.opened(store, db, self.dataset, self.property, self.borrow)
        options |= {"borrow": borrow, "group_by": self.group_by}
        return self.study(store, partial(budget.budget_curve, progress=progress, **options))
