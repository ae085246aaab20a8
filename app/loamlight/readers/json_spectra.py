"""Spectra sent as JSON."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.names import checked_id, quoted
from loamlight.readers.options import NO_OPTIONS, ReadOptions
from loamlight.readers.reading import Reading
from loamlight.readers.scans import Label, read_scans


class JsonSpectrum(BaseModel):
    """One scan. Several with the same `sample_id` are replicates."""

    model_config = ConfigDict(
        coerce_numbers_to_str=True,
        json_schema_extra={
            "examples": [
                {
                    "sample_id": "S1",
                    "wavelengths": [400, 700, 1000, 1300, 1600, 1900, 2200, 2500],
                    "values": [0.08, 0.27, 0.36, 0.42, 0.45, 0.39, 0.41, 0.35],
                    "splices": [1000, 1800],
                }
            ]
        },
    )

    sample_id: str = Field(min_length=1, max_length=limits.ID_CHARACTERS)
    wavelengths: list[float] = Field(max_length=limits.BANDS, description="In nm or µm, in any order.")
    values: list[float | None] = Field(max_length=limits.BANDS, description="One for each wavelength.")
    splices: list[float] = Field([], max_length=8, description="Where one detector hands over to the next, in nm.")


def read_json(spectra: Sequence[JsonSpectrum], options: ReadOptions = NO_OPTIONS) -> Reading:
    reading = Reading()
    for s in spectra:
        if len(s.values) != len(s.wavelengths):
            raise InputError(
                f"Spectrum {quoted(s.sample_id)} has {len(s.wavelengths)} wavelengths but {len(s.values)} values; give one for each."
            )
        part = read_scans(
            "JSON",
            np.array(s.wavelengths),
            np.array([s.values], float),
            [Label(checked_id(s.sample_id), splices=s.splices)],
            options,
        )
        reading.scans += part.scans
        reading.sources, reading.notes = part.sources, part.notes
    return reading
