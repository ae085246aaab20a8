"""Reading the files of one upload."""

import csv
import gzip
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from loamlight.errors import InputError
from loamlight.readers.instruments import asd
from loamlight.readers.options import NO_OPTIONS, ReadOptions
from loamlight.readers.reading import File, Reading, Reference
from loamlight.readers.scans import Label, read_scans


def read_files(files: Sequence[File], options: ReadOptions = NO_OPTIONS, *, spectra_only: bool = False) -> Reading:
    reading, problems = Reading(), []
    for position, file in enumerate(files):
        try:
            part = asd.read(file, options) if asd.recognises(file) else _table(file, options)
        except ValueError as error:
            problems.append(f"{file.name}: {error}")
            continue
        reading.scans += [replace(scan, upload=position, file=file.name) for scan in part.scans]
        reading.references += part.references
        reading.metadata |= part.metadata
        reading.sources += part.sources
        reading.notes += part.notes
    if problems:
        raise InputError(*problems)
    return reading


def _table(file: File, options: ReadOptions) -> Reading:
    content = gzip.decompress(file.content) if file.content[:2] == b"\x1f\x8b" else file.content
    header, *rows = csv.reader(content.decode().splitlines())
    first = next((i for i, cell in enumerate(header) if cell[:1].isdigit()), len(header))
    reading = Reading()
    if header[first:]:
        values = np.array([row[first:] for row in rows], float)
        reading = read_scans("CSV", np.array(header[first:], float), values, [Label(row[0]) for row in rows], options)
    for row in rows:
        for name, cell in zip(header[1:first], row[1:first], strict=True):
            try:
                reading.references.append(Reference(row[0], name.lower(), float(cell)))
            except ValueError:
                if cell:
                    reading.metadata.setdefault(row[0], {})[name.lower()] = cell
    return reading
