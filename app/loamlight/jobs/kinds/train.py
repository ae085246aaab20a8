from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from loamlight.calibration.compositions import find_compositions
from loamlight.calibration.training import fitting, panel
from loamlight.calibration.training.pipeline import Pipeline
from loamlight.calibration.training.validation import TEN_FOLDS, Validation
from loamlight.errors import InputError
from loamlight.jobs.kinds.base import BaseJob, KeepStrays, Publish
from loamlight.lab.datasets.selection import Selection, selected
from loamlight.lab.models import archives, panels, training, versions
from loamlight.lab.models.training import Material
from loamlight.progress import Progress
from loamlight.regressors import METHODS, build
from loamlight.schemas.borrowing import Borrow
from loamlight.schemas.models import Trained
from loamlight.schemas.names import ColumnName, Name, SampleId
from loamlight.schemas.panels import TrainedPanel
from loamlight.spectra import RecipeSpec
from loamlight.store.database import Store, Transaction
from loamlight.store.tables import Property

MOST_PROPERTIES = 30
Method = Annotated[str, Field(json_schema_extra={"enum": [*METHODS]})]


class Train(BaseJob):
    """Train one property as the next version of a model, or several as the next version of a panel."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"kind": "train", "dataset": "soils", "property": "soc", "model": "soc"}]}
    )

    kind: Literal["train"]
    property: ColumnName | None = None
    model: Name | None = None
    properties: list[ColumnName] | None = Field(None, min_length=1, max_length=MOST_PROPERTIES)
    panel: Name | None = Field(None, description="its models are named PANEL-PROPERTY")
    method: Method = "auto"
    recipe: RecipeSpec | None = None
    parameters: dict[str, Any] = Field({}, description="those left out are tuned")
    validation: Validation = TEN_FOLDS
    leave_out_outliers: bool = Field(False, description="screen the labeled samples by ROBPCA first")
    keep_strays: KeepStrays = False
    labeled: list[SampleId] | None = Field(
        None,
        max_length=1_000_000,
        fail_fast=True,
        description="use only these samples' values; the others count as unlabeled",
    )
    borrow: Borrow = Field([], description="other data sets to learn from, each by name or with its property")

    @model_validator(mode="after")
    def _is_of_one_form(self) -> Self:
        given = {name for name in ("property", "model", "properties", "panel") if getattr(self, name)}
        if given not in ({"property", "model"}, {"properties", "panel"}):
            raise ValueError("give a `property` and a `model`, or else `properties` and a `panel`")
        return self

    def models(self) -> dict[str, str]:
        """The name of each property's model."""
        if self.property and self.model:
            return {self.property: self.model}
        return panels.model_names(self.panel or "", list(dict.fromkeys(self.properties or ())))

    def check(self, db: Transaction) -> None:
        pipeline = Pipeline.of(self.method, self.parameters, self.recipe, borrows=bool(self.borrow))
        if self.panel:
            panel.check(self.validation)
            panels.check_names(db, self.panel, self.models().values())
        for name, model in self.models().items():
            with self._naming(name):
                selection, measured = self._selection(db, name), self._measured(db, name)
                archives.check(selection, measured, self.borrow, pipeline.recipe)
                probe = selection.spectra(selection.members[:1])
                pipeline.check(self.validation, selection.labels(), probe, len(selection.unlabeled))
            versions.check_fits(db, model, name, measured.unit)

    def run(self, store: Store, progress: Progress) -> Publish:
        models, wanted = self.models(), build(self.method).most_unlabeled
        with store.read() as db:
            materials = {
                name: Material.of(self._selection(db, name), self._measured(db, name), wanted) for name in models
            }
            borrow = {name: archives.opened(store, db, self.dataset, name, self.borrow) for name in models}
            former = next(filter(None, (versions.latest_summary(db, model) for model in models.values())), None)
        options = self.options("recipe", "parameters", "validation", "keep_strays", "leave_out_outliers")
        options |= {"former_groups": former.grouping.by if former and former.grouping else None, "progress": progress}
        pools = {name: material.pools for name, material in materials.items()}
        if self.panel:
            fitted = panel.calibrate_panel(pools, self.method, borrow=borrow, **options)
        else:
            fitted = {
                name: fitting.calibrate(pools[name], self.method, borrow=borrow[name], **options) for name in pools
            }
        compositions = find_compositions(
            {name: dict(zip(samples.labels.ids, samples.labels.values, strict=True)) for name, samples in pools.items()}
        )

        def publish(db: Transaction) -> Trained | TrainedPanel:
            if self.panel:
                db.lock(f"panel {self.panel}")
            where = self.model_dump(mode="json")["where"]
            saved = [training.save(db, models[name], materials[name], *fitted[name], where) for name in models]
            if not self.panel:
                return saved[0]
            members = {trained.model: trained.version for trained in saved}
            number = panels.save(db, self.panel, members, compositions).number
            return TrainedPanel(panel=self.panel, version=number, served=number == 1, models=saved, wholes=compositions)

        return publish

    def _selection(self, db: Transaction, name: str) -> Selection:
        selection = selected(db, self.dataset, name, self.where, must_exist=not self.borrow)
        return selection if self.labeled is None else selection.labeling_only(self.labeled)

    def _measured(self, db: Transaction, name: str) -> Property:
        return archives.target(db, self.dataset, name, self.borrow)

    @contextmanager
    def _naming(self, name: str) -> Iterator[None]:
        """In a panel, a refusal says which property it is about."""
        try:
            yield
        except InputError as error:
            raise type(error)(*(problem.at(name) if self.panel else problem for problem in error.problems)) from None
