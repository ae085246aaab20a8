"""What borrowing gains on soils that did not shape its design: `python -m benchmarks.borrowing_gain LIBRARY.csv`.

LIBRARY.csv holds the ICRAF-ISRIC soil VNIR spectral library, with the columns that docs/benchmarks.md names.
"""

import sys
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from benchmarks.measure import print_row, start_table
from loamlight.calibration import Archive, LessonCache, Pools, calibrate
from loamlight.calibration.metrics import rmse
from loamlight.calibration.suggestions import suggest
from loamlight.demo.soils import load_soils
from loamlight.spectra import Spectra

COUNTRIES = ["Nigeria", "Cuba", "Italy", "Colombia", "Netherlands", "Sweden", "Romania", "Zimbabwe"]
FIELDS = {"UL.120": "som", "SA.112": "soc", "CV.98": "soc", "SC.93": "soc", "RP.62": "soc"}  # of LimeSoDa
TARGETS = {"soc": None, "clay": "Clay", "ph": "pH"}
LABELS, DRAWS, ARCHIVE_SOILS = 20, 3, 2000


def spectra_of(table):
    bands = [column for column in table if column[0].isdigit()]
    return Spectra.of(np.array(bands, float), table[bands].to_numpy(), list(table.sample_id))


def trial(spectra, values, groups, archive, draw):
    """The RMSE over that of `auto` alone, on a third of the groups, and the share that the intervals cover."""
    names = np.random.default_rng(draw).permutation(np.unique(groups))
    in_pool = np.isin(groups, names[: len(names) * 2 // 3])
    pool, test, truth = spectra[in_pool], spectra[~in_pool], values[~in_pool]
    labeled = np.isin(np.arange(len(pool)), suggest(pool, LABELS))
    pools = Pools.of(pool, np.where(labeled, values[in_pool], np.nan), metadata={"profile": groups[in_pool]})
    borrowing = calibrate(pools, borrow=[archive])[0]
    alone = replace(borrowing, regressor=borrowing.regressor.auto_)
    bounds = np.array([(result.lower, result.upper) for result in borrowing.predict(test).estimates], float)
    covered = (bounds[:, 0] <= truth) & (truth <= bounds[:, 1])
    return rmse(borrowing.values(test), truth) / rmse(alone.values(test), truth), covered.mean()


def report(name, trials):
    """`trials` are (target, ratio, covered)."""
    targets, ratios, covered = map(np.array, zip(*trials, strict=True))
    gains = [*(gmean(ratios[targets == target]) for target in TARGETS), gmean(ratios), ratios.max()]
    print_row(name, *(f"{100 * (1 - ratio):.0f}" for ratio in gains), f"{covered.mean():.0%}")
    return trials


def main(library, cache):
    soils = pd.read_csv(library, dtype={"sample_id": str}).dropna(subset=["group", *TARGETS]).query("soc < 15")
    lent = soils[~soils.country.isin(COUNTRIES)].sample(ARCHIVE_SOILS, random_state=0)
    columns = {"profile": list(lent.group), "country": list(lent.country)}
    archives = {
        name: Archive.of(Pools.of(spectra_of(lent), lent[name], metadata=columns), cache=cache) for name in TARGETS
    }

    def country(name):
        project = soils[soils.country == name]
        for target, draw in product(TARGETS, range(DRAWS)):
            values, groups = project[target].to_numpy(), project.group.to_numpy(str)
            yield target, *trial(spectra_of(project), values, groups, archives[target], draw)

    def field(name):
        for target, column in TARGETS.items():
            spectra, values = load_soils(name, column)
            archive = replace(archives[target], is_alike=target != "soc" or FIELDS[name] == "soc")
            for draw in range(DRAWS):
                yield target, *trial(spectra, values, np.arange(len(values)), archive, draw)

    for names, trials_of in ((COUNTRIES, country), (FIELDS, field)):
        start_table("Project", "Carbon", "Clay", "pH", "All", "Worst draw", "90% intervals cover")
        report("All", [result for name in names for result in report(name, list(trials_of(name)))])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        main(sys.argv[1], LessonCache(Path(folder)))
