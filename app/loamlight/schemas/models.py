"""Models and their versions."""

from datetime import datetime

from pydantic import BaseModel, Field

from loamlight.schemas.assessment import Confusion, Grouping, Suspect
from loamlight.schemas.base import Body, View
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
    versions: list[VersionView]


class Trained(BaseModel):
    model: str
    version: int
    served: bool = Field(description="only a model's first version is served without a promotion")
    property: str
    unit: str | None
    metrics: Metrics
    grouping: Grouping | None
    confusion: Confusion | None
    gain: Gain | None
    suspect_references: list[Suspect]
    excluded: list[Exclusion]
    notes: list[str]


CHECK_DATASET = "holds the later reference values; by default the data set that the version was trained on"


class Correction(Body):
    slope: bool = Field(False, description="correct the slope as well as the bias")
    dataset: Name | None = Field(None, description=CHECK_DATASET)


class Transfer(Body):
    dataset: Name = Field(description="holds the second instrument's scans of the standards")
    source_dataset: Name | None = Field(None, description="holds the first's; by default the training data set")
    model: Name | None = Field(None, description="add the version to this model, so that both instruments are served")
