from functools import partial
from typing import Any, Literal

from pydantic import Field

from loamlight.calibration.training.validation import TEN_FOLDS, Validation
from loamlight.jobs.kinds.base import PropertyJob, Publish
from loamlight.jobs.kinds.train import Method
from loamlight.progress import Progress
from loamlight.regressors import build
from loamlight.spectra import RecipeSpec
from loamlight.store.database import Store, Transaction
from loamlight.studies import comparison


class Compare(PropertyJob):
    """Run methods against recipes on the same folds."""

    kind: Literal["compare"]
    methods: list[Method] = Field(min_length=1, max_length=20)
    recipes: list[RecipeSpec | None] = Field(
        [None], min_length=1, max_length=50, description="null is each method's own"
    )
    baseline: Method | None = Field(None, description="by default the first method")
    parameters: dict[str, dict[str, Any]] = Field(
        {}, description="by method", examples=[{"lssvmr": {"kernel": "linear"}}]
    )
    validation: Validation = TEN_FOLDS
    repeats: int = Field(1, ge=1, le=50, description="of the cross-validation, each with folds dealt anew")

    def check(self, db: Transaction) -> None:
        labels, probe = self.labels_and_probe(db)
        comparison.check(
            self.methods, self.recipes, self.baseline, self.parameters, self.validation, self.repeats, labels, probe
        )

    def run(self, store: Store, progress: Progress) -> Publish:
        wanted = max(build(method).most_unlabeled for method in self.methods)
        options = self.options("methods", "recipes", "baseline", "parameters", "validation", "repeats", "keep_strays")
        return self.study(store, partial(comparison.compare, progress=progress, **options), wanted)
