"""Whether a spectrum is like those a model learned from.

The tests work on plain reflectance or absorbance in wide bins, not on the recipe's output: SNV or a derivative would
hide the very difference between a soil and a white panel. Distance alone never rejects a scan, since a soil from
another region can lie as far away as a leaf. Rejection needs one of the specific signs in `_foreign`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.stats import median_abs_deviation

from loamlight.arrays import Floats, Indices, Mask
from loamlight.regressors.folds import assign_folds, sampled_rows, splits
from loamlight.spectra import Spectra, grid
from loamlight.spectra.cleaning import cleaning
from loamlight.spectra.region import Region, region_of
from loamlight.spectra.units import along

FEWEST_BINS = 24
BLOCK_ROWS = 1024
MOST_ROWS = 8_000

ORDINARY_SHARE = 0.1  # of scans beyond the batch limit
NOVELTY_DEVIATIONS = 3.0  # robust, of log novelty
UNLIKE = 0.6  # likeness of shape; soils from other continents score from 0.35, absorbance below 0.2


@dataclass(frozen=True, eq=False)
class Familiarity:
    """How like the calibration spectra some others are. One entry a spectrum."""

    novelty: Floats  # distance to the nearest calibration spectra; 1 is usual
    strangeness: Floats  # Mahalanobis distance over the batch limit; it sees small shifts that novelty misses
    outside: Mask
    foreign: Mask  # plainly another material or quantity
    noisy: Mask


@dataclass(frozen=True, eq=False)
class Domain:
    """The calibration spectra in wide bins, and the limits within which a scan resembles them."""

    bands: Indices  # those that are not just noise
    bin_starts: Indices  # among `bands`
    bin_wavelengths: Floats
    known: Floats  # the calibration spectra, binned
    region: Region
    neighbours: int = 3
    ridge: float = 0.01  # added to each variance in Mahalanobis distances
    usual_distance: float = 1.0
    novelty_limit: float = 0.0
    likeness_limit: float = 0.0
    roughness_limit: float = 0.0
    batch_limit: float | None = None  # the Mahalanobis distance that a tenth of ordinary scans pass
    most_strangeness: float = 3  # times the batch limit; farther out, one scan alone is outside the calibration
    foreign_margin: float = 0.35  # so far below the likeness limit, a shape is another material's
    reversed_ratio: float = 0.8  # a scan whose unlikeness falls to this share when read backwards has a reversed axis
    nearest_one_in: int = 10  # these two say how many calibration spectra count as a scan's nearest
    most_nearest: int = 30

    @classmethod
    def fit(cls, spectra: Spectra, fold_of: Indices) -> tuple[Self, Floats]:
        """The domain of these spectra, and the novelty of each to those in the other folds."""
        kept, region = cleaning(spectra).needed_bands(spectra.wavelengths), region_of(spectra.wavelengths)
        bands = np.searchsorted(spectra.wavelengths, kept)
        positions = along(kept, region.unit)
        width = min(region.bin_width, np.ptp(positions) / FEWEST_BINS) or 1
        runs = [(run.start, positions[run]) for run in grid.segments(kept)]
        starts = np.concatenate([at + np.unique((run - run[0]) // width, return_index=True)[1] for at, run in runs])
        reflectance, rows = spectra.values.take(bands, axis=1), sampled_rows(len(spectra), MOST_ROWS)
        binned = _binned(reflectance, starts)
        domain = cls(bands, starts, _binned(kept[None], starts)[0], binned[rows], region)

        distance, likeness = domain._nearest(binned, (fold_of, fold_of[rows]))
        usual = float(np.median(distance)) or 1.0
        spread = median_abs_deviation(np.log(np.maximum(distance / usual, 1e-3)), scale="normal")
        roughness = _roughness(region.in_quantity(reflectance))
        return replace(
            domain,
            usual_distance=usual,
            novelty_limit=float(np.clip(np.exp(NOVELTY_DEVIATIONS * spread), 2, 10)),
            likeness_limit=float(min(UNLIKE, 1 - 2 * (1 - np.quantile(likeness, 0.1)))),
            roughness_limit=float(max(region.quiet_roughness, 5 * np.quantile(roughness, 0.9))),
        ), distance / usual

    def assess(self, spectra: Spectra, leeway: float = 1) -> Familiarity:
        """Compare each spectrum with the calibration spectra. `leeway` multiplies the batch limit."""
        reflectance = spectra.values.take(self.bands, axis=1)
        binned = _binned(reflectance, self.bin_starts)
        distance, likeness = self._nearest(binned)
        novelty = distance / self.usual_distance
        outside = (novelty > self.novelty_limit) | (likeness < self.likeness_limit)
        foreign = outside.copy()
        if outside.any():
            foreign[outside] = self._foreign(spectra.values[outside], binned[outside], likeness[outside])
        strangeness = self.strangeness(binned) / leeway
        outside |= strangeness > self.most_strangeness
        noisy = _roughness(self.region.in_quantity(reflectance)) > self.roughness_limit
        return Familiarity(novelty, strangeness, outside, foreign, noisy)

    def strangeness(self, binned: Floats) -> Floats:
        """Each row's Mahalanobis distance over the batch limit."""
        return self._mahalanobis(binned) / self.batch_limit if self.batch_limit else np.zeros(len(binned))

    def held_out_novelty(self, spectra: Spectra, fold_of: Indices) -> Floats:
        """The novelty of each calibration spectrum to those in the other folds."""
        known_folds = fold_of[sampled_rows(len(spectra), MOST_ROWS)]
        return self._nearest(self.bins_of(spectra), (fold_of, known_folds))[0] / self.usual_distance

    def nearest_known(self, spectra: Spectra) -> Indices:
        """For each spectrum, the rows of the nearest tenth of `known`."""
        count = min(max(len(self.known) // self.nearest_one_in, 1), self.most_nearest)
        blocks = map(self._squared_distances, np.array_split(self.bins_of(spectra), len(spectra) // BLOCK_ROWS + 1))
        return np.vstack([np.argpartition(block, count - 1)[:, :count].copy() for block in blocks])

    def with_batch_limit(self, fold_of: Indices) -> Self:
        """A copy whose batch limit comes from each calibration spectrum's distance to the other folds."""
        rows = sampled_rows(len(fold_of), MOST_ROWS)
        folds, distances = assign_folds(len(rows), 10, fold_of[rows]), np.empty(len(rows))
        for train, test in splits(folds):
            distances[test] = replace(self, known=self.known[train])._mahalanobis(self.known[test])
        return replace(self, batch_limit=float(np.quantile(distances, 1 - ORDINARY_SHARE)))

    def allowing_for(self, true: Spectra, imitated: Spectra) -> Self:
        """A copy with a wider batch limit, for scans that still differ from the `true` ones after standardisation."""
        if not self.batch_limit:
            return self
        offsets = self._whitened(self.bins_of(imitated)) - self._whitened(self.bins_of(true))
        added = np.quantile(np.linalg.norm(offsets, axis=1), 1 - ORDINARY_SHARE)
        return replace(self, batch_limit=float(np.hypot(self.batch_limit, added)))

    def bins_of(self, spectra: Spectra) -> Floats:
        """Each spectrum's mean reflectance in each bin."""
        return _binned(spectra.values.take(self.bands, axis=1), self.bin_starts)

    def points_of(self, spectra: Spectra) -> Floats:
        """Each spectrum in the space where novelty is measured."""
        return self._points(self.bins_of(spectra))

    def bins_at(self, wavelengths: Sequence[float]) -> Indices | None:
        """Find the bin of each wavelength. None if one of them has no bin near it."""
        offsets = np.abs(self.bin_wavelengths[:, None] - wavelengths)
        return offsets.argmin(axis=0) if offsets.min(axis=0).max() <= self.region.bin_width else None

    @cached_property
    def known_points(self) -> Floats:
        return self._points(self.known)

    def typicality(self) -> Floats:
        """How like the median shape each known spectrum's is."""
        return np.asarray(self._known_shapes @ np.median(self._known_shapes, axis=0))

    def _foreign(self, values: Floats, binned: Floats, likeness: Floats) -> Mask:
        region = self.region
        level, levels = region.mean_reflectance(binned), region.mean_reflectance(self.known)
        foreign: Mask = level < max(region.darkest, region.darker * levels.min())
        foreign |= level > max(region.brightest, levels.max())
        foreign |= likeness < self.likeness_limit - self.foreign_margin
        backwards = self._nearest(_binned(values[:, ::-1].take(self.bands, axis=1), self.bin_starts))[1]
        foreign |= 1 - backwards < self.reversed_ratio * (1 - likeness)
        for pair in region.leaf_contrasts:
            if (bins := self.bins_at(pair)) is not None:
                scan, known = _contrast(binned[:, bins], region.darkest), _contrast(self.known[:, bins], region.darkest)
                foreign |= (scan > known.max() + region.leaf_margin) | (scan < known.min() - region.leaf_margin)
                break
        return foreign

    @cached_property
    def _scaling(self) -> tuple[Floats, Floats]:
        features = _features(self.known, self.region.darkest)
        return features.mean(axis=0), np.maximum(features.std(axis=0), 1e-6)

    @cached_property
    def _known_norms(self) -> Floats:
        return np.asarray(np.vecdot(self.known_points, self.known_points))

    @cached_property
    def _known_shapes(self) -> Floats:
        return _shapes(self.known, self.region)

    @cached_property
    def _whitening(self) -> Floats:
        variances, axes = np.linalg.eigh(self.known_points.T @ self.known_points / len(self.known))
        return np.asarray(axes / np.sqrt(np.maximum(variances, 0) + self.ridge))

    def _points(self, binned: Floats) -> Floats:
        centre, scale = self._scaling
        return (_features(binned, self.region.darkest) - centre) / scale

    def _whitened(self, binned: Floats) -> Floats:
        return self._points(binned) @ self._whitening

    def _mahalanobis(self, binned: Floats) -> Floats:
        return np.asarray(np.linalg.norm(self._whitened(binned), axis=1))

    def _squared_distances(self, binned: Floats) -> Floats:
        rows = self._points(binned)
        return np.asarray(np.vecdot(rows, rows)[:, None] + self._known_norms - 2 * rows @ self.known_points.T)

    def _nearest(self, binned: Floats, folds: tuple[Indices, Indices] | None = None) -> tuple[Floats, Floats]:
        """The mean distance to the nearest known spectra, and the best likeness of shape, from -1 to 1."""
        distance, likeness = np.empty((2, len(binned)))
        for start in range(0, len(binned), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            squared = self._squared_distances(binned[block])
            cosines = _shapes(binned[block], self.region) @ self._known_shapes.T
            if folds:
                same_fold = folds[0][block, None] == folds[1]
                squared[same_fold], cosines[same_fold] = np.inf, -1
            nearest = np.partition(squared, self.neighbours - 1, axis=1)[:, : self.neighbours]
            distance[block] = np.sqrt(np.maximum(nearest, 0)).sum(axis=1) / self.neighbours
            likeness[block] = cosines.max(axis=1)
        return distance, likeness


def _binned(reflectance: Floats, starts: Indices) -> Floats:
    sizes: Indices = np.append(starts[1:], reflectance.shape[1]) - starts
    return np.add.reduceat(reflectance, starts, axis=1) / sizes


def _features(binned: Floats, darkest: float) -> Floats:
    logarithm = np.log(np.maximum(binned, darkest))
    return np.hstack([logarithm, np.diff(logarithm)])


def _shapes(binned: Floats, region: Region) -> Floats:
    """Slopes, scaled to length 1, so that brightness does not count."""
    slopes = np.diff(region.in_quantity(binned))
    return np.asarray(slopes / np.sqrt(np.vecdot(slopes, slopes) + 1e-12)[:, None])


def _contrast(pairs: Floats, darkest: float) -> Floats:
    bright, dark = pairs.T
    return np.asarray((bright - dark) / np.maximum(bright + dark, darkest))


def _roughness(values: Floats) -> Floats:
    bends = np.diff(values, 2)
    return np.asarray(np.sqrt(np.vecdot(bends, bends) / max(bends.shape[1], 1)))
