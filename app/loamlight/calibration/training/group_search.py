"""Which metadata column groups a calibration's errors, found by measurement.

A quick kernel model estimates each sample twice: without its own value, and without its whole group's. A column matters
if the second error is the larger by more than chance gives to made-up groups of the same sizes.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import stats

from loamlight.arrays import Floats, Indices
from loamlight.calibration.groups import ID_PREFIXES, Columns, numbered
from loamlight.calibration.pools import Labels
from loamlight.calibration.training.validation import FEWEST_TRAINING
from loamlight.regressors.auto.embedding import overall_coordinates
from loamlight.regressors.auto.process import kernels
from loamlight.regressors.folds import rows_of_groups
from loamlight.spectra import Spectra

FEWEST_GROUPS = 5  # fewer say too little about the next one
LARGEST_SHARE = 0.6  # of the samples in one group
MOST_SAMPLES = 500
MOST_COLUMNS = 50
MOST_RATINGS = 10
SHUFFLES = 60
DEVIATIONS = 3.0  # above the made-up groups' mean error
COARSER_DEVIATIONS = 2.0  # a column that holds real groups is itself likely to be real
LEAST_RISE = 1.05
LENGTH, NOISE = np.array([4.0]), 0.003


@dataclass(frozen=True)
class GroupLevels:
    levels: list[str]  # the columns that matter and have enough groups, from the finest to the coarsest
    too_few: list[str]  # those that matter too, but have too few groups to validate by


class Pilot:
    """A Gaussian process on the values' ranks, so that no wild value decides."""

    def __init__(self, spectra: Spectra, values: Floats) -> None:
        points = overall_coordinates(spectra)
        self._inverse = np.linalg.inv(kernels(points, points, LENGTH)[0] + 1 + NOISE * np.eye(len(values)))
        ranks = stats.rankdata(values)
        self._alpha = self._inverse @ (ranks - ranks.mean())

    def error(self, groups: Indices) -> float:
        """The mean absolute error when each group is left out in turn."""
        total = 0.0
        for rows in rows_of_groups(groups):
            blocks = self._inverse[rows[:, :, None], rows[:, None, :]]
            total += np.abs(np.linalg.solve(blocks, self._alpha[rows, None])).sum()
        return total / len(groups) + 1e-12

    def evidence(self, groups: Indices, finer: Indices) -> float:
        """By how many deviations these groups' error exceeds that of the `finer` groups joined by chance."""
        _, first_rows, parts = np.unique(groups * (finer.max() + 1) + finer, return_index=True, return_inverse=True)
        if LEAST_RISE**2 * self.error(parts) < self.error(finer):
            return 0  # it cuts across the finer groups, as a depth does across profiles
        random = np.random.default_rng(0)
        chance = np.log([self.error(random.permutation(groups[first_rows])[parts]) for _ in range(SHUFFLES)])
        rise = np.log(self.error(groups)) - chance.mean()
        return float(rise / (chance.std() + 1e-9)) if rise > np.log(LEAST_RISE) else 0


def levels_of(spectra: Spectra, labels: Labels) -> GroupLevels:
    """Search the metadata columns, and the prefixes of the ids if no column will do."""
    found = search(spectra, labels.values, labels.columns)
    if found.levels:
        return found
    by_ids = search(spectra, labels.values, {name: labels.column(name) for name in ID_PREFIXES})
    return GroupLevels(by_ids.levels, found.too_few or by_ids.too_few)


def search(spectra: Spectra, values: Floats, columns: Columns) -> GroupLevels:
    """Start from the column with the strongest evidence, and go on to coarser ones while they add to the error."""
    groups = {name: numbers for name in columns if 1 < (numbers := numbered(columns[name])).max() + 1 < len(values)}
    tried = [name for name in groups if not _is_rating(groups[name], values)][:MOST_COLUMNS]
    pilot_of = lru_cache(1)(lambda rows: Pilot(spectra[np.array(rows)], values[np.array(rows)]))

    def evidence(name: str, finer: Indices) -> float:
        rows = _sample(groups[name], finer)
        return pilot_of(tuple(rows)).evidence(groups[name][rows], finer[rows])

    levels: list[str] = []
    finer, needed = np.arange(len(values)), DEVIATIONS
    while True:
        found = {name: evidence(name, finer) for name in tried if groups[name].max() < finer.max()}
        mattering = [name for name in sorted(found, key=found.__getitem__, reverse=True) if found[name] > needed]
        if not (usable := [name for name in mattering if has_enough(groups[name])]):
            return GroupLevels(levels, mattering)
        levels.append(usable[0])
        finer, needed = groups[usable[0]], COARSER_DEVIATIONS


def _is_rating(groups: Indices, values: Floats) -> bool:
    """Whether the groups are classes of the value itself. Leaving one out would only measure extrapolation."""
    count, changes = groups.max() + 1, np.count_nonzero(np.diff(groups[np.lexsort((groups, values))]))
    return bool(count <= MOST_RATINGS and changes < 1.5 * count < len(np.unique(values)) / 2)


def has_enough(groups: Indices) -> bool:
    sizes = np.bincount(groups)
    largest = min(LARGEST_SHARE * len(groups), len(groups) - FEWEST_TRAINING)
    return len(sizes) >= FEWEST_GROUPS and bool(sizes.max() <= largest)


def _sample(groups: Indices, finer: Indices) -> Indices:
    """Sample a large pool by groups and finer groups, since rows drawn singly would rarely share one."""
    if len(groups) <= MOST_SAMPLES:
        return np.arange(len(groups))
    places = np.random.default_rng(0).permutation(len(groups))
    order = np.lexsort((places[finer], places[groups]))
    place_in_group = np.arange(len(order)) - np.searchsorted(places[groups][order], places[groups][order])
    return np.sort(order[place_in_group < max(25, MOST_SAMPLES // (groups.max() + 1))][:MOST_SAMPLES])
