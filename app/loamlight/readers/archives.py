"""Zip and gzip archives, unpacked in memory within the upload's allowance."""

import gzip
import io
import re
import zipfile
import zlib

from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.problems import in_doubt
from loamlight.readers.reading import Reading
from loamlight.readers.state import ReadState
from loamlight.schemas.readings import File

ENCRYPTED, UTF8_NAME = 0x1, 0x800  # flags of an entry
UNREAD = "\ufffd"  # stands before the code of a byte that is no letter in the names' encoding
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
            name = re.sub(r"(?i)(?<=.)\.gz$", "", file.name)
            return [File(name, _gunzipped(file.content, state.allowed.unpacked_bytes))]
        return _unzipped(file, state) if is_zip(file) else None
    except InputError:
        raise
    except _DAMAGE:
        raise InputError("The archive or workbook is truncated or damaged; save it and send it again.") from None


def _unzipped(file: File, state: ReadState) -> list[File] | None:
    # Opening an archive loads its whole directory, in which every folder has an entry too.
    limits.enforce(file.content.count(ZIP_ENTRY) // 2, limits.FILES, "files")
    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
        state.allowed.unpacked_bytes.spend(sum(entry.file_size for entry in entries))
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            return None
        state.allowed.files.spend(len(entries))
        if any(entry.flag_bits & ENCRYPTED for entry in entries):
            raise InputError("The archive is protected by a password; pack it again without one.")
        if any(entry.compress_type not in ZIP_METHODS for entry in entries):
            raise InputError("The archive uses an unusual compression method; pack it again with Deflate.")
        # Asking for the declared size bounds what an entry that lies about it can unpack.
        encoding = state.options.zip_encoding or "utf-8"
        return [
            File(f"{file.name}/{_name_of(entry, encoding)}", archive.open(entry).read(entry.file_size + 1))
            for entry in entries
        ]


def _name_of(entry: zipfile.ZipInfo, encoding: str) -> str:
    """macOS and Linux write UTF-8 without marking it, and Windows a DOS code page, which hardly ever passes for it."""
    if entry.flag_bits & UTF8_NAME:
        return entry.filename
    name = entry.orig_filename.encode("cp437").decode(encoding, "surrogateescape")
    return re.sub("[\udc80-\udcff]", lambda byte: f"{UNREAD}{ord(byte[0]) & 0xFF:x}", name)


def refuse_unread_names(file: File, reading: Reading) -> None:
    """The letters of a folder or a lab sheet do not matter, but those of a sample id do."""
    if UNREAD in file.name and any(UNREAD in scan.name for scan in reading.scans):
        problem = (
            "The name, which is the sample's id, has letters that cannot be read. Name the code page of the zip in"
            " `zip_encoding`, such as cp850 for Windows in Western Europe, or send the files loose."
        )
        raise InputError(in_doubt(problem, "zip_encoding"))


def _gunzipped(content: bytes, allowance: limits.Allowance) -> bytes:
    """A gzip file does not reliably state its size, so it is read to just past what is allowed."""
    with gzip.open(io.BytesIO(content)) as stream:
        unpacked = stream.read(allowance.left + 1)
    allowance.spend(len(unpacked))
    return unpacked
