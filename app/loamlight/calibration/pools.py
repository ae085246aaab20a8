"""What a calibration learns from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from loamlight.arrays import Floats, Indices, Mask, rows_by
from loamlight.calibration.groups import Columns, cells, plain
from loamlight.errors import InputError
from loamlight.spectra import Spectra
from loamlight.spectra.replicates import averaged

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
    columns: Columns = field(default_factory=dict)  # metadata, among which training looks for groups

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Indices | Mask) -> Self:
        chosen = np.arange(len(self))[rows].tolist()
        groups = None if self.groups is None else [self.groups[row] for row in chosen]
        columns = {name: [column[row] for row in chosen] for name, column in self.columns.items()}
        return replace(
            self, ids=[self.ids[row] for row in chosen], values=self.values[rows], groups=groups, columns=columns
        )

    def column(self, name: str | None) -> Sequence[str]:
        """Each sample's cell under a metadata column or an id prefix. All are empty if there is no such column."""
        return cells(name or "", self.ids, self.columns)

    def check(self) -> None:
        check_count(len(self))
        if not np.ptp(self.values):
            raise InputError(
                f"The target is constant: every reference value is {self.values[0]:g}. Add samples whose values differ."
            )


@dataclass(frozen=True, eq=False)
class Pools:
    """The labeled and unlabeled samples: one row each, in reflectance, replicates averaged. See `Pools.of`."""

    labels: Labels
    labeled: Spectra
    unlabeled: Spectra
    instruments: tuple[str, ...] = ()  # that scanned the labeled samples, where known

    @classmethod
    def of(
        cls,
        spectra: Spectra,
        values: ArrayLike,
        groups: Sequence[str] | None = None,
        *,
        metadata: Mapping[str, Sequence[object]] | None = None,
    ) -> Self:
        """Split spectra into the two pools. Rows with one id and one value are replicates, and are averaged.

        Args:
            spectra: Reflectance as a fraction, (rows, bands).
            values: Each row's reference value, (rows,). A row whose value is NaN goes to the unlabeled pool.
            groups: Each row's group, such as its site. Validation keeps a group's samples together.
            metadata: Columns by name, each with a cell for every row. Without `groups`, training looks here for them.

        Raises:
            InputError: `values`, `groups` or a column has another length than `spectra`.
        """
        y = np.asarray(values, float)
        columns = {
            plain(name): ["" if cell is None or cell != cell else plain(cell) for cell in column]
            for name, column in (metadata or {}).items()
        }
        named = None if groups is None else [plain(group) for group in groups]
        if y.shape != (len(spectra),) or any(len(column) != len(y) for column in (*columns.values(), named or y)):
            raise InputError(
                f"There are {len(spectra)} spectra; give one value (or NaN), group and metadata cell for each."
            )
        samples = [f"{value} {name}" for name, value in zip(spectra.ids, y.tolist(), strict=True)]
        first_rows = np.array([rows[0] for rows in rows_by(samples).values()], np.intp)
        labels = Labels(spectra.ids, y, named, columns)[first_rows]
        means, known = replace(averaged(replace(spectra, ids=samples)), ids=labels.ids), np.isfinite(labels.values)
        return cls(labels[known], means[known], means[~known])

    def only(self, rows: Indices | Mask) -> Self:
        """The same pools with only these labeled samples."""
        return replace(self, labels=self.labels[rows], labeled=self.labeled[rows])
