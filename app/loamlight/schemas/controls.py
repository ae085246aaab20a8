"""Control soils: one stable sample, scanned with every run."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from loamlight.schemas.base import Body, View
from loamlight.schemas.names import SampleId

BRIGHTNESS = "brightness"

ControlState = Literal["passed", "failed", "not_checked"]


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
    run_id: str | None = Field(description="null if the scans came with an order")
    order: str | None = None
    created_at: datetime
    taken_at: datetime | None = Field(None, description="by the instrument's clock")
    instrument: str | None = Field(description="null if its files do not name it")
    bands: str
    state: ControlState = Field(description="`not_checked` until the soil has limits on this instrument")
    failed: bool
    readings: list[ControlReading]


class ControlView(View):
    sample_id: str
    created_at: datetime
    limits_since: datetime | None
    instruments: list[ControlPoint] = Field(description="the newest check on each, which gives its state")


class ControlChart(ControlView):
    points: list[ControlPoint] = Field(description="one for each check, in the order of their arrival")
