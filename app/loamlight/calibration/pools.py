"""What a calibration learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from loamlight.arrays import Floats, Indices, Mask
from loamlight.errors import InputError
from loamlight.spectra import Spectra

FEWEST_LABELS = 10


def check_count(labeled: int) -> None:
    if labeled < FEWEST_LABELS:
        raise InputError(
            f"Calibration needs at least {FEWEST_LABELS} labeled samples, and there are {labeled};"
            " add reference values, or hold fewer samples out."
        )


@dataclass(frozen=True, eq=False)
class Labels:
    """The labeled pool without its spectra, which is enough to tell whether a job can succeed."""

    ids: Sequence[str]
    values: Floats
    groups: Sequence[str] | None = None  # such as each sample's site

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Indices | Mask) -> Self:
        chosen = np.arange(len(self))[rows].tolist()
        groups = None if self.groups is None else [self.groups[row] for row in chosen]
        return replace(self, ids=[self.ids[row] for row in chosen], values=self.values[rows], groups=groups)

    def check(self) -> None:
        check_count(len(self))
        if not np.ptp(self.values):
            raise InputError(
                f"The target is constant: every reference value is {self.values[0]:g}. Add samples whose values differ."
            )


@dataclass(frozen=True, eq=False)
class Pools:
    """One row a sample, in reflectance, with replicate scans already averaged."""

    labels: Labels
    labeled: Spectra
    unlabeled: Spectra
    instruments: tuple[str, ...] = ()  # that scanned the labeled samples, where known

    @classmethod
    def of(cls, spectra: Spectra, values: ArrayLike, groups: Sequence[str] | None = None) -> Self:
        """A sample whose value is NaN goes to the unlabeled pool."""
        y = np.asarray(values, float)
        if y.shape != (len(spectra),) or (groups is not None and len(groups) != len(y)):
            raise InputError(
                f"There are {len(spectra)} spectra; give one value (or NaN) and at most one group for each."
            )
        known = np.isfinite(y)
        return cls(Labels(spectra.ids, y, groups)[known], spectra[known], spectra[~known])

    def only(self, rows: Indices | Mask) -> Self:
        """The same pools with only these labeled samples."""
        return replace(self, labels=self.labels[rows], labeled=self.labeled[rows])
