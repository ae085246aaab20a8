"""Work that needs no reference values, kept for the next property that is fitted to the same spectra."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from loamlight.arrays import Floats

T = TypeVar("T")
MOST_BYTES = 500 * 2**20


@dataclass
class Memo:
    kept: dict[bytes, Any] = field(default_factory=dict)
    size: int = 0

    def once(self, inputs: Sequence[Floats], compute: Callable[[], T], size: int) -> T:
        """Compute a result, or recall it for the same inputs.

        `size` is about how many bytes the result takes. A full memo keeps no more.
        """
        digest = hashlib.sha256()
        for array in inputs:
            digest.update(f"{array.shape}".encode() + array.tobytes())
        if (key := digest.digest()) in self.kept:
            return cast(T, self.kept[key])
        result = compute()
        if self.size + size <= MOST_BYTES:
            self.kept[key], self.size = result, self.size + size
        return result
