"""Zip and gzip archives, unpacked in memory within the upload's allowance."""

import gzip
import io
import re
import zipfile
import zlib

from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.state import ReadState
from loamlight.schemas.readings import File

ENCRYPTED = 0x1  # a flag of an entry
ZIP_ENTRY = b"PK\x01\x02"
# The standard library unpacks the other methods without a bound on memory.
ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, OverflowError, ValueError)
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def is_zip(file: File) -> bool:
    return file.content.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def members(file: File, state: ReadState) -> list[File] | None:
    """The files in an archive, or None for any other file, such as a workbook."""
    try:
        if file.content.startswith(b"\x1f\x8b"):
            return [File(re.sub(r"(?i)(?<=.)\.gz$", "", file.name), _gunzipped(file.content, state.unpacked_bytes))]
        return _unzipped(file, state) if is_zip(file) else None
    except InputError:
        raise
    except _DAMAGE:
        raise InputError("The archive or workbook is truncated or damaged; save it and send it again.") from None


def _unzipped(file: File, state: ReadState) -> list[File] | None:
    # Opening an archive loads its whole directory, in which every folder has an entry too.
    limits.enforce(file.content.count(ZIP_ENTRY) // 2, limits.FILES, "files")
    with zipfile.ZipFile(io.BytesIO(file.content), metadata_encoding=state.options.encoding) as archive:
        entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
        state.unpacked_bytes.spend(sum(entry.file_size for entry in entries))
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            return None
        state.files.spend(len(entries))
        if any(entry.flag_bits & ENCRYPTED for entry in entries):
            raise InputError("The archive is protected by a password; pack it again without one.")
        if any(entry.compress_type not in ZIP_METHODS for entry in entries):
            raise InputError("The archive uses an unusual compression method; pack it again with Deflate.")
        # Asking for the declared size bounds what an entry that lies about it can unpack.
        return [
            File(f"{file.name}/{entry.filename}", archive.open(entry).read(entry.file_size + 1)) for entry in entries
        ]


def _gunzipped(content: bytes, allowance: limits.Allowance) -> bytes:
    """A gzip file does not reliably state its size, so it is read to just past what is allowed."""
    with gzip.open(io.BytesIO(content)) as stream:
        unpacked = stream.read(allowance.left + 1)
    allowance.spend(len(unpacked))
    return unpacked
