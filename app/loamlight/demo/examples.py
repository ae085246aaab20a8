"""Files of real soils, as a lab would have them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from loamlight.arrays import Floats, Indices
from loamlight.demo.soils import load_soils
from loamlight.errors import ConflictError
from loamlight.readers import ExportRow, write_table
from loamlight.schemas.readings import File
from loamlight.spectra import Spectra

POOL, ANALYSED, NEW, ORDERED = 200, 60, 20, 60

FIELD_SHEET = "sample_id,year,stratum,area (ha),core,depth (cm),bulk density (g/cm3)"
DENSITIES = {"0-10": 1.15, "10-30": 1.3, "30-45": 1.4}  # g/cm3, by layer
AREAS = {"Valley": 150, "Slope": 50}  # ha
COMPACTION = {2020: 1, 2025: 1.08}
CORES = 12  # in each stratum
SURVEYED = len(DENSITIES) * len(AREAS) * CORES * len(COMPACTION)


def spectra_file(name: str, spectra: Spectra) -> File:
    rows = (ExportRow(sample_id, values) for sample_id, values in zip(spectra.ids, spectra.values, strict=True))
    return File(name, b"".join(write_table(spectra.wavelengths, rows)))


def write_examples(folder: Path) -> Iterator[Path]:
    soils, carbon = load_soils()
    shuffled = np.random.default_rng(0).permutation(len(soils))
    pool, new, ordered, surveyed, _ = np.split(shuffled, np.cumsum([POOL, NEW, ORDERED, SURVEYED]))

    def sheet(name: str, rows: Indices) -> File:
        return _table(name, "sample_id,SOC (%)", (f"{soils.ids[row]},{carbon[row]:.3f}" for row in rows))

    files = [
        spectra_file("scans.csv", soils[pool]),
        sheet("results.csv", pool[:ANALYSED]),
        spectra_file("new-scans.csv", soils[new]),
        sheet("new-results.csv", new),
        spectra_file("order-scans.csv", soils[np.sort(ordered)]),
        sheet("order-values.csv", np.sort(ordered)),
        spectra_file("survey-scans.csv", soils[surveyed]),
        sheet("survey-values.csv", surveyed),
        _table("survey-sheet.csv", FIELD_SHEET, _made_up_layers(soils[surveyed].ids, carbon[surveyed])),
    ]
    if taken := [file.name for file in files if (folder / file.name).exists()]:
        raise ConflictError(f"{folder} holds a {taken[0]} already; name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        (folder / file.name).write_bytes(file.content)
        yield folder / file.name


def _table(name: str, header: str, lines: Iterable[str]) -> File:
    return File(name, "\n".join([header, *lines, ""]).encode())


def _made_up_layers(ids: Sequence[str], carbon: Floats) -> Iterator[str]:
    """Richer soils tend to lie higher and in the valley. Between the years the soil is compacted, and gains nothing."""
    random = np.random.default_rng(0)
    richest_first = np.argsort(-carbon * random.lognormal(0, 0.15, len(carbon)))
    places = product(DENSITIES, AREAS, range(1, CORES + 1), COMPACTION)
    for row, (depth, stratum, core, year) in zip(richest_first, places, strict=True):
        density = DENSITIES[depth] * COMPACTION[year] * random.lognormal(0, 0.02)
        yield f"{ids[row]},{year},{stratum},{AREAS[stratum]},{stratum} {core},{depth},{density:.2f}"
