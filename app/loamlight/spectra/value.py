"""The Spectra value: rows of reflectance on one wavelength grid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from loamlight.arrays import Floats, Indices, Mask
from loamlight.errors import InputError
from loamlight.spectra import grid
from loamlight.spectra.region import coverage, region_of

Splices = tuple[float, ...]

BLOCK_VALUES = 2**21  # 16 MB of float64
COARSEST_NM = 25  # wider bands than this cannot stand in for much finer ones


@dataclass(frozen=True, eq=False)
class Spectra:
    """Spectra on one grid of wavelengths. Build them with `Spectra.of`, and index them by rows like an array.

    Attributes:
        wavelengths: (bands,), in nm and ascending.
        values: (rows, bands). Reflectance as a fraction, until a recipe transforms it. Treat it as read-only.
        ids: Each row's sample. Rows with one id are replicates.
        splices: For each row, the wavelengths at which its instrument's detectors meet.
    """

    wavelengths: Floats
    values: Floats
    ids: Sequence[str]
    splices: Sequence[Splices]
    cuts: tuple[float, ...] = ()  # wavelengths inside masked ranges
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, wavelengths: ArrayLike, values: ArrayLike, ids: Sequence[str] | None = None, splices: Splices = ()
    ) -> Self:
        """Check plain arrays and wrap them.

        Args:
            wavelengths: (bands,), in nm and strictly ascending.
            values: Reflectance as a fraction, (rows, bands), or (bands,) for one spectrum.
            ids: Each row's sample. By default "1", "2" and so on.
            splices: The wavelengths in nm at which detectors meet, the same for every row.

        Raises:
            InputError: The shapes disagree, the wavelengths do not ascend, or a value is not finite.
        """
        axis, rows = np.asarray(wavelengths, float), np.atleast_2d(np.asarray(values, float))
        if axis.ndim != 1 or rows.shape[1:] != axis.shape:
            raise InputError(f"There are {axis.size} wavelengths but {rows.shape[-1]} values a row; give one for each.")
        if not (np.diff(axis) > 0).all():
            raise InputError("Wavelengths must ascend without repeats; sort the bands.")
        if not np.isfinite(rows).all():
            raise InputError("The spectra have holes; remove the bands or the rows that lack values.")
        names = [str(row + 1) for row in range(len(rows))] if ids is None else [str(name) for name in ids]
        if len(names) != len(rows):
            raise InputError(f"There are {len(rows)} spectra but {len(names)} ids; give one for each.")
        return cls(axis, rows, names, [splices] * len(rows))

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        """Join spectra that share a grid."""
        if len(parts) == 1:
            return parts[0]
        return replace(
            parts[0],
            values=np.vstack([part.values for part in parts]),
            ids=[name for part in parts for name in part.ids],
            splices=[splices for part in parts for splices in part.splices],
            notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        )

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Indices | Mask) -> Self:
        chosen = range(len(self))[rows] if isinstance(rows, slice) else np.arange(len(self))[rows].tolist()
        ids, splices = [self.ids[row] for row in chosen], [self.splices[row] for row in chosen]
        return replace(self, values=self.values[rows], ids=ids, splices=splices)

    @property
    def segments(self) -> list[slice]:
        return grid.segments(self.wavelengths, self.cuts)

    def fingerprints(self) -> list[int]:
        """A hash of each row, equal for identical ones."""
        return [hash(row.tobytes()) for row in self.values]

    def blocks(self, bands: int) -> Iterator[Self]:
        """A few rows at a time, so that work on so many bands of a large library needs little memory beside it."""
        size = max(1, BLOCK_VALUES // bands)
        if len(self) <= size:
            yield self
        else:
            yield from (self[start : start + size] for start in range(0, len(self), size))

    def with_values(self, values: Floats) -> Self:
        return replace(self, values=values)

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def on_grid(self, wavelengths: Floats, owner: str) -> Self:
        """These spectra at other wavelengths, never extrapolated or bridging a gap. `owner` names the other grid."""
        if grid.same(self.wavelengths, wavelengths):
            return self
        first = int(self.wavelengths.searchsorted(wavelengths[0]))
        if np.array_equal(self.wavelengths[run := slice(first, first + len(wavelengths))], wavelengths):
            return replace(self, wavelengths=wavelengths, values=self.values[:, run])
        nearest = np.searchsorted(self.wavelengths, wavelengths).clip(max=len(self.wavelengths) - 1)
        if np.array_equal(self.wavelengths[nearest], wavelengths):
            return replace(self, wavelengths=wavelengths, values=self.values.take(nearest, axis=1))

        positions = grid.nearest_covered(self.wavelengths, wavelengths)
        if np.isnan(positions).any():
            raise InputError(
                f"The spectra cover {coverage(self.wavelengths)}, but {owner} needs {coverage(wavelengths)}."
                " Scan that whole range, or use a data set and model made for the narrower one."
            )
        if grid.spacing(self.wavelengths) > max(COARSEST_NM, 3 * grid.spacing(wavelengths)):
            unit = region_of(wavelengths).unit
            have, need = grid.spacing(self.wavelengths, unit), grid.spacing(wavelengths, unit)
            raise InputError(
                f"Bands lie {have:.3g} {unit} apart, but {owner} has one every {need:.3g} {unit}; send finer ones."
            )
        values = grid.Interpolation(self.wavelengths, positions)(self.values)
        return replace(self, wavelengths=wavelengths, values=values).noting(
            f"Spectra with {len(self.wavelengths)} bands over {coverage(self.wavelengths)} were resampled to"
            f" the {len(wavelengths)} bands of {owner} ({coverage(wavelengths)})."
        )
