from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from loamlight.calibration import Pools, calibrate, training
from loamlight.calibration.assessment import Gain, Suspect
from loamlight.calibration.metrics import Metrics
from loamlight.calibration.outliers import robpca
from loamlight.calibration.validation import TEN_FOLDS, Validation
from loamlight.jobs.kinds.base import PropertyJob, Publish
from loamlight.progress import Progress
from loamlight.regressors import METHODS, build
from loamlight.schemas.names import Name
from loamlight.spectra import Recipe, RecipeSpec, grid
from loamlight.spectra.cleaning import cleaning
from loamlight.store import datasets, models, properties
from loamlight.store.database import Store, Work
from loamlight.store.records import Exclusion, Record
from loamlight.store.tables import Property, StoredScan

Method = Annotated[str, Field(json_schema_extra={"enum": [*METHODS]})]


class Trained(BaseModel):
    model: str
    version: int
    served: bool = Field(description="only a model's first version is served without a promotion")
    metrics: Metrics
    gain: Gain | None
    suspect_references: list[Suspect]
    excluded: list[Exclusion]
    notes: list[str]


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
    keep_strays: bool = Field(False, description="learn also from scans that are plainly another material")

    def check(self, work: Work) -> None:
        regressor, recipe = build(self.method, self.parameters), None if self.recipe is None else Recipe.of(self.recipe)
        training.check(regressor, recipe, self.validation, *self.glance(work, self.validation.group_by))
        models.check_fits(work, self.model, self.property, self._measured(work).unit)

    def run(self, store: Store, progress: Progress) -> Publish:
        with store.read() as work:
            selection, measured = self.selection(work), self._measured(work)
            wanted = build(self.method, self.parameters).pool_size(len(selection.unlabeled))
            pools = selection.pools(self.validation.group_by, wanted)
            hashes = selection.of_scans(selection.labeled, StoredScan.sha256)
        excluded = [Exclusion(sample_id=member.name, reason=member.exclusion or "") for member in selection.excluded]
        if self.leave_out_outliers:
            pools, outliers = _without_outliers(pools, self.validation)
            excluded += outliers
        calibration, assessment = calibrate(
            pools,
            self.method,
            recipe=self.recipe,
            parameters=self.parameters,
            validation=self.validation,
            keep_strays=self.keep_strays,
            progress=progress,
        )
        excluded += [Exclusion(sample_id=name, reason="Another material or quantity") for name in assessment.strays]

        def publish(work: Work) -> Trained:
            record = Record(
                **dict(assessment),
                dataset=self.dataset,
                property=measured.name,
                unit=measured.unit,
                reference_method=measured.method,
                classes=measured.classes,
                decimals=measured.decimals,
                wavelength_range=grid.describe(calibration.wavelengths),
                value_range=(calibration.lowest, calibration.highest),
                instruments=pools.instruments,
                trained_by=work.actor,
                where=self.where,
                excluded=excluded,
                scans={sample.sample_id: hashes[sample.sample_id] for sample in assessment.samples},
            )
            work.lock(f"dataset {self.dataset}")
            still_there = work.get(Property, measured.id)  # the data set may have been removed meanwhile
            saved = models.save(
                work, self.model, calibration, record, measured.id if still_there else None, "model.train"
            )
            return Trained(**dict(record), model=self.model, version=saved.version, served=saved.served)

        return publish

    def _measured(self, work: Work) -> Property:
        return properties.find(work, datasets.find(work, self.dataset), self.property)


def _without_outliers(pools: Pools, validation: Validation) -> tuple[Pools, list[Exclusion]]:
    outliers = robpca(cleaning(pools.labeled).apply(pools.labeled).values).outliers
    outliers = outliers & ~validation.names(pools.labels)
    reasons = [Exclusion(sample_id=name, reason="ROBPCA outlier") for name in pools.labels[outliers].ids]
    return pools.only(~outliers), reasons
