"""The models_store folder. A file is named by its SHA-256, so writing it twice is harmless and damage shows."""

import errno
import hashlib
from contextlib import suppress
from pathlib import Path

from loamlight.atomic import atomically, scratch_folder
from loamlight.errors import DiskFullError, UnavailableError


class ModelFiles:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self.folder = folder

    def path(self, sha256: str) -> Path:
        return self.folder / f"{sha256}.safetensors"

    def write(self, content: bytes) -> str:
        sha256 = hashlib.sha256(content).hexdigest()
        try:
            with atomically(self.path(sha256)) as stream:
                stream.write(content)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise DiskFullError("The model store's disk is full; free some space and try again.") from error
            raise UnavailableError(f"The model store cannot be written ({error.strerror}).") from error
        return sha256

    def read(self, sha256: str) -> bytes:
        path, remedy = self.path(sha256), "Restore it from a backup, or promote another version."
        try:
            content = path.read_bytes()
        except OSError as error:
            raise UnavailableError(f"The model file {path.name} cannot be read ({error.strerror}). {remedy}") from error
        if hashlib.sha256(content).hexdigest() != sha256:
            raise UnavailableError(f"The model file {path.name} is damaged. {remedy}")
        return content

    def is_writable(self) -> bool:
        with suppress(OSError), scratch_folder(self.folder) as scratch:
            (scratch / "probe").write_bytes(b"ready")
            return True
        return False
