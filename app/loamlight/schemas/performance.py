"""A served model against reference values that arrived later."""

from typing import Literal

from pydantic import BaseModel, Field

from loamlight.schemas.metrics import Scores


class Test(BaseModel):
    value: float
    limit: float = Field(description="how far it may lie from 0 (bias) or 1 (slope), or how large it may be (SEP)")
    passed: bool


class Point(BaseModel):
    sample_id: str
    predicted: float
    reference: float
    error: float = Field(description="predicted minus reference")
    zone: Literal["in_control", "warning", "action"]


class Performance(BaseModel):
    scores: Scores | None
    bias: Test | None = Field(None, description="the three tests need five samples")
    slope: Test | None = Field(None, description="of reference against predicted")
    sep: Test | None = None
    warning_limit: float = Field(description="2 x the SEP expected from cross-validation")
    action_limit: float = Field(description="3 x")
    points: list[Point] = Field(description="the control chart, in order of prediction")


class PerformanceView(Performance):
    model: str
    version: int
    dataset: str
