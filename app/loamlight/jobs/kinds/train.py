from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from loamlight.calibration import calibrate
from loamlight.calibration.training import fitting
from loamlight.calibration.training.validation import TEN_FOLDS, Validation
from loamlight.jobs.kinds.base import PropertyJob, Publish
from loamlight.lab.datasets import catalogue, properties
from loamlight.lab.models import versions
from loamlight.progress import Progress
from loamlight.regressors import METHODS, build
from loamlight.schemas.classes import in_unit
from loamlight.schemas.models import Trained
from loamlight.schemas.names import Name
from loamlight.schemas.version_records import Exclusion, Record, Summary
from loamlight.spectra import Recipe, RecipeSpec, grid
from loamlight.store.database import Store, Transaction
from loamlight.store.tables import Property, StoredScan

Method = Annotated[str, Field(json_schema_extra={"enum": [*METHODS]})]


class Train(PropertyJob):
    """Train a calibration, and save it as the next version of a model."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"kind": "train", "dataset": "soils", "property": "soc", "model": "soc"}]}
    )

    kind: Literal["train"]
    model: Name
    method: Method = "auto"
    recipe: RecipeSpec | None = None
    parameters: dict[str, Any] = Field({}, description="those left out are tuned")
    validation: Validation = TEN_FOLDS
    leave_out_outliers: bool = Field(False, description="screen the labeled samples by ROBPCA first")

    def check(self, db: Transaction) -> None:
        regressor, recipe = build(self.method, self.parameters), None if self.recipe is None else Recipe.of(self.recipe)
        fitting.check(regressor, recipe, self.validation, *self.glance(db))
        versions.check_fits(db, self.model, self.property, self._measured(db).unit)

    def run(self, store: Store, progress: Progress) -> Publish:
        with store.read() as db:
            selection, measured = self.selection(db), self._measured(db)
            wanted = build(self.method, self.parameters).pool_size(len(selection.unlabeled))
            pools = selection.pools(wanted)
            former = versions.latest_summary(db, self.model)
            hashes = selection.of_scans(selection.labeled, StoredScan.sha256)
        excluded = [Exclusion(sample_id=member.name, reason=member.exclusion or "") for member in selection.excluded]
        calibration, assessment = calibrate(
            pools,
            self.method,
            recipe=self.recipe,
            parameters=self.parameters,
            validation=self._validation_after(former),
            former_groups=former.grouping.by if former and former.grouping else None,
            keep_strays=self.keep_strays,
            leave_out_outliers=self.leave_out_outliers,
            progress=progress,
        )
        excluded += [Exclusion(sample_id=name, reason="ROBPCA outlier") for name in assessment.outliers]
        excluded += [Exclusion(sample_id=name, reason="Another material or quantity") for name in assessment.strays]

        def publish(db: Transaction) -> Trained:
            record = Record(
                **dict(assessment),
                dataset=self.dataset,
                property=measured.name,
                unit=measured.unit,
                reference_method=measured.method,
                classes=in_unit(measured.classes, measured.unit),
                tolerance=measured.tolerance,
                decimals=measured.decimals,
                wavelength_range=grid.describe(calibration.wavelengths),
                value_range=(calibration.lowest, calibration.highest),
                instruments=pools.instruments,
                trained_by=db.actor,
                where=self.where,
                excluded=excluded,
                scans={sample.sample_id: hashes[sample.sample_id] for sample in assessment.samples},
            )
            db.lock(f"dataset {self.dataset}")
            still_there = db.get(Property, measured.id)  # the data set may have been removed meanwhile
            saved = versions.save(
                db, self.model, calibration, record, measured.id if still_there else None, "model.train"
            )
            return Trained(
                **dict(saved),
                **record.model_dump(include={"suspect_references", "excluded", "notes"}),
                confusion=versions.confusion_of(record, record.classes),
            )

        return publish

    def _validation_after(self, former: Summary | None) -> Validation:
        if former and former.validation.get("group_by") is False and self.validation.group_by is None:
            return self.validation.model_copy(update={"group_by": False})
        return self.validation

    def _measured(self, db: Transaction) -> Property:
        return properties.find(db, catalogue.find(db, self.dataset), self.property)
