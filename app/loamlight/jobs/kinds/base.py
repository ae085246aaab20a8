from abc import abstractmethod
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from loamlight.calibration import Labels, Pools
from loamlight.lab.datasets.selection import Selection, selected
from loamlight.progress import Progress
from loamlight.schemas.base import Body
from loamlight.schemas.filters import Filters
from loamlight.schemas.names import ColumnName, Name
from loamlight.spectra import Spectra
from loamlight.store.database import Store, Transaction

# Runs in the transaction that marks the job as succeeded, and returns its result.
Publish = Callable[[Transaction], BaseModel]
KeepStrays = Annotated[bool, Field(description="learn also from scans that are plainly another material")]


class BaseJob(Body):
    """A job's request. Its fields are the JSON that a client sends."""

    kind: str
    dataset: Name
    where: Filters = Field(
        {}, description="only samples whose metadata column has this value, one of these, or a range"
    )

    def options(self, *names: str) -> dict[str, Any]:
        """These fields, as the numerical code's arguments of the same names."""
        return {name: getattr(self, name) for name in names}

    @abstractmethod
    def check(self, db: Transaction) -> None:
        """Refuse, quickly, a request that cannot succeed."""

    @abstractmethod
    def run(self, store: Store, progress: Progress) -> Publish:
        """Read, then compute. It may run more than once, so only what it returns may write."""


class StudyResult(BaseModel):
    """A study's own fields, and what they rest on. The data set may change afterwards."""

    model_config = ConfigDict(extra="allow")

    unit: str | None
    labeled: list[str]


class PropertyJob(BaseJob):
    property: ColumnName
    keep_strays: KeepStrays = False

    def selection(self, db: Transaction) -> Selection:
        return selected(db, self.dataset, self.property, self.where)

    def labels_and_probe(self, db: Transaction) -> tuple[Labels, Spectra]:
        """Read the labels and one spectrum, which is all that a check may read. Too few labels are refused."""
        selection = self.selection(db)
        labels = selection.labels()
        labels.check()
        return labels, selection.spectra(selection.labeled[:1])

    def study(self, store: Store, procedure: Callable[[Pools], BaseModel], most_unlabeled: int = 0) -> Publish:
        with store.read() as db:
            selection = self.selection(db)
            pools, unit = selection.pools(most_unlabeled), selection.measured.unit if selection.measured else None
        result = StudyResult(**procedure(pools).model_dump(mode="json"), unit=unit, labeled=list(pools.labels.ids))
        return lambda _: result
