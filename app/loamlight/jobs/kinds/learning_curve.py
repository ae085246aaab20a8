from functools import partial
from typing import Any, Literal

from pydantic import Field

from loamlight.jobs.kinds.base import PropertyJob, Publish
from loamlight.progress import Progress
from loamlight.regressors import build
from loamlight.spectra import Recipe, RecipeSpec
from loamlight.store.database import Store, Transaction
from loamlight.studies.learning_curve import Design, learning_curve, points


class LearningCurve(PropertyJob):
    """Compare PLSR, LSSVMR and Co-LSSVMR as the labeled or unlabeled pool grows."""

    kind: Literal["learning_curve"]
    design: Design
    counts: list[int] | None = Field(None, min_length=1, max_length=100)
    fixed: int | None = Field(None, ge=1, description="the size of the pool that the design holds constant")
    recipe: RecipeSpec = "soil_carbon"
    parameters: dict[str, Any] = Field({}, description="Co-LSSVMR's")

    def check(self, db: Transaction) -> None:
        labels, probe = self.glance(db)
        points(labels, self.design, self.counts, self.fixed)
        Recipe.of(self.recipe).apply(probe)
        build("co_lssvmr", self.parameters)

    def run(self, store: Store, progress: Progress) -> Publish:
        procedure = partial(
            learning_curve,
            design=self.design,
            counts=self.counts,
            fixed=self.fixed,
            recipe=self.recipe,
            parameters=self.parameters,
            keep_strays=self.keep_strays,
            progress=progress,
        )
        return self.study(store, procedure)
