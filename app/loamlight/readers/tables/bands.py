"""Finding the labels that are wavelengths, among a table's headers or down one of its columns."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from loamlight.arrays import Floats
from loamlight.errors import InputError, listed
from loamlight.readers.axis import LONGEST_UNSTATED_NM, SHORTEST_NM
from loamlight.readers.tables.cells import plain
from loamlight.readers.tables.headers import is_literal
from loamlight.schemas.readings import BandUnit

MANY = 10  # labels that differ only in their number: too many to be properties such as Pb206, Pb207 and Pb208
UNSTATED_UM = (0.2, 3.5)
LEAST_END_UM = 0.9
ORDERLY = 0.8  # the share of steps that run the same way, in wavelengths but not in raw counts
LONGEST_LABEL = 60

_LABEL = re.compile(r"(.*?)(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)(\D*)")
_WAVENUMBER = re.compile(r"cm[ ^._]?-?1|1/cm")
_USUAL_AFFIXES = re.compile(
    r"[\W_]*(x|wl|wvl|wave|wavelength|band|spc|spec|nm|refl?|reflectance|abs)?[\W_]*(nm|[uμ]m|wavenumber)?[\W_]*"
)


@dataclass(frozen=True, eq=False)
class Bands:
    indices: list[int]
    positions: Floats
    affixes: str  # what the labels hold beside their numbers
    ignored: frozenset[int] = frozenset()  # a second spectrum, beyond the near infrared

    @property
    def are_usual(self) -> bool:
        return bool(_USUAL_AFFIXES.fullmatch(self.affixes))

    @property
    def is_misnumbered(self) -> bool:
        """Whether the numbers rise or fall evenly, as those of bands do, but are too small for nm."""
        if len(self.positions) < MANY or not (np.abs(self.positions) < 1e7).all():
            return False
        steps = np.diff(self.positions)
        one_way = (steps > 0).all() or (steps < 0).all()
        return bool(one_way and self.positions.min() < SHORTEST_NM and np.ptp(steps) < np.abs(steps).mean())


def label_in(text: str) -> tuple[str, float] | None:
    """A label's affixes and its number."""
    if len(text) > LONGEST_LABEL or is_literal(text):
        return None
    text = _WAVENUMBER.sub("wavenumber", plain(text).lower())
    if "_" in text or " " in text:  # `x350_5` from R's janitor, and `1 000`
        text = re.sub(r"^(\d) (?=\d{3}(?!\d))", r"\1", re.sub(r"^(x\d+)_(?=\d+$)", r"\1.", text))
    found = _LABEL.fullmatch(text)
    return (found[1] + found[3], float(found[2].replace(",", "."))) if found else None


def unit_in(text: str) -> BandUnit | None:
    text = _WAVENUMBER.sub(" wavenumber ", plain(text).lower())
    if re.search(r"wave ?number|(?<![a-z])wn(?![a-z])", text):
        return "cm-1"
    if re.search(r"(?<![a-z])([uμ]m(?![a-z])|micro)", text):
        return "um"
    return "nm" if re.search(r"(?<![a-z])(nm(?![a-z])|nanomet)", text) else None


@lru_cache(maxsize=16)  # the files of a folder are alike
def families_in(labels: tuple[str, ...]) -> list[Bands]:
    """Labels that differ only in their number."""
    members: defaultdict[str, dict[int, float]] = defaultdict(dict)
    for index, text in enumerate(labels):
        if label := label_in(text):
            members[label[0]][index] = label[1]
    return [Bands(list(found), _ungrouped(np.array([*found.values()])), affixes) for affixes, found in members.items()]


def misnumbered_in(labels: list[str]) -> Bands | None:
    return next((family for family in families_in(tuple(labels)) if family.is_misnumbered), None)


def _ungrouped(positions: Floats) -> Floats:
    """After 998 and 999, 1,000 or 1.000 is a thousand."""
    small = (positions >= 1) & (positions < 10)
    if small.sum() < 2 or not (positions >= SHORTEST_NM).any():
        return positions
    whole = np.where(small, np.round(positions.clip(max=10) * 1000), positions)
    return whole if (whole[1:] > whole[:-1]).all() or (whole[1:] < whole[:-1]).all() else positions


def _without_row_names(family: Bands) -> Bands:
    """`X1`, R's column of row names, can stand beside `X350`."""
    light = family.positions >= SHORTEST_NM
    if light.sum() < MANY or (~light).sum() > 1:
        return family
    return Bands(np.array(family.indices)[light].tolist(), family.positions[light], family.affixes)


@lru_cache(maxsize=16)  # a LIMS sends the same header again and again
def bands_in(labels: tuple[str, ...], *, partial: bool = False) -> Bands | None:
    """With `partial`, the labels are only the first of a longer list."""
    families = [family for family in map(_without_row_names, families_in(labels)) if _are_wavelengths(family, partial)]
    if len(families) < 2:
        return families[0] if families else None
    families = [family for family in families if len(family.indices) >= MANY] or families
    near = [family for family in families if family.positions.max() <= LONGEST_UNSTATED_NM] or families
    ignored = frozenset(index for family in families if family not in near for index in family.indices)
    indices, positions = np.concatenate([f.indices for f in near]), np.concatenate([f.positions for f in near])
    if len(near) > 1 and len(np.unique(positions)) < 0.9 * len(positions):
        examples = listed(repr(labels[family.indices[0]]) for family in near)
        raise InputError(f"There is more than one set of bands, starting at {examples}; keep only one.")
    order = indices.argsort()
    return Bands(indices[order].tolist(), positions[order], near[0].affixes, ignored)


def _are_wavelengths(family: Bands, partial: bool) -> bool:
    positions = family.positions
    if len(positions) < (2 if family.are_usual else MANY) or not np.isfinite(positions).all():
        return False
    steps = np.diff(positions)
    rising, falling = (steps > 0).mean(), (steps < 0).mean()
    if positions.min() >= SHORTEST_NM:
        return len(positions) < MANY or bool(family.affixes) or bool(max(rising, falling) >= ORDERLY)
    if unit_in(family.affixes) == "um":
        return True
    # A row of reflectance is made of such numbers too, but it neither runs one way nor reaches as far.
    in_range = UNSTATED_UM[0] <= positions.min() and positions.max() <= UNSTATED_UM[1] and (positions % 1).any()
    one_way = max(rising, falling) >= (1 if len(positions) < 200 else 0.99)  # detectors may overlap
    return bool(in_range and one_way and (partial or positions.max() >= LEAST_END_UM))
