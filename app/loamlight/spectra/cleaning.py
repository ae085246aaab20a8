"""The steps that any method needs before its own: drop bands that hold only noise, and mend splices."""

from collections import Counter

import numpy as np

from loamlight.spectra import grid
from loamlight.spectra.recipe import Recipe
from loamlight.spectra.region import Region, region_of
from loamlight.spectra.steps import Absorbance, MaskBands, Resample, SavitzkyGolay, SpliceCorrection, Trim
from loamlight.spectra.steps.bands import evenly_spaced
from loamlight.spectra.steps.splice import MOST_SPLICES
from loamlight.spectra.units import AxisUnit, in_unit
from loamlight.spectra.value import Spectra

NOISY = 0.005  # reflectance
TIMES_NOISIER = 20  # than the rest of the spectrum
FEWEST_BANDS = 5  # in a run that can still be smoothed
MOST_ROWS = 500


def cleaning(spectra: Spectra) -> Recipe:
    """The recipe that drops noisy bands and mends splices. It depends on the spectra alone, never on their values."""
    region = region_of(spectra.wavelengths)
    quiet = Trim(start=region.quiet_range[0], end=region.quiet_range[1], unit=region.unit)
    recipe = Recipe((quiet,) if quiet.keeps(spectra.wavelengths).mean() > 0.5 else ())
    air = (MaskBands(start=start, end=end, unit=region.unit) for start, end in region.room_air)
    recipe = recipe.then(*(mask for mask in air if 0.5 < mask.keeps(spectra.wavelengths).mean() < 1))
    sample = spectra[:: -(-len(spectra) // MOST_ROWS)]
    recipe = recipe.then(*_noisy_ranges(recipe.apply(sample), region))
    recipe = recipe.then(*_short_runs(recipe.apply(sample[:1]), region.unit))
    # Correcting only some scans would set them apart from the rest.
    return recipe.then(SpliceCorrection()) if all(spectra.splices) else recipe


def filtered(spectra: Spectra, *, width_nm: float, absorbance: bool = False, derivative: int = 0) -> Recipe:
    """Clean, filter over about `width_nm` whatever the spacing, then thin out the bands that the filter made alike.

    Another region than VIS-NIR scales the width to its own unit, and may always take absorbance.
    """
    region, recipe = region_of(spectra.wavelengths), cleaning(spectra)
    if absorbance or region.quantity == "absorbance":
        recipe = recipe.then(Absorbance())
    first, width = evenly_spaced(recipe.apply(spectra[:1]), region.unit), width_nm * region.filter_scale
    spacing = grid.spacing(first.wavelengths, region.unit)
    shortest = min(run.stop - run.start for run in first.segments)
    window = min(max(round(width / spacing) | 1, FEWEST_BANDS), (shortest - 1) | 1, 501)
    if shortest >= FEWEST_BANDS:
        unit = None if region.unit == "nm" else region.unit
        recipe = recipe.then(SavitzkyGolay(window=window, order=2, derivative=derivative, unit=unit))
    return recipe.then(Resample(spacing=width // 3, unit=region.unit)) if spacing < width // 3 else recipe


def _noisy_ranges(spectra: Spectra, region: Region) -> list[MaskBands]:
    """Mask the water-vapour bands if they hold only noise, as in sunlight. Under a lamp they are informative."""
    # A fourth difference passes noise but hardly any real feature, even at 10 nm. It must not span a gap.
    noise = np.full(spectra.values.shape, np.nan)
    for run in spectra.segments:
        noise[:, run][:, 2:-2] = np.abs(np.diff(spectra.values[:, run], 4)) / np.sqrt(70)
    measured = ~np.isnan(noise[0])

    def is_noise(mask: MaskBands, for_certain: bool = False) -> bool:
        inside = ~mask.keeps(spectra.wavelengths)
        if not (inside & measured).any() or not (~inside & measured).any() or inside.mean() > 0.5:
            return False
        level = np.quantile(noise[:, inside & measured].mean(axis=1), 0.9)
        return for_certain or bool(level > max(NOISY, TIMES_NOISIER * np.median(noise[:, ~inside & measured])))

    masks = [mask for start, end in region.water_vapour if is_noise(mask := MaskBands(start=start, end=end))]
    if region.dim_from is None:
        return masks
    # Little sunlight reaches the far end either, though its noise sets in more gently.
    far_end = MaskBands(start=region.dim_from)
    return [*masks, far_end] if is_noise(far_end, for_certain=bool(masks)) else masks


def _short_runs(spectra: Spectra, unit: AxisUnit) -> list[MaskBands]:
    """Masks for the runs of bands that are too short to smooth, unless there is nothing else."""
    runs = [in_unit(spectra.wavelengths[run], unit) for run in spectra.segments]
    masks = [MaskBands(start=run[0], end=run[-1], unit=unit) for run in runs if len(run) < FEWEST_BANDS]
    return masks if len(masks) < len(runs) else []


def remembering_splices(recipe: Recipe, spectra: Spectra) -> Recipe:
    """A copy whose splice step holds these spectra's usual splices, for later files that do not state theirs."""
    usual = next((splices for splices, _ in Counter(spectra.splices).most_common() if splices), ())[:MOST_SPLICES]
    return Recipe(
        tuple(
            step.model_copy(update={"at": usual}) if isinstance(step, SpliceCorrection) and not step.at else step
            for step in recipe.steps
        )
    )
