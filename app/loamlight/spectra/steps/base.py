from abc import abstractmethod
from typing import Self

from pydantic import BaseModel, ConfigDict

from loamlight.spectra.value import Spectra


class BaseStep(BaseModel):
    """One preprocessing step. Its fields are its JSON form, and `apply` treats each row on its own."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    step: str

    @property
    def keeps_reflectance(self) -> bool:
        """Whether reflectance is still reflectance afterwards, so that absorbance may follow."""
        return True

    def fit(self, spectra: Spectra) -> Self:
        """A copy holding whatever this step learns from calibration spectra."""
        return self

    @abstractmethod
    def apply(self, spectra: Spectra) -> Spectra: ...
