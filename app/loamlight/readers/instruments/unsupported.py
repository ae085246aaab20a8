"""Binary formats that are not read, but are known well enough to say which export to use."""

import re

from loamlight.errors import InputError
from loamlight.readers.reading import Reading
from loamlight.readers.state import ReadState
from loamlight.schemas.readings import File


def recognises(file: File, state: ReadState) -> bool:
    return _advice(file) is not None


def read(file: File, state: ReadState) -> Reading:
    raise InputError(f"{_advice(file)}, and send that.")


def _advice(file: File) -> str | None:
    head, name = file.content[:128], file.name.lower()
    if re.match(rb"RD[ABX][23]\n|[ABX]\n\0\0\0[\2\3]", head) or name.endswith((".rda", ".rdata", ".rds")):
        return "This is an R data file, which cannot be read; in R, export the table with write.csv"
    if head.startswith(b"MATLAB ") and b"MAT-file" in head:
        return "This is a MATLAB file, which cannot be read; in MATLAB, export the table as CSV with writetable"
    if head.startswith(b"PEPE") or (head.startswith(b"PE ") and b"BINARY" in head):
        return "This is a Perkin Elmer file, which cannot be read; in Spectrum, export it as JCAMP-DX or CSV"
    if b"\0" not in head or head.startswith((b"\xff\xfe", b"\xfe\xff")):  # text
        return None
    if head.startswith((b"Spectral Data File", b"Spectral Exte File")):
        return "This is a Thermo OMNIC file, which cannot be read; in OMNIC, save it as JCAMP-DX or CSV"
    # The second byte is the version, and the eighth the top of the number of points.
    if (head[1:2] == b"K" and head[7:8] == b"\0") or (head[1:2] in (b"L", b"M") and name.endswith(".spc")):
        return "This is a Galactic (Thermo GRAMS) SPC file, which cannot be read; export it as JCAMP-DX or CSV"
    if name.endswith((".nir", ".cal", ".da")):  # these have no signature
        return "This looks like a Foss file, which cannot be read; in WinISI or Vision, export it as JCAMP-DX or text"
    return None
