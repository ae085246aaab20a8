"""Data sets, their properties and their files."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from loamlight.schemas.base import Body, View
from loamlight.schemas.classes import Classes, ClassesName
from loamlight.schemas.names import Keyword, Name, ShortText
from loamlight.schemas.orders import NewOrder
from loamlight.schemas.regions import RegionName, WavenumberRange


class PropertyView(View):
    name: str
    label: str | None = Field(description="the name as the lab wrote it")
    keyword: str | None = Field(description="heads its column in a SENAITE file")
    unit: str | None
    method: str | None
    decimals: int | None
    classes: Classes | None
    named_classes: ClassesName | None = Field(None, description="null for the lab's own classes")
    tolerance: float | None
    revision: str = Field("", description="differs once any of these settings has changed")
    labeled: int = 0
    duplicated: int = Field(0, description="samples analysed more than once")
    laboratory_error: float | None = Field(None, description="the pooled standard deviation of duplicate analyses")


class PropertyChange(BaseModel):
    """Only the fields that are sent change. A new unit relabels the values and converts nothing."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"unit": "dS/m", "classes": "usda_salinity"}]}
    )

    label: ShortText | None = Field(None, description="the name in another letter case, such as pH")
    keyword: Keyword | None = Field(None, description="the LIMS's, with its letter case; by default from the label")
    unit: ShortText | None = None
    method: ShortText | None = Field(None, description="the reference method, such as dry combustion")
    decimals: int | None = Field(None, ge=0, le=12, description="to which exports round")
    classes: ClassesName | Classes | None = None
    tolerance: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="a result less sure than plus or minus this is for review"
    )
    revision: ShortText | None = Field(None, description="as last read; the change is refused if it is out of date")


class DatasetView(View):
    name: str
    created_at: datetime
    changed_at: datetime | None = Field(None, description="of its latest entry in the audit trail")
    samples: int
    scans: int
    excluded: int
    waiting: int = Field(description="samples that have reference values but no scan yet")
    bands: int | None
    range: str | None
    region: RegionName | None = None
    wavenumber_range: WavenumberRange = None
    properties: list[PropertyView]
    client: str | None = Field(None, description="if it is an order")


class NewDataset(Body):
    name: Name = Field(examples=["soils"])
    order: NewOrder | None = Field(None, description="makes it a client's order")


class FileView(View):
    id: int
    name: str
    sha256: str
    size: int
    created_at: datetime
