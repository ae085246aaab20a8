"""Spectra sent as JSON."""

import struct
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, FailFast, Field, ValidateAs

from loamlight.arrays import Floats
from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.merging import merged
from loamlight.readers.options import NO_OPTIONS, ReadOptions
from loamlight.readers.problems import Problems
from loamlight.readers.quantity import Clues
from loamlight.readers.reading import Reading
from loamlight.readers.replicates import group_replicates
from loamlight.readers.scans import ScanFacts, read_scans
from loamlight.schemas.names import (
    ID_CHARACTERS,
    NAME_CHARACTERS,
    TEXT_CHARACTERS,
    ColumnName,
    clean_id,
    printable,
    quoted,
)
from loamlight.spectra import Spectra

VALUE_BYTES = 20  # about what a value and its wavelength take as JSON


def _floats(numbers: Sequence[float | None]) -> Floats:
    try:
        return np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers))  # several times faster than numpy at a list
    except struct.error:
        return np.array(numbers, float)  # null becomes NaN


def _few_entries(entries: Any) -> Any:
    """Before they are validated, since pydantic would list a fault for each of a million."""
    if isinstance(entries, dict) and len(entries) > limits.JSON_METADATA:
        raise ValueError(f"give at most {limits.JSON_METADATA} entries")
    return entries


def _as_a_cell(entry: Any) -> Any:
    """The plot 12.0 is the plot 12, as in a workbook."""
    return repr(entry).removesuffix(".0") if isinstance(entry, float) else entry


# Each list becomes an array as soon as it is parsed, so millions of Python floats never exist at once.
_BANDS = Field(max_length=limits.BANDS)
Wavelengths = Annotated[Floats, ValidateAs(Annotated[list[float], _BANDS, FailFast()], _floats)]
Values = Annotated[Floats, ValidateAs(Annotated[list[float | None], _BANDS, FailFast()], _floats)]
Entry = Annotated[
    str,
    Field(max_length=TEXT_CHARACTERS),
    AfterValidator(printable),
    BeforeValidator(_as_a_cell, json_schema_input_type=str | float),
]
Metadata = Annotated[dict[ColumnName, Entry | None], BeforeValidator(_few_entries)]
Remark = Annotated[str, Field(max_length=NAME_CHARACTERS), AfterValidator(printable)]


class JsonSpectrum(BaseModel):
    """One scan. Several with the same `sample_id` are replicates."""

    model_config = ConfigDict(
        extra="forbid",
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

    sample_id: str = Field(min_length=1, max_length=ID_CHARACTERS)
    wavelengths: Wavelengths = Field(description="In nm or µm, in any order.")
    values: Values = Field(description="One for each wavelength.")
    splices: list[float] = Field(
        [], max_length=8, fail_fast=True, description="Where one detector hands over to the next, in nm."
    )
    instrument: Remark | None = Field(None, description="Its make and serial number.")
    warnings: tuple[Remark, ...] = Field(
        (), max_length=8, fail_fast=True, description="The instrument's, such as of saturation."
    )
    metadata: Metadata = Field({}, description="Text or numbers about the sample, such as its profile or plot.")

    def facts(self, index: int) -> ScanFacts:
        return ScanFacts(
            self.sample_id, None, f"spectra.{index}", self.splices, self.instrument, warnings=self.warnings
        )


def read_json(
    spectra: Sequence[JsonSpectrum], options: ReadOptions = NO_OPTIONS, known: Spectra | None = None
) -> Reading:
    """Make scans of them. Those on one grid are judged together, as a table's rows are, and against any `known`."""
    if not spectra:
        raise InputError("There are no spectra; send at least one.")
    limits.enforce(len(spectra), limits.SCANS, "scans")
    problems = Problems()
    by_grid: dict[bytes, list[int]] = {}
    for index, spectrum in enumerate(spectra):
        if len(spectrum.values) == len(spectrum.wavelengths):
            by_grid.setdefault(spectrum.wavelengths.tobytes(), []).append(index)
        else:
            problems.add(
                f"Spectrum {quoted(spectrum.sample_id)} (spectra.{index}) has {len(spectrum.wavelengths)} wavelengths"
                f" but {len(spectrum.values)} values; give one for each."
            )

    parts = []
    for grid, indices in by_grid.items():
        facts = [spectra[index].facts(index) for index in indices]
        values = np.array([spectra[index].values for index in indices])
        with problems.gathering(f"Spectrum {facts[0]}" if len(indices) == 1 else "spectra"):
            parts.append(read_scans("JSON", np.frombuffer(grid), values, facts, options, clues=Clues(known=known)))
    problems.raise_any()

    reading = parts[0] if len(parts) == 1 else merged([(None, part) for part in parts])
    positions = (index for indices in by_grid.values() for index in indices)
    reading.scans = [scan for _, scan in sorted(zip(positions, reading.scans, strict=True))]
    for spectrum in spectra:
        if entries := {name: text for name, text in spectrum.metadata.items() if text}:
            sample_id = clean_id(spectrum.sample_id)
            reading.metadata[sample_id] = entries | reading.metadata.get(sample_id, {})
    sent = VALUE_BYTES * sum(len(spectrum.values) for spectrum in spectra)
    reading.most_band_values = limits.Allowances(sent).band_values.limit
    return group_replicates(reading, options.replicates, {})
