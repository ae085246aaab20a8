import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from uuid import uuid4


@contextmanager
def atomically(path: Path, mode: int = 0o600) -> Iterator[IO[bytes]]:
    """Write a file that is either whole or absent, even after a power cut."""
    partial = scratch_name(path.parent)
    stream = open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
    try:
        with stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.chmod(mode)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    if os.name == "posix":  # the new name is durable only once its folder is
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def write_readable(path: Path, content: bytes) -> None:
    """Write a file atomically, for other users and programs to read."""
    with atomically(path, 0o644) as stream:
        stream.write(content)


def scratch_name(folder: Path) -> Path:
    """Make a name for a temporary file.

    Not `tempfile`: on Windows it takes an unwritable folder for a name that is taken, and tries billions more.
    """
    return folder / f".{uuid4().hex}.partial"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    folder = scratch_name(parent)
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
