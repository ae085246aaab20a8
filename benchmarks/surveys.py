"""An area's mean from scans and 25 analyses, against 25 random analyses alone: `python -m benchmarks.surveys`.

An area is three quarters of a LimeSoDa set that did not shape the surveys' design. The truth is the mean of all its
reference values. Its two groups are the darker and the brighter half, which a model tends to miss unequally.
"""

from itertools import product

import numpy as np
import pandas as pd
from joblib import parallel_config
from scipy.stats import t
from threadpoolctl import threadpool_limits

from benchmarks.measure import print_row, start_table
from loamlight.calibration.suggestions import suggest
from loamlight.demo.soils import load_soils
from loamlight.surveys import Drawn, survey

SETS = ("UL.120", "SA.112", "CV.98", "SC.93", "H.138", "NRW.115")  # all such sets with over 90 soils
TARGETS = (None, "Clay", "pH")
ANALYSES, DRAWS = 25, 3


def trial(spectra, values, is_drawn):
    """The samples come in a random order, so the first ones are a random draw."""
    analysed = np.isin(np.arange(len(values)), range(ANALYSES) if is_drawn else suggest(spectra, ANALYSES))
    brightness = spectra.values.mean(axis=1)
    is_dark = brightness < np.median(brightness)
    result = survey(
        spectra,
        np.where(analysed, values, np.nan),
        metadata={"shade": np.where(is_dark, "dark", "bright")},
        by="shade",
        differences=[("bright", "dark")],
        drawn=Drawn(spectra.ids) if is_drawn else None,
    )
    whole, difference = result.rows[-1], result.differences[0]
    true_difference = values[is_dark].mean() - values[~is_dark].mean()
    error_alone = values.std(ddof=1) * np.sqrt(1 / ANALYSES - 1 / len(values))
    return {
        "error": (whole.mean - values.mean()) / error_alone,
        "width": (whole.scanned_upper - whole.scanned_lower) / (2 * t.ppf(0.95, ANALYSES - 1) * error_alone),
        "mean_held": whole.scanned_lower <= values.mean() <= whole.scanned_upper,
        "difference_held": difference.scanned_lower <= true_difference <= difference.scanned_upper,
    }


def areas():
    for seed, (name, target) in enumerate(product(SETS, TARGETS)):
        spectra, values = load_soils(name, target)
        for draw in range(DRAWS):
            rows = np.random.default_rng([seed, draw]).permutation(len(values))[: len(values) * 3 // 4]
            yield spectra[rows], values[rows]


if __name__ == "__main__":
    start_table("The analyses are", "Areas", "Error", "Width", "The mean is covered", "The difference is covered")
    with threadpool_limits(1), parallel_config(n_jobs=1):
        for design, is_drawn in (("Suggested", False), ("Drawn at random", True)):
            trials = pd.DataFrame(trial(*area, is_drawn) for area in areas())
            ratios = (f"{ratio:.2f}" for ratio in (np.sqrt(np.mean(trials.error**2)), trials.width.median()))
            shares = (f"{held.mean():.0%}" for held in (trials.mean_held, trials.difference_held))
            print_row(design, len(trials), *ratios, *shares)
