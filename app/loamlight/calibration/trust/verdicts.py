"""What a calibration says of some samples, as arrays, and the same dressed as one estimate for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite

from loamlight.arrays import Floats, Mask
from loamlight.schemas.estimates import FLAGS, Estimate, Flag, status_of


@dataclass(frozen=True)
class Estimates:
    estimates: list[Estimate]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Verdicts:
    """One entry a sample. A number that is withheld or unknown is NaN."""

    ids: Sequence[str]
    values: Floats
    lower: Floats
    upper: Floats
    novelty: Floats
    flags: dict[Flag, Mask]
    notes: tuple[str, ...]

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
                )
            )
        return Estimates(estimates, list(dict.fromkeys(self.notes)))


def _or_none(numbers: Floats) -> list[float | None]:
    return [number if isfinite(number) else None for number in numbers.tolist()]
