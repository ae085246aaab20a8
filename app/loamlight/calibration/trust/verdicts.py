"""What a calibration says of some samples, as arrays, and the same dressed as one estimate for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any, Self

import numpy as np

from loamlight.arrays import Floats, Indices, Mask
from loamlight.schemas.classes import Classes
from loamlight.schemas.estimates import FLAGS, Estimate, Flag, status_of


@dataclass(frozen=True)
class Estimates:
    estimates: list[Estimate]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Measurements:
    """What each sample's own scans say, one entry a sample. A rejected one has the value NaN."""

    ids: Sequence[str]
    values: Floats
    novelty: Floats
    strangeness: Floats
    nearest: Indices  # calibration spectra; none unless the model has known groups
    flags: dict[Flag, Mask]
    notes: tuple[str, ...]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            ids=[name for part in parts for name in part.ids],
            values=np.concatenate([part.values for part in parts]),
            novelty=np.concatenate([part.novelty for part in parts]),
            strangeness=np.concatenate([part.strangeness for part in parts]),
            nearest=np.vstack([part.nearest for part in parts]),
            flags={flag: np.concatenate([part.flags[flag] for part in parts]) for flag in parts[0].flags},
            notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        )


@dataclass(frozen=True, eq=False)
class Verdicts:
    """One entry a sample. A number that is withheld or unknown is NaN."""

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

    def dressed(self) -> Estimates:
        raised = {flag: self.flags[flag].tolist() for flag in FLAGS if flag in self.flags}
        numbers = zip(*map(_or_none, (self.values, self.lower, self.upper)), self.novelty.tolist(), strict=True)
        estimates = []
        for row, (value, lower, upper, novelty) in enumerate(numbers):
            flags = [flag for flag, mask in raised.items() if mask[row]]
            estimates.append(
                Estimate(
                    sample_id=self.ids[row],
                    status=status_of(flags),
                    value=value,
                    lower=lower,
                    upper=upper,
                    flags=flags,
                    novelty=novelty,
                    known_group=bool(self.known_group[row]),
                    **self._class_of(row, value),
                )
            )
        return Estimates(estimates, list(dict.fromkeys(self.notes)))

    def _class_of(self, row: int, value: float | None) -> dict[str, Any]:
        if self.classes is None or self.class_chances is None or value is None:
            return {}
        chances = dict(zip(self.classes.names, self.class_chances[row].round(4).tolist(), strict=True))
        return {"class_name": self.classes.of(value), "class_probabilities": chances}


def _or_none(numbers: Floats) -> list[float | None]:
    return [number if isfinite(number) else None for number in numbers.tolist()]
