"""Models and their versions."""

from datetime import datetime

from pydantic import Field

from loamlight.schemas.assessment import Confusion, Grouping, Suspect
from loamlight.schemas.base import Body, Deferred, View
from loamlight.schemas.borrowing import Borrowed
from loamlight.schemas.metrics import Gain, Metrics
from loamlight.schemas.names import Name
from loamlight.schemas.version_records import Exclusion, Record, Summary


class Identity(View):
    model: str
    version: int
    served: bool
    sha256: str
    created_at: datetime
    created_by: str


class VersionView(Summary, Identity):
    pass


class VersionDetail(Record, Identity):
    confusion: Confusion | None = Field(description="of the property's classes, as they are now")


class ModelView(View):
    name: str
    property: str
    unit: str | None
    served_version: int
    label: str = Field(description="the property's name as the lab wrote it")
    failed_checks: list[str] = Field([], description="those that the served version fails on later reference values")
    versions: list[VersionView]


class Trained(Deferred):
    model: str
    version: int
    served: bool = Field(description="only a model's first version is served without a promotion")
    property: str
    label: str | None
    unit: str | None
    metrics: Metrics
    grouping: Grouping | None
    confusion: Confusion | None
    gain: Gain | None
    borrowed: Borrowed | None = Field(None, description="what was learned from other data sets")
    suspect_references: list[Suspect]
    excluded: list[Exclusion]
    notes: list[str]


class Transfer(Body):
    dataset: Name = Field(description="holds the second instrument's scans of the standards")
    source_dataset: Name | None = Field(None, description="holds the first's; by default the training data set")
    model: Name | None = Field(None, description="add the version to this model, so that both instruments are served")
