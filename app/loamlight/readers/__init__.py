"""Bytes in, scans and reference values out: either all that an upload holds, or one refusal with all its problems."""

from loamlight.readers.json_spectra import JsonSpectrum, read_json
from loamlight.readers.options import ReadOptions
from loamlight.readers.reading import Reading
from loamlight.readers.tables.cells import as_text
from loamlight.readers.tables.export import ExportRow, write_table
from loamlight.readers.upload import read_files
from loamlight.schemas.readings import File, Quantity, Reference, Source

__all__ = [
    "ExportRow",
    "File",
    "JsonSpectrum",
    "Quantity",
    "ReadOptions",
    "Reading",
    "Reference",
    "Source",
    "as_text",
    "read_files",
    "read_json",
    "write_table",
]
