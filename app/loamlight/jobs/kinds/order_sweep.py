from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field

from loamlight.calibration.training.validation import TEN_FOLDS, Validation
from loamlight.jobs.kinds.base import PropertyJob, Publish
from loamlight.progress import Progress
from loamlight.spectra import RecipeSpec
from loamlight.spectra.steps import FractionalDerivative
from loamlight.store.database import Store, Transaction
from loamlight.studies.order_sweep import ORDERS, SweepMethod, leading_steps, order_sweep, regressors


class OrderSweep(PropertyJob):
    """Try fractional-derivative orders on reflectance and absorbance."""

    kind: Literal["order_sweep"]
    methods: list[SweepMethod] = Field(["plsr", "rf"], min_length=1, max_length=2)
    recipe: RecipeSpec | None = Field(None, description="the steps that come first")
    orders: list[Annotated[float, Field(ge=0, le=4)]] = Field(list(ORDERS), min_length=1, max_length=401)
    drop: int = Field(0, ge=0, le=10_000, description="start-up bands to drop after each derivative")
    parameters: dict[SweepMethod, dict[str, Any]] = Field({}, examples=[{"rf": {"settings": "salinity_study"}}])
    validation: Validation = TEN_FOLDS

    def check(self, db: Transaction) -> None:
        labels, probe = self.labels_and_probe(db)
        self.validation.check(labels)
        processed = leading_steps(self.recipe, probe).then(FractionalDerivative(order=0, drop=self.drop)).apply(probe)
        for regressor in regressors(self.methods, self.parameters):
            regressor.check(len(labels), len(processed.wavelengths))

    def run(self, store: Store, progress: Progress) -> Publish:
        options = self.options("methods", "recipe", "orders", "drop", "parameters", "validation", "keep_strays")
        return self.study(store, partial(order_sweep, progress=progress, **options))
