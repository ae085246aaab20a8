"""Drying a moist soil's scan in software, and judging what is left.

Water darkens a soil everywhere, and most in its own bands. Both are measured here in natural log reflectance. A little
of either is also what sets a dark clay apart from a pale sand, so only a plainly wet scan is judged as dried.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline

from loamlight.arrays import Floats, Mask
from loamlight.calibration.trust.domain import Domain, Familiarity
from loamlight.spectra import Spectra


@dataclass(frozen=True, eq=False)
class Drying:
    """Some spectra as if dry, and how much water was taken from each."""

    spectra: Spectra
    darkening: Floats  # the mean over all bands; 0 for a scan that was left as it is
    band_depth: Floats  # what water's deepest band adds to that

    @property
    def moist(self) -> Mask:
        return self.darkening > 0


@dataclass(frozen=True, eq=False)
class Dryer:
    """A linear map from a scan's log reflectance to what water took from it, both in the bins of a `Domain`."""

    weights: Floats  # (bins, bins)
    offsets: Floats
    slope_scales: Floats  # these three describe some dry soils: the slopes between their bins, scaled,
    known_slopes: Floats
    known_darkening: Floats  # and the darkening that each seems to have
    moist_from: float = 0  # the `excess` that dry soils rarely reach
    neighbours: int = 3
    discount: float = 0.7  # the share of the neighbours' seeming darkening that counts as natural
    error_rate: float = 0  # the error that drying adds, in usual errors, for each unit of darkening
    water_bands_from: float = 1300  # nm
    wet_from: float = 0.25  # a band depth that dry soils hardly differ by
    dries_damp: bool = True  # or only scans past that depth
    nearer: float = 0.8  # if drying leaves more than this share of a scan's novelty, water is not what sets it apart
    most_depth: float = 1.3  # in a deeper band, too little light has reached the soil
    most_spread: float = 3  # an interval that drying widens more is of no use
    leeway: float = 3  # on the batch limit; real water leaves traces that simulated water does not

    def excess(self, logarithms: Floats) -> tuple[Floats, Floats]:
        """What water seems to have taken from each bin, and each scan's darkening beyond that of dry soils like it."""
        taken = logarithms @ self.weights + self.offsets
        slopes = np.diff(logarithms + taken) / self.slope_scales
        distances = np.vecdot(self.known_slopes, self.known_slopes) - 2 * slopes @ self.known_slopes.T
        nearest = np.argsort(distances, axis=1)[:, : self.neighbours]
        return taken, taken.mean(axis=1) - self.discount * self.known_darkening[nearest].mean(axis=1)

    def dry(self, spectra: Spectra, domain: Domain) -> Drying:
        """Dry the rows that are moist. The others stay exactly as they are."""
        binned, centres = np.maximum(domain.bins_of(spectra), domain.region.darkest), domain.bin_wavelengths
        taken, excess = self.excess(np.log(binned))
        darkening, depth = taken.mean(axis=1), np.ptp(taken[:, centres > self.water_bands_from], axis=1)
        moist = np.isfinite(darkening) & (darkening > 0) & (excess > self.moist_from)
        if moist.any():
            # The map errs more on soils and instruments that it never saw, so their darkening alone proves less.
            is_damp = excess > self.moist_from * domain.strangeness(binned * np.exp(taken))
            moist &= (depth > self.wet_from) | (is_damp & self.dries_damp)
        if moist.any():
            at_bands = CubicSpline(centres, taken[moist], axis=1)(spectra.wavelengths.clip(centres[0], centres[-1]))
            spectra = spectra.with_values(spectra.values.copy())
            spectra.values[moist] *= np.exp(at_bands)
        return Drying(spectra, np.where(moist, darkening, 0), np.where(moist, depth, 0))

    def spread(self, drying: Drying) -> Floats:
        """By how much each interval must widen."""
        return np.hypot(1, self.error_rate * drying.darkening)

    def reassess(self, drying: Drying, as_scanned: Familiarity, domain: Domain) -> tuple[Familiarity, Mask]:
        """The scans' familiarity once the wet ones are dried, and which are too wet to mend."""
        wet = (drying.band_depth > self.wet_from) & ~as_scanned.foreign
        if not wet.any():
            return as_scanned, wet
        dried = domain.assess(drying.spectra, self.leeway)
        changed = {
            name: np.where(wet, getattr(dried, name), getattr(as_scanned, name))
            for name in ("novelty", "strangeness", "outside")
        }
        hopeless = dried.outside & (dried.novelty < self.nearer * as_scanned.novelty)
        hopeless |= (drying.band_depth > self.most_depth) | (self.spread(drying) > self.most_spread)
        return replace(as_scanned, **changed), wet & hopeless
