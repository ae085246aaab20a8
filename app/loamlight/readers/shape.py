"""What the shape of a file's spectra says about their quantity. Light is absorbed where reflectance dips."""

from typing import Literal

import numpy as np

from loamlight.arrays import Floats
from loamlight.spectra import Spectra

Shape = Literal["peaks", "dips", "unclear"]  # where samples absorb

WATER_BANDS = ((1340, 1420, 1540), (1840, 1925, 2030))  # shoulder, centre and shoulder, nm
WINDOW_NM = 20
FARTHEST_NM = 60  # on a coarse grid, the nearest band stands in for a window
FAINT, STRONG = 0.002, 0.01  # heights above the line between the shoulders, as shares of their level
NOISE_RATIO = 3  # a height counts when it is this many times the roughness of its band
CLEAR_SHARE = 0.75  # of a file's spectra

# Where those bands tell nothing: where samples absorb strongly and where weakly, in nm. The first clear one counts.
CONTRASTS = (
    ((6060, 7400), (3700, 4800)),  # water, organic matter and carbonate at 1650-1350 cm-1
    ((2780, 3030), (3700, 4400)),  # O-H at 3600-3300 cm-1, against 2700-2270
    ((400, 550), (700, 1000)),  # iron oxides, humus and pigments
    ((900, 1100), (1550, 1750)),  # their tail, in dry soils with hardly a water band
)
CLEAR_CONTRAST = 1.1
FULL_RANGE_NM = (550, 2030)  # from the visible past both water bands
WHITE = (0.9, 1.1)
CLEAR_CORRELATION, FEWEST_SHARED_BANDS = 0.5, 5


def shape_of(wavelengths: Floats, values: Floats) -> Shape:
    """`values` is (spectra, bands)."""
    heights = [height for band in WATER_BANDS if (height := _height(wavelengths, values, band)) is not None]
    if any(_mostly(height < -FAINT) for height in heights):
        return "dips"
    if any(_mostly(height > STRONG) for height in heights):
        return "peaks"
    if len(heights) == len(WATER_BANDS) and all(_mostly(height > FAINT) for height in heights):
        return "peaks"
    for ranges in CONTRASTS:
        strong, weak = (values[:, slice(*wavelengths.searchsorted(ends))] for ends in ranges)
        if strong.size and weak.size:
            absorbing, clear = np.median(strong, axis=1), np.median(weak, axis=1)
            if _mostly(absorbing > CLEAR_CONTRAST * clear):
                return "peaks"
            if _mostly(clear > CLEAR_CONTRAST * absorbing):
                return "dips"
    return "unclear"


def would_show_peaks(wavelengths: Floats, values: Floats) -> bool:
    """Whether a lack of peaks is evidence too: over the full range, or in the flat scan of a white panel."""
    low, high = np.quantile(values, [0.1, 0.9])
    is_full_range = wavelengths[0] <= FULL_RANGE_NM[0] and wavelengths[-1] >= FULL_RANGE_NM[1]
    return bool(is_full_range or (WHITE[0] <= low and high <= min(WHITE[1], 1.03 * low)))


def likeness_to(known: Spectra | None, wavelengths: Floats, values: Floats) -> Shape:
    """Reflectance rises and falls with that of similar samples, and absorbance against it."""
    if known is None:
        return "unclear"
    shared = (wavelengths >= known.wavelengths[0]) & (wavelengths <= known.wavelengths[-1])
    if np.count_nonzero(shared) < FEWEST_SHARED_BANDS:
        return "unclear"
    usual = np.interp(wavelengths[shared], known.wavelengths, known.values.mean(axis=0))
    usual, centred = usual - usual.mean(), values[:, shared] - values[:, shared].mean(axis=1, keepdims=True)
    correlations = centred @ usual / (np.linalg.norm(centred, axis=1) * np.linalg.norm(usual) + 1e-30)
    if _mostly(correlations > CLEAR_CORRELATION):
        return "dips"
    return "peaks" if _mostly(correlations < -CLEAR_CORRELATION) else "unclear"


def _mostly(holds: np.ndarray) -> bool:
    return bool(np.count_nonzero(holds) >= CLEAR_SHARE * len(holds))


def _height(wavelengths: Floats, values: Floats, band: tuple[int, int, int]) -> Floats | None:
    """For each spectrum, and zero where it is lost in noise. None if the band is out of range."""
    windows = [_window(wavelengths, place) for place in band]
    if not all(window.size for window in windows):
        return None
    start, middle, end = (wavelengths[window].mean() for window in windows)
    if not start < middle < end:
        return None
    left, centre, right = (values[:, window].mean(axis=1) for window in windows)
    baseline = left + (right - left) * (middle - start) / (end - start)
    height: Floats = centre - baseline
    if len(windows[1]) > 8:  # field spectra have only noise here
        roughness = np.abs(np.diff(values[:, windows[1]], 2)).mean(axis=1)
        height[np.abs(height) < NOISE_RATIO * roughness] = 0
    height /= np.abs(baseline).clip(min=1e-9)
    return height


def _window(wavelengths: Floats, place: int) -> np.ndarray:
    distances = np.abs(wavelengths - place)
    return np.flatnonzero(distances <= np.clip(distances.min(), WINDOW_NM, FARTHEST_NM))
