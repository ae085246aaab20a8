"""What a calibration says of some samples: first as measured, and then as judged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isfinite
from typing import Any, Self

import numpy as np

from loamlight.arrays import Floats, Indices, Mask
from loamlight.schemas.classes import Classes
from loamlight.schemas.estimates import Estimate
from loamlight.schemas.flags import FLAGS, Flag, status_of


@dataclass(frozen=True)
class Estimates:
    """One estimate for each sample, in the order of their first scans, and notes that concern them all."""

    estimates: list[Estimate]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Measurements:
    """What is known of each sample before it is judged, one entry a sample. A rejected one has the value NaN."""

    ids: Sequence[str]
    values: Floats
    novelty: Floats
    strangeness: Floats
    nearest: Indices  # calibration spectra; none unless the model has known groups
    flags: dict[Flag, Mask]
    notes: tuple[str, ...]
    spread: Floats  # each error's expected size, as a multiple of the calibration's usual one
    analysed: Mask  # where the value is the wet lab's

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        arrays = ("values", "novelty", "strangeness", "nearest", "spread", "analysed")
        return cls(
            ids=[name for part in parts for name in part.ids],
            flags={flag: np.concatenate([part.flags[flag] for part in parts]) for flag in parts[0].flags},
            notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
            **{name: np.concatenate([getattr(part, name) for part in parts]) for name in arrays},
        )

    def with_flags(self, flags: Mapping[Flag, Mask]) -> Self:
        return replace(self, flags={**self.flags, **flags})

    def with_analyses(self, reference: Floats) -> Self:
        """Put each reference value that is not NaN in place of its sample's estimate."""
        analysed = np.isfinite(reference)
        return replace(self, values=np.where(analysed, reference, self.values), analysed=analysed)


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Judged results, one entry a sample. A number that is withheld or unknown is NaN."""

    ids: Sequence[str]
    values: Floats
    lower: Floats
    upper: Floats
    novelty: Floats
    flags: dict[Flag, Mask]
    known_group: Mask
    notes: tuple[str, ...]
    classes: Classes | None = None
    class_chances: Floats | None = None  # (samples, classes)
    texture_classes: Mapping[str, str] = field(default_factory=dict)  # by sample id

    def flags_by_sample(self) -> list[list[Flag]]:
        raised: list[list[Flag]] = [[] for _ in self.ids]
        for flag in FLAGS:
            for row in np.flatnonzero(self.flags.get(flag, False)):
                raised[row].append(flag)
        return raised

    def as_estimates(self) -> Estimates:
        values, lower, upper = map(_or_none, (self.values, self.lower, self.upper))
        estimates = [
            Estimate(
                sample_id=self.ids[row],
                status=status_of(flags),
                value=values[row],
                lower=lower[row],
                upper=upper[row],
                flags=flags,
                novelty=float(self.novelty[row]),
                known_group=bool(self.known_group[row]),
                texture_class=self.texture_classes.get(self.ids[row]),
                **self._class_of(row, values[row]),
            )
            for row, flags in enumerate(self.flags_by_sample())
        ]
        return Estimates(estimates, list(dict.fromkeys(self.notes)))

    def _class_of(self, row: int, value: float | None) -> dict[str, Any]:
        if self.classes is None or self.class_chances is None or value is None:
            return {}
        chances = dict(zip(self.classes.names, self.class_chances[row].round(4).tolist(), strict=True))
        return {"class_name": self.classes.of(value), "class_probabilities": chances}


def _or_none(numbers: Floats) -> list[float | None]:
    return [number if isfinite(number) else None for number in numbers.tolist()]
