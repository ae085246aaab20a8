"""Real soil spectra from LimeSoDa (Schmidinger et al., doi:10.1016/j.geoderma.2025.117337; CC BY-SA 4.0)."""

from typing import Any

from loamlight.arrays import Floats
from loamlight.errors import UnavailableError
from loamlight.spectra import Spectra
from loamlight.spectra.units import NM_PER_CM


def load_soils(name: str = "SSP.460", target: str | None = None) -> tuple[Spectra, Floats]:
    """Load one LimeSoDa set of real soils.

    Returns:
        Its reflectance spectra, and an array with each sample's value of `target`: by default organic carbon or
        matter, in %.

    Raises:
        UnavailableError: If the `limesoda` package is not installed.
    """
    table = _load(name)["Dataset"]
    bands = [column for column in table.columns if column.startswith(("wl_", "wn_"))]
    wavelengths = [float(band[3:]) if band.startswith("wl_") else NM_PER_CM / float(band[3:]) for band in bands]
    ids = [f"{name.split('.')[0]}-{row + 1:03}" for row in range(len(table))]
    values = table[f"{target}_target" if target else table.columns[0]].to_numpy(float)
    return Spectra.of(wavelengths, table[bands].to_numpy(float) / 100, ids), values


def load_positions(name: str) -> Floats:
    """Each sample's easting and northing, for a set that has them."""
    positions: Floats = _load(name)["Coordinates"].to_numpy(float)
    return positions


def _load(name: str) -> Any:
    try:
        from LimeSoDa import load_dataset
    except ModuleNotFoundError:
        raise UnavailableError(
            "The demo's soils are not installed. Install Loamlight with its `demo` extra, or `pip install limesoda`."
        ) from None
    return load_dataset(name)
