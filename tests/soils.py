"""Made-up soils whose carbon darkens them, for tests that need no real data."""

import numpy as np

from loamlight.calibration.moisture.wetting import water_absorption
from loamlight.spectra import Spectra

COARSE = np.arange(350.0, 2501, 10)
ASD = np.arange(350.0, 2501)


def made_up_soils(count, seed=0, wavelengths=COARSE, prefix="S"):
    """The spectra and their carbon. A seed gives the same soils on any grid."""
    rng = np.random.default_rng(seed)
    carbon = rng.lognormal(0.5, 0.5, count)
    brightness, water, clay, iron = rng.uniform(0.6, 1, (4, count, 1))

    def dip(centre, width):
        return np.exp(-(((wavelengths - centre) / width) ** 2))

    rise = (0.1 + 0.5 * (1 - np.exp(-(wavelengths - 350) / 450))) * (0.7 + 0.3 * brightness)
    absorbed = 0.12 * carbon[:, None] * np.exp(-(wavelengths - 350) / 900)
    absorbed += water * (0.12 * dip(1410, 40) + 0.25 * dip(1920, 60)) + 0.2 * clay * dip(2200, 35)
    absorbed += 0.15 * iron * dip(900, 150)
    measured = (carbon * rng.lognormal(0, 0.05, count)).round(3)
    values = rise * np.exp(-absorbed) + rng.normal(0, 2e-4, (count, len(wavelengths)))
    return Spectra.of(wavelengths, values, [f"{prefix}{row:03}" for row in range(count)]), measured


def made_up_profiles(count, layers=4, farms=None, seed=0):
    """Spectra, carbon and each layer's profile. Each profile, and each farm of them, has its own look and bias."""
    spectra, carbon = made_up_soils(count * layers, seed)
    rng, values = np.random.default_rng(seed + 1000), spectra.values
    for groups in filter(None, (count, farms)):
        group = np.arange(len(carbon)) * groups // len(carbon)
        looks = rng.normal(0, 0.004, (groups, 30)) @ np.sin(np.arange(1, 31)[:, None] * COARSE / 400)
        values, carbon = values * np.exp(looks[group]), carbon + rng.uniform(0, 1.5, groups)[group]
    return spectra.with_values(values), carbon, [f"pit {row // layers}" for row in range(len(carbon))]


def soaked(spectra, water_cm=0.005):
    """Wet copies by Kubelka and Munk's theory, which is not the one that Loamlight learns from."""
    dry = spectra.values.clip(0.005, 0.99)
    ratio = 1.8 * ((1 - dry) ** 2 / (2 * dry) + 2 * water_cm * water_absorption(spectra.wavelengths))
    return spectra.with_values(1 + ratio - np.sqrt(ratio**2 + 2 * ratio))


def table(spectra, **columns):
    """A wide CSV. A column may be shorter than the table, and None is an empty cell."""
    lines = [["sample_id", *columns, *(f"{band:g}" for band in spectra.wavelengths)]]
    for row, (name, values) in enumerate(zip(spectra.ids, spectra.values.tolist(), strict=True)):
        cells = [column[row] if row < len(column) and column[row] is not None else "" for column in columns.values()]
        lines.append([name, *cells, *values])
    return "\n".join(",".join(map(str, line)) for line in lines).encode()


def as_json(spectra):
    rows = zip(spectra.ids, spectra.values.tolist(), strict=True)
    wavelengths = spectra.wavelengths.tolist()
    return {"spectra": [{"sample_id": name, "wavelengths": wavelengths, "values": values} for name, values in rows]}


def fractions(spectra):
    clay, silt = (
        np.interp(ratio, [ratio.min(), ratio.max()], [1, 48])
        for ratio in spectra.values.T[[185, 157]] / spectra.values.T[170]
    )
    return {"Clay (%)": clay, "Silt (%)": silt, "Sand (%)": 100 - clay - silt}
