"""Learning to dry scans from a calibration's dry ones alone, by wetting copies of them."""

import re
from dataclasses import replace

import numpy as np

from loamlight.arrays import Floats
from loamlight.calibration.model import Calibration
from loamlight.calibration.moisture.drying import Dryer
from loamlight.calibration.moisture.wetting import wetted
from loamlight.calibration.trust.domain import Domain
from loamlight.regressors.folds import sampled_rows, splits
from loamlight.spectra import Spectra

COPIES, DRY_COPIES = 600, 180
PENALTY = 5e-4  # for each copy; a weaker one trusts the simulated water too much
FOLDS = 4
MOST_NEIGHBOURS = 300  # dry soils that a scan is compared with
DRY_SHARE, MARGIN = 0.95, 0.02  # a scan is moist if it seems this much darkened beyond that share of the dry ones
TRIALS = 2  # wet copies of each probe, on which the drying's error is measured
UNSIMULATED_RATE = 1.0  # the error rate that is allowed for what real water does beyond the simulation

# Pairs of wavelengths in nm, with the least ratio of their reflectances.
MINERAL = (2130, 1280, 0.6)  # of the median soil, near 1; leaves and grain have 0.2-0.4
DRY = (1970, 1700, 0.45)  # of nine in ten soils; air-dry clays have 0.6, and wet soils 0.3-0.6

_WATER = re.compile(
    r"((soil|boden|gravimetric|volumetric|hygroscopic|residual) ?)*"
    r"(water|moisture|h2o|humidity|humidit[ée]|humedad|umidade|feuchte|feuchtigkeit|wasser|vocht|[gsv]wc)"
    r"( ?(content|gehalte?))?"
)


def names_water(measured: str) -> bool:
    """Whether a property is the sample's water content, which drying would erase. pH in water is not."""
    return bool(_WATER.fullmatch(" ".join(re.findall(r"[^\W_]+", measured.lower()))))


def with_dryer(calibration: Calibration) -> Calibration:
    """The same calibration, able to dry scans if it was made from dry soils with water's main band in range."""
    if not _holds_dry_soils(calibration.domain):
        return calibration
    random = np.random.default_rng(0)
    dryer = _fitted(calibration.domain, random)
    rate = np.hypot(_error_rate(calibration, dryer, random), UNSIMULATED_RATE)
    # An empty recipe asks for the scans as they are, so one that may be dry is left alone.
    dryer = replace(dryer, error_rate=float(rate), dries_damp=bool(calibration.recipe.steps))
    return replace(calibration, dryer=dryer)


def _holds_dry_soils(domain: Domain) -> bool:
    def exceeds(dark_at: float, bright_at: float, least: float, share: float) -> bool:
        if (bins := domain.bins_at([dark_at, bright_at])) is None:
            return False
        dark, bright = domain.known[:, bins].T
        return bool(np.mean(dark > least * bright) >= share)

    return domain.region.name == "vis_nir" and exceeds(*MINERAL, share=0.5) and exceeds(*DRY, share=0.9)


def _fitted(domain: Domain, random: np.random.Generator) -> Dryer:
    known = np.maximum(domain.known, domain.region.darkest)
    soil = np.resize(random.permutation(len(known)), COPIES)
    copies = known[soil]
    copies[DRY_COPIES:] = wetted(domain.bin_wavelengths, copies[DRY_COPIES:], random)
    seen, taken = np.log(copies), np.log(known[soil] / copies)

    # Folds are runs of rows, since a profile's layers usually stand together.
    fold_of, excess = np.arange(len(known)) * FOLDS // len(known), np.empty(len(known))
    for train, test in splits(fold_of):
        dryer = _regressed(seen[train[soil]], taken[train[soil]], np.log(known[train]))
        _, excess[test] = dryer.excess(np.log(known[test]))
    moist_from = max(float(np.quantile(excess, DRY_SHARE)), 0) + MARGIN
    return replace(_regressed(seen, taken, np.log(known)), moist_from=moist_from)


def _regressed(seen: Floats, taken: Floats, dry: Floats) -> Dryer:
    """A ridge regression of what was taken on what is seen. All are in log reflectance."""
    centred, dry = seen - seen.mean(axis=0), dry[sampled_rows(len(dry), MOST_NEIGHBOURS)]
    weights = np.linalg.solve(centred.T @ centred + PENALTY * len(seen) * np.eye(seen.shape[1]), centred.T @ taken)
    offsets, scales = taken.mean(axis=0) - seen.mean(axis=0) @ weights, np.diff(dry).std(axis=0) + 1e-6
    return Dryer(weights, offsets, scales, np.diff(dry) / scales, (dry @ weights + offsets).mean(axis=1))


def _error_rate(calibration: Calibration, dryer: Dryer, random: np.random.Generator) -> float:
    """How far wetting and drying move this model's estimates, in usual errors for each unit of darkening."""
    bands, probes = calibration.wavelengths, calibration.probes
    wet = Spectra.of(bands, wetted(bands, np.tile(probes, (TRIALS, 1)), random))
    drying = replace(dryer, moist_from=-np.inf).dry(wet, calibration.domain)
    estimates = calibration.values(Spectra.of(bands, np.vstack([probes, drying.spectra.values])))
    before, after = estimates[: len(probes)], estimates[len(probes) :].reshape(TRIALS, -1)
    usual = np.maximum(calibration.intervals.usual_errors(before, np.ones(len(before))), 1e-12)
    return float(np.linalg.norm((after - before) / usual) / (np.linalg.norm(drying.darkening) or 1))
