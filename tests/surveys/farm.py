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
        "Bulk density (g/cm3)": [1.2, 1.4, 1.5] * 40,
        "Coarse fragments (%)": [0, 10, 20] * 40,
        "Lat": (52.4 + spots[cores, 0]).round(6),
        "Lon": (13.1 + spots[cores, 1]).round(6),
    }
    spectra.values[1] = 0.99  # the white panel
    return spectra, carbon, table(spectra, **columns)
