from typing import Literal

from pydantic import BaseModel, Field

from loamlight.calibration import outliers
from loamlight.jobs.kinds.base import BaseJob, Publish
from loamlight.lab.datasets.selection import selected
from loamlight.progress import Progress
from loamlight.spectra import Recipe, RecipeSpec
from loamlight.spectra.cleaning import cleaning
from loamlight.store.database import Store, Transaction


class ScreenedSample(BaseModel):
    sample_id: str
    score_distance: float
    orthogonal_distance: float
    outlier: bool


class OutlierMap(BaseModel):
    components: int
    score_distance_cutoff: float
    orthogonal_distance_cutoff: float
    samples: list[ScreenedSample]
    notes: list[str]


class Outliers(BaseJob):
    """Screen the spectra by ROBPCA. Nothing is excluded by this."""

    kind: Literal["outliers"]
    recipe: RecipeSpec | None = None
    components: int | None = Field(None, ge=1, le=50)
    seed: int = Field(0, ge=0, lt=2**32)

    def check(self, db: Transaction) -> None:
        selection = selected(db, self.dataset, where=self.where)
        probe = selection.spectra(selection.members[:1])
        bands = len((Recipe.of(self.recipe or []).apply(probe) if probe else probe).wavelengths)
        outliers.check(len(selection.members), bands, self.components)

    def run(self, store: Store, progress: Progress) -> Publish:
        with store.read() as db:
            selection = selected(db, self.dataset, where=self.where)
            spectra = selection.spectra(selection.members)
        spectra = (cleaning(spectra) if self.recipe is None else Recipe.of(self.recipe)).apply(spectra)
        progress(0.3)
        found = outliers.robpca(spectra.values, self.components, self.seed)
        rows = zip(spectra.ids, found.score_distance, found.orthogonal_distance, found.outliers.tolist(), strict=True)
        result = OutlierMap(
            components=found.components,
            score_distance_cutoff=found.score_cutoff,
            orthogonal_distance_cutoff=found.orthogonal_cutoff,
            samples=[
                ScreenedSample(sample_id=name, score_distance=inner, orthogonal_distance=outer, outlier=outlier)
                for name, inner, outer, outlier in rows
            ],
            notes=list(spectra.notes),
        )
        return lambda _: result
