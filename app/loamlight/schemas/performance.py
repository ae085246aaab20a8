"""A served model against reference values that arrived later."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from loamlight.schemas.base import Body, Deferred, Moment
from loamlight.schemas.metrics import Scores
from loamlight.schemas.names import Name


class CheckSamples(Body):
    """Which later reference values count."""

    dataset: Name | None = Field(None, description="holds them; by default the one that the version was trained on")
    since: Moment | None = Field(None, description="of prediction, inclusive; in UTC unless it has an offset")
    until: Moment | None = Field(None, description="exclusive")
    flagged: bool = Field(True, description="count results that were for review though their scans were sound")


class PerformanceQuery(CheckSamples):
    version: int | None = Field(None, ge=1, lt=2**31, description="by default the one that is served")


class Correction(CheckSamples):
    slope: bool = Field(False, description="correct the slope as well as the bias")


class Test(Deferred):
    value: float
    limit: float = Field(description="how far it may lie from 0 (bias) or 1 (slope), or how large it may be (SEP)")
    passed: bool


class Point(Deferred):
    sample_id: str
    predicted_at: datetime
    predicted: float
    reference: float
    error: float = Field(description="predicted minus reference")
    zone: Literal["in_control", "warning", "action"]


class Shift(Deferred):
    """A bias that began during the period."""

    position: int = Field(description="in `points`, of the first one that has it")
    since: datetime
    bias: float = Field(description="from then on")
    bias_before: float


class Performance(Deferred):
    scores: Scores | None
    bias: Test | None = Field(None, description="the three tests need five samples")
    slope: Test | None = Field(None, description="of reference against predicted")
    sep: Test | None = None
    shift: Shift | None = None
    warning_limit: float = Field(description="2 x the SEP expected from cross-validation")
    action_limit: float = Field(description="3 x")
    points: list[Point] = Field(description="the control chart, in order of prediction")

    def failures(self) -> list[str]:
        tests = {"bias": self.bias, "slope": self.slope, "sep": self.sep}
        return [name for name, test in tests.items() if test and not test.passed] + (["shift"] if self.shift else [])


class PerformanceView(Performance):
    model: str
    version: int
    dataset: str
    left_out: dict[str, int] = Field(
        description="how many samples with a value and a prediction do not count, by reason"
    )
