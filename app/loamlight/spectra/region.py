"""What is particular to each spectral region. A model keeps the value that it was trained with."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from loamlight.arrays import Floats
from loamlight.schemas.regions import RegionName
from loamlight.spectra import grid
from loamlight.spectra.units import AxisUnit, in_unit

Range = tuple[float, float]

MID_INFRARED_NM = 2_600  # a grid whose middle lies beyond is mid-infrared, however far it reaches into the near


@dataclass(frozen=True)
class Region:
    """Ranges and widths are in its `unit`."""

    name: RegionName
    unit: AxisUnit
    quantity: Literal["reflectance", "absorbance"]  # in which its scans are shown and compared
    quiet_range: Range  # instruments are noisy beyond it
    room_air: tuple[Range, ...]  # where the air in the instrument absorbs, and differently each day
    water_vapour: tuple[Range, ...]  # where the atmosphere absorbs sunlight
    dim_from: float | None  # little sunlight arrives beyond it
    filter_scale: float  # the width of a default filter, for each nm that it has in VIS-NIR
    view_step: float  # between the bands that `auto` works on
    bin_width: float  # of the bins in which spectra are compared
    darkest: float  # these two bound the mean reflectance of anything but a closed shutter or a blank
    brightest: float
    darker: float  # a scan below this share of the darkest known one's mean is on another scale
    quiet_roughness: float  # in its quantity; less is never called noise
    leaf_contrasts: tuple[Range, ...]  # pairs of wavelengths where leaves are bright and dark, the best first
    leaf_margin: float
    disagreement: float  # between replicates, as a share of their level; repacking a sample does less
    least_disagreement: float  # in its quantity

    def in_quantity(self, reflectance: Floats) -> Floats:
        return reflectance if self.quantity == "reflectance" else -np.log10(np.maximum(reflectance, self.darkest))

    def mean_reflectance(self, reflectance: Floats) -> Floats:
        """Of each row, averaged in its quantity."""
        mean: Floats = self.in_quantity(reflectance).mean(axis=1)
        return mean if self.quantity == "reflectance" else 10**-mean


VIS_NIR = Region(
    name="vis_nir",
    unit="nm",
    quantity="reflectance",
    quiet_range=(400, 2450),
    room_air=(),
    water_vapour=((1340, 1460), (1790, 1980)),
    dim_from=2350,
    filter_scale=1,
    view_step=10,
    bin_width=20,
    darkest=0.005,
    brightest=0.9,
    darker=0,
    quiet_roughness=0.002,
    leaf_contrasts=((790, 670), (1110, 1450)),  # the red edge, and water
    leaf_margin=0.3,
    disagreement=0.15,
    least_disagreement=0.01,
)

MID_INFRARED = Region(
    name="mid_infrared",
    unit="cm-1",
    quantity="absorbance",
    quiet_range=(600, 25_000),  # up to 400 nm, so that an instrument keeps whatever near-infrared it has
    room_air=((2280, 2390),),  # carbon dioxide
    water_vapour=(),
    dim_from=None,
    filter_scale=1.5,
    view_step=12,
    bin_width=32,
    darkest=0.001,
    brightest=0.9,
    darker=0.1,
    quiet_roughness=0.002,
    leaf_contrasts=(),
    leaf_margin=0,
    disagreement=0.08,
    least_disagreement=0.1,
)

REGIONS = {region.name: region for region in (VIS_NIR, MID_INFRARED)}


def region_of(wavelengths: Floats) -> Region:
    return MID_INFRARED if len(wavelengths) and (wavelengths[0] + wavelengths[-1]) / 2 > MID_INFRARED_NM else VIS_NIR


def coverage(wavelengths: Floats) -> str:
    """The range in its region's unit, for a note or a refusal."""
    return grid.describe(wavelengths, region_of(wavelengths).unit)


def wavenumber_range(wavelengths: Floats) -> str | None:
    """Describe a mid-infrared range in cm-1. None for another region."""
    return coverage(wavelengths) if region_of(wavelengths).unit == "cm-1" else None


def region_in_text(wavelength_range: str) -> tuple[RegionName, str | None]:
    """The region and range in cm-1 of a record that holds only text such as "2500-16666.7 nm"."""
    ends = np.array([float(end) for end in re.findall(r"\d+(?:\.\d+)?", wavelength_range)])
    region = region_of(ends)
    if region.unit == "nm":
        return region.name, None
    runs = zip(in_unit(ends[::2], region.unit), in_unit(ends[1::2], region.unit), strict=False)
    return region.name, ", ".join(f"{first:.5g}-{last:.5g}" for first, last in runs) + f" {region.unit}"


def wavenumbers(wavelengths: Floats, region: Region) -> list[float] | None:
    """Convert mid-infrared bands to cm-1. None for another region."""
    return in_unit(wavelengths, region.unit).tolist() if region.unit == "cm-1" else None
