from abc import abstractmethod
from typing import Annotated, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from loamlight.spectra.units import AxisUnit
from loamlight.spectra.value import Spectra

T = TypeVar("T")
# A field that users neither see nor set. Model files store it, so a later default cannot move their estimates.
Constant = Annotated[SkipJsonSchema[T], Field(exclude=True)]
# A step that names no unit is in nm, and is recorded without one.
StepUnit = Annotated[AxisUnit, Field(exclude_if=lambda unit: unit == "nm")]


class BaseStep(BaseModel):
    """One preprocessing step. Its fields are its JSON form, and `apply` treats each row on its own."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    step: str

    @property
    def keeps_reflectance(self) -> bool:
        """Whether reflectance is still reflectance afterwards, so that absorbance may follow."""
        return True

    @property
    def learns(self) -> bool:
        """Whether it has yet to be fitted to calibration spectra."""
        return False

    def fit(self, spectra: Spectra) -> Self:
        """A copy holding whatever this step learns from calibration spectra."""
        return self

    def settled(self, spectra: Spectra) -> Self:
        """A copy that spells out what it would choose for spectra on this grid."""
        return self

    @abstractmethod
    def apply(self, spectra: Spectra) -> Spectra: ...
