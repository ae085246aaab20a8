"""Spectra Vista (SVC) .sig files. The columns are wavelength, white reference, target and percent reflectance."""

import re

from loamlight.errors import InputError
from loamlight.readers.instruments import text
from loamlight.readers.names import stem
from loamlight.readers.reading import Reading
from loamlight.readers.scans import ScanFacts, read_scans
from loamlight.readers.state import ReadState
from loamlight.schemas.readings import File

FULL_RANGE_MODELS = re.compile(r"HR-?(640|768|1024)(?!si)")
FULL_RANGE_END_NM = 2480


def recognises(file: File, state: ReadState) -> bool:
    return b"/*** Spectra Vista" in file.content[:64]


def read(file: File, state: ReadState) -> Reading:
    header, lines = text.header_and_data(file.content, "=")
    wavelengths, _, _, percent = text.columns_of(lines, 4)
    model = header.get("instrument", "")
    # No band count is stated, so only the model tells where the scan should end.
    if FULL_RANGE_MODELS.search(model) and wavelengths[-1] < FULL_RANGE_END_NM:
        raise InputError(text.TRUNCATED.format(f"this full-range scan ends at {wavelengths[-1]:g} nm"))

    serial = re.search(r": *(\w+)", model)
    removed = re.search(r"Overlap: Remove @ (\d{3,4}), ?(\d{3,4})", header.get("factors", ""))
    facts = ScanFacts(
        stem(file.name),
        splices=[float(cut) for cut in removed.groups()] if removed else (),
        instrument=text.instrument("SVC", serial[1] if serial else model),
        taken_at=text.time_of(text.of_target(header.get("time", "")), *text.LOCAL_TIMES),
    )
    values = percent[None].copy()
    return read_scans(
        "SVC", wavelengths, values, [facts], state.options, unit="nm", quantity="percent", by_detector=True
    )
