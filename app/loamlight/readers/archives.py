"""Zip and gzip archives, unpacked in memory within the upload's allowance."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress

from loamlight.errors import InputError
from loamlight.readers import limits
from loamlight.readers.context import Context
from loamlight.schemas.readings import File

BLOCK_BYTES = 2**24
ENCRYPTED, UTF8_NAME = 0x1, 0x800  # flags of an entry
ZIP_ENTRY = b"PK\x01\x02"
# The standard library unpacks the other methods without a bound on memory.
ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, OverflowError, ValueError)
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def is_zip(file: File) -> bool:
    return file.content.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def members(file: File, context: Context) -> list[File] | None:
    """The files in an archive, or None for any other file, such as a workbook."""
    try:
        if file.content.startswith(b"\x1f\x8b"):
            return [File(re.sub(r"(?i)(?<=.)\.gz$", "", file.name), _gunzipped(file.content, context))]
        return _unzipped(file, context) if is_zip(file) else None
    except InputError:
        raise
    except _DAMAGE:
        raise InputError("The archive or workbook is truncated or damaged; save it and send it again.") from None


def _unzipped(file: File, context: Context) -> list[File] | None:
    # Opening an archive loads its whole directory, in which every folder has an entry too.
    limits.enforce(file.content.count(ZIP_ENTRY) // 2, limits.FILES, "files")
    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
        context.unpacked_bytes.spend(sum(entry.file_size for entry in entries))
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            return None
        context.files.spend(len(entries))
        if any(entry.flag_bits & ENCRYPTED for entry in entries):
            raise InputError("The archive is protected by a password; pack it again without one.")
        if any(entry.compress_type not in ZIP_METHODS for entry in entries):
            raise InputError("The archive uses an unusual compression method; pack it again with Deflate.")
        # Asking for the declared size bounds what an entry that lies about it can unpack.
        return [
            File(f"{file.name}/{_name(entry, context)}", archive.open(entry).read(entry.file_size + 1))
            for entry in entries
        ]


def _name(entry: zipfile.ZipInfo, context: Context) -> str:
    """Unless an entry is marked as UTF-8, `zipfile` assumes an old DOS code page. macOS writes UTF-8 unmarked."""
    if not entry.flag_bits & UTF8_NAME:
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode(context.options.encoding or "utf-8")
    return entry.filename


def _gunzipped(content: bytes, context: Context) -> bytes:
    """A gzip file does not reliably state its size, so a large one is measured before any of it is kept."""
    size, first = 0, b""
    for block in _blocks(content):
        context.unpacked_bytes.spend(len(block))
        size, first = size + len(block), first or block
    if size == len(first):
        return first
    with gzip.open(io.BytesIO(content)) as stream:
        return stream.read(size)


def _blocks(content: bytes) -> Iterator[bytes]:
    with gzip.open(io.BytesIO(content)) as stream:
        while block := stream.read(BLOCK_BYTES):
            yield block
