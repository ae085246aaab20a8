"""The carbon and nitrogen studies on public data: `python -m benchmarks.studies [CANOPIES.csv]`.

CANOPIES.csv holds the field spectra of the R package visa, with the columns that docs/benchmarks.md names.
"""

import sys

import numpy as np
import pandas as pd
from joblib import parallel_config
from threadpoolctl import threadpool_limits

from benchmarks.measure import print_row, start_table
from loamlight.calibration import Pools
from loamlight.calibration.outliers import robpca
from loamlight.demo.soils import load_soils
from loamlight.spectra import PRESETS, Recipe, Spectra
from loamlight.studies.comparison import compare
from loamlight.studies.learning_curve import learning_curve

CARBON_SOILS = 252  # as many as the study had
METHODS = ("slr", "svr", "lssvmr")
TRANSFORMATIONS = {
    "None": [],
    "Absorbance": [{"step": "absorbance"}],
    "First derivative": [{"step": "savgol", "derivative": 1}],
    "Continuum removal": [{"step": "continuum_removal"}],
}


def carbon():
    spectra, values = (part[:CARBON_SOILS] for part in load_soils("SSP.460"))
    kept = ~robpca(Recipe.of("soil_carbon").apply(spectra).values).outliers
    rows = learning_curve(Pools.of(spectra[kept], values[kept]), counts=[10, 40, 80, 120]).rows
    print(f"{np.sum(~kept)} outliers are left out.")
    start_table("Labeled", "Unlabeled", "PLSR", "LSSVMR", "Co-LSSVMR", "Gain")
    for *others, co_trained in zip(rows[::3], rows[1::3], rows[2::3], strict=True):
        errors = (f"{row.metrics.validation.rmse:.3f}" for row in (*others, co_trained))
        print_row(co_trained.labeled, co_trained.unlabeled, *errors, f"{co_trained.gain:.1f}%")


def nitrogen(path):
    table = pd.read_csv(path).dropna(subset="nitrogen")
    bands = [column for column in table if column[0].isdigit()]
    pools = Pools.of(Spectra.of(np.array(bands, float), table[bands].to_numpy()), table.nitrogen)
    start_table("Transformation", *METHODS, "slr chose, in nm", "Against slr")
    for name, steps in TRANSFORMATIONS.items():
        rows = compare(pools, METHODS, [[*PRESETS["canopy_nitrogen"], *steps]]).rows
        chosen = ", ".join(f"{band:g}" for band in rows[0].wavelengths)
        verdicts = ", ".join(row.versus_baseline.verdict for row in rows[1:])
        print_row(name, *(f"{row.rmse:.3f} ({row.t:.2f})" for row in rows), chosen, verdicts)


if __name__ == "__main__":
    with threadpool_limits(1), parallel_config(n_jobs=1):
        carbon()
        if sys.argv[1:]:
            nitrogen(sys.argv[1])
