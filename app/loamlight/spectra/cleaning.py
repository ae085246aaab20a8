"""The steps that any method needs before its own: drop bands that hold only noise, and mend splices."""

import numpy as np

from loamlight.spectra import grid
from loamlight.spectra.recipe import Recipe
from loamlight.spectra.steps import Absorbance, MaskBands, Resample, SavitzkyGolay, SpliceCorrection, Step, Trim
from loamlight.spectra.steps.bands import evenly_spaced
from loamlight.spectra.value import Spectra

QUIET_RANGE = Trim(start=400, end=2450)  # full-range instruments are noisy beyond it
WATER_VAPOUR = ((1340, 1460), (1790, 1980), (2350, 100_000))
NOISY = 0.01  # reflectance, from one band to the next
FEWEST_BANDS = 5  # in a run that can still be smoothed
MOST_ROWS = 500


def cleaning(spectra: Spectra) -> Recipe:
    """Chosen from the spectra alone, never from reference values."""
    sample = spectra[:: -(-len(spectra) // MOST_ROWS)]
    steps: list[Step] = [QUIET_RANGE] if QUIET_RANGE.keeps(spectra.wavelengths).mean() > 0.5 else []
    sample = Recipe(tuple(steps)).apply(sample)
    for start, end in WATER_VAPOUR:
        mask = MaskBands(start=start, end=end)
        inside = ~mask.keeps(sample.wavelengths)
        if inside.sum() >= 3 and inside.mean() < 0.5:
            roughness = np.abs(np.diff(sample.values[:, inside], 2)).mean(axis=1)
            elsewhere = np.median(np.abs(np.diff(sample.values[:, ~inside], 2)))
            if np.quantile(roughness, 0.9) > max(NOISY, 20 * elsewhere):
                steps.append(mask)
    sample = Recipe(tuple(steps)).apply(sample)
    stray = [sample.wavelengths[run] for run in sample.segments if run.stop - run.start < FEWEST_BANDS]
    if len(stray) < len(sample.segments):
        steps += [MaskBands(start=run[0], end=run[-1]) for run in stray]
    # Correcting only some scans would set them apart from the rest.
    if all(spectra.splices):
        steps.append(SpliceCorrection())
    return Recipe(tuple(steps))


def filtered(spectra: Spectra, *, width_nm: float, absorbance: bool = False, derivative: int = 0) -> Recipe:
    """Clean, filter over about `width_nm` whatever the spacing, then thin out the bands that the filter made alike."""
    recipe = cleaning(spectra).then(*[Absorbance()] * absorbance)
    first = evenly_spaced(recipe.apply(spectra[:1]))
    spacing, shortest = grid.spacing(first.wavelengths), min(run.stop - run.start for run in first.segments)
    window = min(max(round(width_nm / spacing) | 1, FEWEST_BANDS), (shortest - 1) | 1, 501)
    if shortest >= FEWEST_BANDS:
        recipe = recipe.then(SavitzkyGolay(window=window, order=2, derivative=derivative))
    return recipe.then(Resample(spacing=width_nm // 3)) if spacing < width_nm // 3 else recipe
