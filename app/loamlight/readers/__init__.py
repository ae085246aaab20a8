"""Bytes in, scans and reference values out: either all that an upload holds, or one refusal with all its problems."""

from loamlight.readers.json_spectra import JsonSpectrum, read_json
from loamlight.readers.names import clean_id
from loamlight.readers.options import ReadOptions
from loamlight.readers.reading import File, Quantity, Reading, Reference, Scan, Source
from loamlight.readers.tables.cells import as_text
from loamlight.readers.tables.export import ExportRow, write_table
from loamlight.readers.tables.units import agree
from loamlight.readers.upload import read_files

__all__ = [
    "ExportRow",
    "File",
    "JsonSpectrum",
    "Quantity",
    "ReadOptions",
    "Reading",
    "Reference",
    "Scan",
    "Source",
    "agree",
    "as_text",
    "clean_id",
    "read_files",
    "read_json",
    "write_table",
]
