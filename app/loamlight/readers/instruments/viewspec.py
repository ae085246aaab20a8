"""Text exports of ASD's ViewSpec: a table with a column for each scan, below the headers of its source files, if any.

A header describes its source file, not the export, so it says nothing about the quantity.
"""

import re
from dataclasses import replace

from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.decoding import ASCII_FORMAT, lines_of
from loamlight.readers.instruments import text
from loamlight.readers.names import stem
from loamlight.readers.reading import Reading
from loamlight.readers.state import ReadState
from loamlight.readers.tables.delimited import text_table
from loamlight.readers.tables.table import read_table
from loamlight.schemas.names import clean_id
from loamlight.schemas.readings import File
from loamlight.spectra.scan import Scan

HEADER_START = b"Text conversion of header file"
HEADER_BYTES = 4096
RANGE_ENDS_NM = (1050, 1075, 1800, 2500)
ROUND_NM = 25  # a range that someone trimmed ends on a multiple of this
_COLUMN_NAMES = re.compile(rb"(?<![^\r\n])Wavelength[ \t;,]")
_BAND = re.compile(rb" *(\d{3,4})")
_BARE_EXPORT = re.compile(rb"\s*Wavelength[\t;,][^\r\n\t;,]+\.(asd|\d{3})(\.[a-z]{3})? *[\r\n\t;,]")


def recognises(file: File, state: ReadState) -> bool:
    head = file.content[:1024]
    return HEADER_START in head or bool(_BARE_EXPORT.match(head))


def read(file: File, state: ReadState) -> Reading:
    names = _COLUMN_NAMES.search(file.content, 0, limits.INSTRUMENT_TEXT_BYTES)
    if not names:
        raise InputError("No line starts with `Wavelength`; export again in full, with wavelengths and column titles.")
    above = file.content[: names.start()]
    # Empty lines stand in for the headers, which hold NULs, so that rows keep their numbers.
    table = text_table(File(file.name, b"\n" * len(above.splitlines()) + file.content[names.start() :]), state.options)
    _refuse_if_truncated(file.content, above, table.ends_with_newline)
    reading = read_table(replace(table, format="ASD text export"), stem(file.name), state)
    scans = reading.scans
    if len(scans) == 1:
        name = clean_id(stem(file.name))
        scans[0] = replace(scans[0], sample_id=name, name=name)

    headers = ["\n".join(lines_of(header[:HEADER_BYTES], ASCII_FORMAT)) for header in above.split(HEADER_START)[1:]]
    if len(headers) in (1, len(scans)):
        reading.scans = [_described(scan, headers[index % len(headers)]) for index, scan in enumerate(scans)]
    if len(headers) == 1:  # the time is that of the first scan only
        reading.scans[1:] = [replace(scan, taken_at=None) for scan in reading.scans[1:]]
    return reading


def _refuse_if_truncated(content: bytes, header: bytes, ends_with_newline: bool) -> None:
    content = content.rstrip()
    if not (band := _BAND.match(content, max(content.rfind(b"\n"), content.rfind(b"\r")) + 1)):
        return
    if (last := int(band[1])) % ROUND_NM and not ends_with_newline:
        raise InputError(text.TRUNCATED.format(f"it stops in the line for {last} nm"))
    # `xmax` is the end of the plot, which may lie beyond that of the instrument.
    if (end := re.search(rb"xmax *= *(\d{1,5})", header)) and last not in RANGE_ENDS_NM and last < int(end[1]):
        raise InputError(text.TRUNCATED.format(f"it ends at {last} nm, and its header says {int(end[1])}"))


def _described(scan: Scan, header: str) -> Scan:
    def stated(pattern: str) -> str:
        return found[1] if (found := re.search(pattern, header)) else ""

    first, last = scan.wavelengths[0], scan.wavelengths[-1]
    joins = map(float, re.findall(r"Join between \w+ and \w+ was (\d{1,5})", header))
    return replace(
        scan,
        splices=tuple(sorted({join for join in joins if first < join < last})),
        instrument=text.instrument("ASD", stated(r"instrument number was +(\d+)")),
        taken_at=text.time_of(stated(r"Spectrum saved: *([^\r\n]*\d)"), "%m/%d/%Y at %H:%M:%S"),
    )
