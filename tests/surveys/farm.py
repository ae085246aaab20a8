"""A made-up farm whose 20 cores of three layers were taken in two years."""

import numpy as np

from tests.soils import made_up_soils, table

COUNT = 120
ODD_YEAR = "=<b>2025</b> %{x}"


def farm(analysed=range(0, COUNT, 4)):
    """The spectra, their true carbon, and an upload with some of it."""
    spectra, carbon = made_up_soils(COUNT)
    cores, spots = np.arange(COUNT) // 3 % 20, np.random.default_rng(0).random((20, 2)) / 200
    columns = {
        "SOC (%)": [carbon[row] if row in analysed else None for row in range(COUNT)],
        "Year": ["2020"] * 60 + [ODD_YEAR] * 60,
        "Core": [f"C{core}" for core in cores],
        "Depth (cm)": ["0-10", "10 - 30", "30-60 cm"] * 40,
        "Fine earth bulk density (g/cm3)": [1.2, 1.4, 1.5] * 40,
        "Coarse fragments (vol %)": [0, 10, 20] * 40,
        "Lat": (52.4 + spots[cores, 0]).round(6),
        "Lon": (13.1 + spots[cores, 1]).round(6),
    }
    spectra.values[1] = 0.99  # the white panel
    return spectra, carbon, table(spectra, **columns)


def carbon_project(analysed=range(0, 144, 5)):
    """Spectra, true carbon and a field sheet: 24 points of three layers in two strata, compacted by the second year."""
    spectra, carbon = made_up_soils(144)
    rng, points, is_later = np.random.default_rng(0), np.arange(144) // 3 % 24, np.arange(144) >= 72
    columns = {
        "SOC (%)": [carbon[row] if row in analysed else None for row in range(144)],
        "Year": np.where(is_later, 2025, 2020).tolist(),
        "Stratum": np.where(points < 8, "Valley", "Slope").tolist(),
        "Area (ha)": np.where(points < 8, 150, 50).tolist(),
        "Crop": np.where(points % 2, "wheat", "grass").tolist(),
        "Core": [f"P{point}" for point in points],
        "Depth (cm)": ["0-10", "10-30", "30-45"] * 48,
        "Whole soil bulk density (g/cm3)": (rng.uniform(1.1, 1.4, 144) + 0.1 * is_later).round(2),
        "Stones (wt%)": rng.integers(0, 20, 144),
        "Lat": (52.4 + points // 6 / 1000).round(6),
        "Lon": (13.1 + points % 6 / 1000).round(6),
    }
    return spectra, carbon, columns
