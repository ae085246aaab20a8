"""What is particular to each spectral region. A model keeps the value that it was trained with."""

from dataclasses import dataclass

from loamlight.arrays import Floats

Range = tuple[float, float]  # nm


@dataclass(frozen=True)
class Region:
    name: str
    quiet_range: Range  # instruments are noisy beyond it
    water_vapour: tuple[Range, ...]  # where the atmosphere absorbs sunlight
    dim_from: float | None  # nm; little sunlight arrives beyond it
    view_step: float  # nm between the bands that `auto` works on
    bin_width: float  # nm, of the bins in which spectra are compared
    darkest: float  # these two bound the mean reflectance of anything but a closed shutter or a white panel
    brightest: float
    quiet_roughness: float  # in reflectance; less is never called noise
    leaf_contrasts: tuple[Range, ...]  # pairs of wavelengths where leaves are bright and dark, the best first
    leaf_margin: float
    disagreement: float  # between replicates, as a share of their reflectance; repacking a sample does less
    least_disagreement: float  # in reflectance


VIS_NIR = Region(
    name="vis_nir",
    quiet_range=(400, 2450),
    water_vapour=((1340, 1460), (1790, 1980)),
    dim_from=2350,
    view_step=10,
    bin_width=20,
    darkest=0.005,
    brightest=0.9,
    quiet_roughness=0.002,
    leaf_contrasts=((790, 670), (1110, 1450)),  # the red edge, and water
    leaf_margin=0.3,
    disagreement=0.15,
    least_disagreement=0.01,
)


def region_of(wavelengths: Floats) -> Region:
    return VIS_NIR
