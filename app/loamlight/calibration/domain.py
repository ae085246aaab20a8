"""Whether a spectrum is like those a model learned from. All limits come from the calibration spectra themselves.

The tests work on plain reflectance in wide bins, not on the recipe's output: SNV or a derivative would hide the very
difference between a soil and a white panel.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.stats import median_abs_deviation

from loamlight.arrays import Floats, Indices, Mask
from loamlight.regressors.folds import sampled_rows
from loamlight.spectra import Spectra, grid
from loamlight.spectra.cleaning import cleaning

BIN_NM = 20
FEWEST_BINS = 24
DARKEST = 0.005
NEIGHBOURS = 3
BLOCK_ROWS = 1024
MOST_ROWS = 8_000

NOVELTY_DEVIATIONS = 3.0  # robust, of log novelty
FOREIGN_LIKENESS = 0.6
QUIET = 0.002  # roughness, in reflectance, that is never called noise


@dataclass(frozen=True, eq=False)
class Familiarity:
    """One entry a spectrum."""

    novelty: Floats  # distance to the nearest calibration spectra; 1 is usual
    outside: Mask
    foreign: Mask  # plainly another material or quantity
    noisy: Mask


@dataclass(frozen=True, eq=False)
class Domain:
    bands: Indices  # those that are not just noise
    bin_starts: Indices  # among `bands`
    known: Floats  # the calibration spectra, binned
    usual_distance: float = 1.0
    novelty_limit: float = 0.0
    likeness_limit: float = 0.0
    roughness_limit: float = 0.0

    @classmethod
    def fit(cls, spectra: Spectra, fold_of: Indices) -> tuple[Self, Floats]:
        """Also returns each calibration spectrum's novelty to the other folds."""
        kept = cleaning(spectra).needed_bands(spectra.wavelengths)
        bands = np.searchsorted(spectra.wavelengths, kept)
        width = min(BIN_NM, np.ptp(kept) / FEWEST_BINS) or 1
        runs = [(run.start, kept[run]) for run in grid.segments(kept)]
        starts = np.concatenate([at + np.unique((run - run[0]) // width, return_index=True)[1] for at, run in runs])
        reflectance, rows = spectra.values.take(bands, axis=1), sampled_rows(len(spectra), MOST_ROWS)
        binned = _binned(reflectance, starts)
        domain = cls(bands, starts, binned[rows])

        distance, likeness = domain._nearest(binned, (fold_of, fold_of[rows]))
        usual = float(np.median(distance)) or 1.0
        spread = median_abs_deviation(np.log(np.maximum(distance / usual, 1e-3)), scale="normal")
        return replace(
            domain,
            usual_distance=usual,
            novelty_limit=float(max(np.exp(NOVELTY_DEVIATIONS * spread), 2.0)),
            likeness_limit=float(min(FOREIGN_LIKENESS, 1 - 2 * (1 - np.quantile(likeness, 0.1)))),
            roughness_limit=float(max(QUIET, 5 * np.quantile(_roughness(reflectance), 0.9))),
        ), distance / usual

    def assess(self, spectra: Spectra) -> Familiarity:
        reflectance = spectra.values.take(self.bands, axis=1)
        binned = _binned(reflectance, self.bin_starts)
        distance, likeness = self._nearest(binned)
        novelty, level = distance / self.usual_distance, binned.mean(axis=1)
        unusual = novelty > self.novelty_limit
        impossible = unusual & ((level > 1) | (level < DARKEST))
        foreign = impossible | (likeness < self.likeness_limit)
        return Familiarity(novelty, unusual | foreign, foreign, _roughness(reflectance) > self.roughness_limit)

    @cached_property
    def _reference(self) -> tuple[Floats, Floats, Floats, Floats]:
        features = _features(self.known)
        centre, scale = features.mean(axis=0), np.maximum(features.std(axis=0), 1e-6)
        return centre, scale, (features - centre) / scale, _shapes(self.known)

    def _nearest(self, binned: Floats, folds: tuple[Indices, Indices] | None = None) -> tuple[Floats, Floats]:
        """The mean distance to the nearest known spectra, and the best likeness of shape, from -1 to 1."""
        centre, scale, known, known_shapes = self._reference
        known_norms, neighbours = np.vecdot(known, known), min(NEIGHBOURS, len(known))
        distance, likeness = np.empty((2, len(binned)))
        for start in range(0, len(binned), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            rows = (_features(binned[block]) - centre) / scale
            squared = np.vecdot(rows, rows)[:, None] + known_norms - 2 * rows @ known.T
            cosines = _shapes(binned[block]) @ known_shapes.T
            if folds:
                same_fold = folds[0][block, None] == folds[1]
                squared[same_fold], cosines[same_fold] = np.inf, -1
            nearest = np.partition(squared, neighbours - 1, axis=1)[:, :neighbours]
            distance[block], likeness[block] = np.sqrt(np.maximum(nearest, 0)).mean(axis=1), cosines.max(axis=1)
        return distance, likeness


def _binned(reflectance: Floats, starts: Indices) -> Floats:
    return np.add.reduceat(reflectance, starts, axis=1) / np.diff(starts, append=reflectance.shape[1])


def _features(binned: Floats) -> Floats:
    logarithm = np.log(np.maximum(binned, DARKEST))
    return np.hstack([logarithm, np.diff(logarithm)])


def _shapes(binned: Floats) -> Floats:
    """Slopes, scaled to length 1, so that brightness does not count."""
    slopes = np.diff(binned)
    return np.asarray(slopes / np.sqrt(np.vecdot(slopes, slopes) + 1e-12)[:, None])


def _roughness(reflectance: Floats) -> Floats:
    bends = np.diff(reflectance, 2)
    return np.asarray(np.sqrt(np.vecdot(bends, bends) / max(bends.shape[1], 1)))
