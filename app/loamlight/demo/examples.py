"""Files of real soils, as a lab would have them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from loamlight.arrays import Indices
from loamlight.demo.soils import load_soils
from loamlight.errors import ConflictError
from loamlight.readers import ExportRow, write_table
from loamlight.schemas.readings import File
from loamlight.spectra import Spectra

POOL, ANALYSED, NEW = 200, 60, 20


def spectra_file(name: str, spectra: Spectra) -> File:
    rows = (ExportRow(sample_id, values) for sample_id, values in zip(spectra.ids, spectra.values, strict=True))
    return File(name, b"".join(write_table(spectra.wavelengths, rows)))


def write_examples(folder: Path) -> Iterator[Path]:
    soils, carbon = load_soils()
    pool, new = np.split(np.random.default_rng(0).permutation(len(soils))[: POOL + NEW], [POOL])

    def sheet(name: str, rows: Indices) -> File:
        lines = ["sample_id,SOC (%)", *(f"{soils.ids[row]},{carbon[row]:.3f}" for row in rows), ""]
        return File(name, "\n".join(lines).encode())

    files = [
        spectra_file("scans.csv", soils[pool]),
        sheet("results.csv", pool[:ANALYSED]),
        spectra_file("new-scans.csv", soils[new]),
        sheet("new-results.csv", new),
    ]
    if taken := [file.name for file in files if (folder / file.name).exists()]:
        raise ConflictError(f"{folder} holds a {taken[0]} already; name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        (folder / file.name).write_bytes(file.content)
        yield folder / file.name
