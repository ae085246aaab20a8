"""What a prediction says about one sample."""

from pydantic import Field

from loamlight.schemas.base import Deferred
from loamlight.schemas.flags import Flag, Status


class Estimate(Deferred):
    """One sample's estimate and interval, in the unit of the reference values."""

    sample_id: str
    status: Status = Field(description="`ok`, `review` or `rejected`, as its flags say")
    value: float | None = Field(description="null when rejected")
    lower: float | None
    upper: float | None
    flags: list[Flag]
    novelty: float = Field(description="distance from the calibration spectra; 1 is usual")
    known_group: bool = Field(
        False, description="the sample names a group that the model learned from, and has its interval"
    )
    class_name: str | None = None
    class_probabilities: dict[str, float] | None = Field(None, description="by class name")
    texture_class: str | None = Field(None, description="USDA's, for clay, silt and sand in a panel")
