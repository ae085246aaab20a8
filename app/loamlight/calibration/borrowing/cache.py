"""What was learned from archives, on disk. Anything here can be learned again, so no fault of it stops a training."""

import hashlib
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from loamlight import __version__
from loamlight.arrays import Tensors
from loamlight.atomic import atomically

MOST_BYTES = 2 * 2**30  # about 25 models of large archives
CHECKSUM = "checksum"


@dataclass(frozen=True)
class LessonCache:
    """A `folder` that keeps the models of archives between trainings, up to `most_bytes` in all."""

    folder: Path | None
    most_bytes: int = MOST_BYTES

    def once(self, key: object, compute: Callable[[], Tensors]) -> Tensors:
        """Read the tensors of `key`, or compute and keep them. Its `repr` must hold all that the result depends on."""
        if self.folder is None:
            return compute()
        path = self.folder / f"{hashlib.sha256(repr((__version__, key)).encode()).hexdigest()}.safetensors"
        with suppress(OSError, SafetensorError, KeyError, TypeError, ValueError):
            tensors = load_file(path)
            if tensors.pop(CHECKSUM) == _checksum(tensors):
                path.touch()
                return tensors
        tensors = {name: np.asarray(array, order="C") for name, array in compute().items()}
        with suppress(OSError):
            self._keep(path, save(tensors | {CHECKSUM: np.array(_checksum(tensors))}))
        return tensors

    def _keep(self, path: Path, content: bytes) -> None:
        """The files that were used longest ago make room."""
        path.parent.mkdir(exist_ok=True)
        total = len(content)
        for old in sorted(path.parent.iterdir(), key=lambda old: old.stat().st_mtime, reverse=True):
            total += old.stat().st_size
            if total > self.most_bytes:
                old.unlink(missing_ok=True)
        if len(content) <= self.most_bytes:
            with atomically(path) as stream:
                stream.write(content)


NO_CACHE = LessonCache(None)


def _checksum(tensors: Tensors) -> int:
    total = 0
    for name, array in sorted(tensors.items()):
        total = zlib.crc32(array.data, zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), total))
    return total
