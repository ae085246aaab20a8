"""Moist copies of dry soils' spectra.

Part of the surface lies under a film of water, as in Bablet et al. (2018), "MARMIT: A multilayer radiative transfer
model of soil reflectance to estimate surface soil moisture content in the solar domain (400-2500 nm)".
"""

from functools import cache
from pathlib import Path

import numpy as np

from loamlight.arrays import Floats

FILM_CM = (0.0003, 0.012)  # the film's thickness, drawn evenly in its logarithm
INNER_REFLECTANCE = (0.3, 0.55)  # the share of light that the film's surface sends back to the soil
MOST_SHEEN = 0.02  # what that surface reflects without the light ever reaching the soil
MOST_SHADE = 0.3  # in log reflectance; a moist soil clumps, and its crumbs cast shadows
BAND_SHIFT_NM = 8  # tables of water's absorption, and so do temperatures, disagree on its peaks by this much


def water_absorption(wavelengths: Floats) -> Floats:
    """Liquid water's absorption coefficient per cm, at wavelengths in nm."""
    return np.interp(wavelengths, *_table())


def under_film(reflectance: Floats, transmittance: Floats, inner_reflectance: Floats) -> Floats:
    """The reflectance of soil under a film. `transmittance` is the film's, down and up again."""
    returned = reflectance * transmittance
    return (1 - inner_reflectance) * returned / (1 - inner_reflectance * returned)


def wetted(wavelengths: Floats, dry: Floats, random: np.random.Generator) -> Floats:
    """Each row of reflectance at a random moisture, from barely damp to wet."""

    def drawn(lowest: float, highest: float) -> Floats:
        return random.uniform(lowest, highest, (len(dry), 1))

    absorption = water_absorption(wavelengths + drawn(-BAND_SHIFT_NM, BAND_SHIFT_NM))
    transmittance = np.exp(-2 * absorption * np.exp(drawn(*np.log(FILM_CM))))
    wet, wet_share = under_film(np.clip(dry, 0, 1), transmittance, drawn(*INNER_REFLECTANCE)), drawn(0, 1)
    return (dry + wet_share * (wet - dry)) * np.exp(-drawn(0, MOST_SHADE)) + wet_share * drawn(0, MOST_SHEEN)


@cache
def _table() -> tuple[Floats, Floats]:
    wavelengths, absorption = np.loadtxt(Path(__file__).with_name("water_absorption.csv"), delimiter=",", unpack=True)
    return wavelengths, absorption
