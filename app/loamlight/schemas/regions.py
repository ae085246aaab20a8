"""The spectral region, and the fields that a mid-infrared reply has beside those in nm."""

from typing import Annotated, Literal

from pydantic import Field

RegionName = Literal["vis_nir", "mid_infrared"]
WavenumberRange = Annotated[str | None, Field(description="the range in cm-1; null unless it is mid-infrared")]
Wavenumbers = Annotated[list[float] | None, Field(description="`wavelengths` in cm-1; null unless mid-infrared")]
