"""What co-training gains over LSSVMR with each of its options: `python -m benchmarks.co_training`."""

from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measure import print_row, start_table
from loamlight.calibration import Pools
from loamlight.demo.soils import load_soils
from loamlight.studies.learning_curve import learning_curve

SETS = ("SSP.460", "SP.231", "SL.125", "UL.120", "SA.112", "CV.98", "SC.93")
DRAWS = 4


def gains(parameters):
    for name, draw in product(SETS, range(DRAWS)):
        spectra, values = load_soils(name)
        rows = np.random.default_rng(draw).permutation(len(values))[: min(246, len(values) * 9 // 10)]
        counts = [count for count in (40, 80) if count + 10 <= len(rows) * 2 / 3]
        curve = learning_curve(Pools.of(spectra[rows], values[rows]), counts=counts, parameters=parameters)
        yield from (row.gain for row in curve.rows if row.method == "co_lssvmr")


if __name__ == "__main__":
    threadpool_limits(1)
    start_table("`criterion`", "`retune_every`", "Trials", "Mean gain", "Standard error", "Worst", "Best")
    for criterion, retune_every in product(("rmsec", "rmsecv"), (0, 6)):
        found = np.array(list(gains({"criterion": criterion, "retune_every": retune_every})))
        figures = (found.mean(), found.std(ddof=1) / np.sqrt(len(found)), found.min(), found.max())
        print_row(criterion, retune_every, len(found), *(f"{figure:.1f}%" for figure in figures))
