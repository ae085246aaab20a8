"""A data set as a CSV table that uploads again unchanged."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, zip_longest

import numpy as np

from loamlight.arrays import Floats
from loamlight.readers.axis import LONGEST_UNSTATED_NM
from loamlight.readers.tables import headers
from loamlight.readers.tables.application.scans import WARNING_SEPARATOR
from loamlight.readers.tables.cells import as_text
from loamlight.schemas.readings import Reference
from loamlight.spectra.units import NM_PER_CM, AxisUnit

BYTE_ORDER_MARK = "\ufeff"  # without it Excel does not read UTF-8
ABSORBANCE_DECIMALS = 14  # the logarithm's last digits are only rounding
NO_RESULT = ("", "", "")  # a value, its unit and its method


@dataclass(frozen=True, eq=False)
class ExportRow:
    """One scan, or a sample that has none. Give a sample's references and metadata with each of its scans."""

    sample_id: str
    reflectance: Floats | None = None
    name: str | None = None  # the scan's own
    splices: Sequence[float] = ()
    instrument: str | None = None
    taken_at: datetime | None = None
    warnings: Sequence[str] = ()
    references: Sequence[Reference] = ()  # several for one property are duplicate analyses
    metadata: Mapping[str, str] = field(default_factory=dict)


def write_table(
    wavelengths: Floats,
    rows: Iterable[ExportRow],
    *,
    unit: AxisUnit = "nm",
    absorbance: bool = False,
    properties: Sequence[str] = (),
    metadata: Sequence[str] = (),
) -> Iterator[bytes]:
    """A line at a time. A property's first result stands beside each scan, and its duplicates on rows without one.

    `properties` are written as given, such as `pH`, and match the references' names without case.
    """
    quantity = "absorbance" if absorbance else "reflectance"
    names = [headers.EXPORTED_ID, *headers.SCAN_COLUMNS]
    for label in properties:
        names += [_value_header(label), headers.UNIT_OF + label, headers.METHOD_OF + label]
    names += [headers.AS_METADATA + name for name in metadata]
    yield BYTE_ORDER_MARK.encode() + _line(map(_text, names), _band_headers(wavelengths.tolist(), unit))

    no_bands, seen = [""] * len(wavelengths), set()
    for row in rows:
        results = defaultdict(list)
        for item in row.references:
            results[item.property].append((_number(item.value), _text(item.unit), _text(item.method)))
        by_property = [results[label.lower()] or [NO_RESULT] for label in properties]
        first, *duplicates = list(zip_longest(*by_property, fillvalue=NO_RESULT)) or [()]
        bands = no_bands if row.reflectance is None else _band_cells(row.reflectance, absorbance)
        described = [_text(row.metadata.get(name)) for name in metadata]
        yield _line([*_scan_cells(row, quantity), *chain(*first), *described], bands)
        if duplicates and row.sample_id not in seen:
            seen.add(row.sample_id)
            unscanned = _scan_cells(ExportRow(row.sample_id), quantity)
            for analysis in duplicates:
                yield _line([*unscanned, *chain(*analysis), *described], no_bands)


def _band_headers(wavelengths: list[float], unit: AxisUnit) -> Iterator[str]:
    suffix = " nm" if wavelengths and wavelengths[-1] > LONGEST_UNSTATED_NM else ""
    for band in wavelengths:
        if unit == "nm":
            yield _number(band) + suffix
        else:  # as the instrument wrote it, if that gives this very wavelength
            short = round(NM_PER_CM / band, 8)
            yield f"{_number(short if NM_PER_CM / short == band else NM_PER_CM / band)} {unit}"


def _band_cells(reflectance: Floats, absorbance: bool) -> Iterable[str]:
    return map(repr, (np.round(-np.log10(reflectance), ABSORBANCE_DECIMALS) if absorbance else reflectance).tolist())


def _value_header(label: str) -> str:
    """The bare label, unless reading would take it for something else."""
    name = label.lower()
    simple = re.fullmatch(r"[a-z]+(_[a-z]+)*\d?", name) and headers.property_in(label).label == label
    taken = name in (*headers.SCAN_COLUMNS, "x") or name.endswith(("_unit", "_method")) or headers.is_reserved(label)
    if simple and not (taken or headers.says(headers.VALUE, name) or headers.says(headers.WAVELENGTH, label)):
        return label
    return headers.AS_VALUE + label


def _scan_cells(row: ExportRow, quantity: str) -> list[str]:
    """The id, and then `SCAN_COLUMNS`."""
    return [
        _text(row.sample_id),
        _text(row.name),
        "" if row.reflectance is None else quantity,
        " ".join(map(_number, row.splices)),
        _text(row.instrument),
        row.taken_at.isoformat() if row.taken_at else "",
        _text(WARNING_SEPARATOR.join(row.warnings)),
    ]


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _text(cell: str | None) -> str:
    return as_text(cell or "")


def _line(cells: Iterable[str], numbers: Iterable[str]) -> bytes:
    """Numbers need no quotes, and joining them is faster than having `csv` look at each."""
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return (",".join([text.getvalue().removesuffix("\r\n"), *numbers]) + "\r\n").encode()
