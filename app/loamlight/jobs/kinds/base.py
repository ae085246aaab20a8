from abc import abstractmethod
from collections.abc import Callable
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from loamlight.calibration import Labels, Pools
from loamlight.progress import Progress
from loamlight.schemas.names import ColumnName, LongText, Name
from loamlight.spectra import Spectra
from loamlight.store.database import Store, Work
from loamlight.store.selection import Selection, selected

# Runs in the transaction that marks the job as succeeded, and returns its result.
Publish = Callable[[Work], BaseModel]


class BaseJob(BaseModel):
    """A job's request. Its fields are the JSON that a client sends."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    kind: str
    dataset: Name
    where: dict[ColumnName, LongText | Annotated[list[LongText], Field(min_length=1)]] = Field(
        {}, description="only samples whose metadata column has this value, or one of these"
    )

    @abstractmethod
    def check(self, work: Work) -> None:
        """Refuse, quickly, a request that cannot succeed."""

    def size(self, work: Work) -> int:
        """The number of samples that the job computes on."""
        return len(selected(work, self.dataset, where=self.where).members)

    @abstractmethod
    def run(self, store: Store, progress: Progress) -> Publish:
        """Read, then compute. It may run more than once, so only what it returns may write."""


class PropertyJob(BaseJob):
    property: ColumnName

    def selection(self, work: Work) -> Selection:
        return selected(work, self.dataset, self.property, self.where)

    def size(self, work: Work) -> int:
        return len(self.selection(work).labeled)

    def glance(self, work: Work, group_by: str | None = None) -> tuple[Labels, Spectra]:
        """The labels and one spectrum, which is all that a check may read."""
        selection = self.selection(work)
        labels = selection.labels(group_by)
        labels.check()
        return labels, selection.spectra(selection.labeled[:1])

    def pools(self, store: Store, group_by: str | None = None, most_unlabeled: int = 0) -> Pools:
        with store.read() as work:
            return self.selection(work).pools(group_by, most_unlabeled)
