"""Control soils: one stable sample, scanned with every run."""

from datetime import datetime

from pydantic import Field

from loamlight.schemas.base import Body, View
from loamlight.schemas.names import SampleId


class NewControl(Body):
    sample_id: SampleId = Field(examples=["QC1"])
    restart: bool = Field(False, description="set the limits anew from the next scans, as after a new lamp")


class ControlReading(View):
    name: str = Field(description="`brightness`, or a model's name")
    unit: str | None = None
    value: float | None = Field(description="null if the scan was rejected")
    lower: float | None = Field(None, description="the limits; null until enough sound runs have set them")
    upper: float | None = None

    def has_failed(self) -> bool:
        return self.value is None or (
            self.lower is not None and self.upper is not None and not self.lower <= self.value <= self.upper
        )


class ControlPoint(View):
    run_id: str
    created_at: datetime
    instrument: str | None
    failed: bool
    readings: list[ControlReading]


class ControlView(View):
    sample_id: str
    created_at: datetime
    limits_since: datetime | None


class ControlChart(ControlView):
    points: list[ControlPoint] = Field(description="one for each run that it was scanned in, oldest first")
