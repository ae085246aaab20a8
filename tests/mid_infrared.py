"""Made-up mid-infrared soils, on an even grid of wavenumbers."""

import numpy as np

from loamlight.spectra import Spectra

WAVENUMBERS = np.arange(4000.0, 599, -2)
PEAKS = ((3620, 40, 0.4), (3400, 300, 0.6), (1870, 40, 0.3), (1630, 70, 0.6), (1350, 110, 0.8), (810, 30, 0.5))


def made_up_absorbance(count, wavenumbers=WAVENUMBERS, seed=0):
    """The absorbances and their carbon."""
    rng = np.random.default_rng(seed)
    carbon = rng.lognormal(0.5, 0.4, count).round(3)

    def peak(centre, width):
        return np.exp(-(((wavenumbers - centre) / width) ** 2))

    values = rng.uniform(0.9, 1.1, (count, 1)) * (0.4 + 0.8 * peak(600, 1200)) + 0.04 * carbon[:, None] * peak(2920, 60)
    for centre, width, height in PEAKS:
        values += height * rng.uniform(0.8, 1.2, (count, 1)) * peak(centre, width)
    return (values + rng.normal(0, 3e-4, values.shape)).round(6), carbon


def as_spectra(absorbance, wavenumbers=WAVENUMBERS, ids=None):
    return Spectra.of(1e7 / wavenumbers, 10.0**-absorbance, ids)


def table(values, carbon=None, wavenumbers=WAVENUMBERS, quantity="absorbance", ids=None):
    lines = [["sample_id", "quantity", "SOC (%)", *(f"{band} cm-1" for band in wavenumbers.tolist())]]
    for row, result in enumerate(values.tolist()):
        lines.append([ids[row] if ids else f"M{row:03}", quantity, "" if carbon is None else carbon[row], *result])
    return "\n".join(",".join(map(str, line)) for line in lines).encode()
