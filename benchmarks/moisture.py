"""What drying in software gains and costs: `python -m benchmarks.moisture`, with options for further sets.

A FILE is a CSV with a column for each wavelength in nm. That of `--moist` holds absorbance, `soc`, `soil` and `state`
(dry, damp or wet), as the set datEPO of the R package soilspec does.
"""

import argparse
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measure import print_row, start_table
from loamlight.calibration import Pools, calibrate
from loamlight.calibration.metrics import rmse
from loamlight.calibration.moisture.learning import with_dryer
from loamlight.demo.soils import load_soils
from loamlight.spectra import Spectra
from loamlight.spectra.scan import as_scans
from tests.soils import soaked

SETS = ("SSP.460", "SL.125", "UL.120", "SA.112", "SC.93")
DRAWS, LABELS, MOST_TESTED = 10, 50, 300


def read(path, quantity):
    table = pd.read_csv(path)
    bands = [name for name in table if name[0].isdigit()]
    values = table[bands].to_numpy()
    reflectance = {"absorbance": 10**-values, "percent": values / 100, "reflectance": values}[quantity]
    return Spectra.of(np.array(bands, float), reflectance), table.drop(columns=bands)


def judged_alone(model, spectra, reference):
    """Which scans are flagged as moist, which are `ok`, and which are `ok` though outside their 90% interval."""
    judged = model.judge(model.measure(as_scans(spectra)), batches=np.arange(len(spectra)))
    is_ok = np.array([estimate.status == "ok" for estimate in judged.as_estimates().estimates])
    return judged.flags["moist"], is_ok, is_ok & ((reference < judged.lower) | (reference > judged.upper))


def dry_set(name, spectra, values):
    """False alarms and their cost, and the errors on copies that another model of wetting soaked."""
    found, seconds = [], np.zeros(2)
    for draw in range(DRAWS):
        rows = np.random.default_rng(draw).permutation(np.flatnonzero(np.isfinite(values)))
        known, new = rows[:LABELS], rows[LABELS:][:MOST_TESTED]
        start = time.process_time()
        model = calibrate(Pools.of(spectra[known], values[known]), "plsr")[0]
        trained, plain = time.process_time(), replace(model, dryer=None)
        with_dryer(plain)
        seconds += (trained - start, time.process_time() - trained)
        if model.dryer:
            alarms = model.measure(as_scans(spectra[new])).flags["moist"].mean()
            cases = product((spectra[new], soaked(spectra[new])), (plain, model))
            before, *errors = (rmse(each.values(scans), values[new]) for scans, each in cases)
            is_ok, is_misled = judged_alone(model, soaked(spectra[new]), values[new])[1:]
            found.append([alarms, is_ok.mean(), is_misled.mean(), *(np.array(errors) / before)])
    if not found:
        print_row(name, "not dried", *[""] * 6)
        return
    alarms, is_ok, misled, *ratios = np.mean(found, axis=0)
    shares = (is_ok, misled, seconds[1] / (seconds[0] - seconds[1]))
    print_row(name, f"{alarms:.1%}", *(f"{ratio:.2f}" for ratio in ratios), *(f"{share:.0%}" for share in shares))


def moist_set(spectra, table):
    """Each third of the soils is tested by a model of the others' dry scans, with each scan judged alone."""
    spectra, table = spectra[(table.soc < 9).to_numpy()], table[table.soc < 9]
    soils, rows = np.array(sorted(table.soil.unique())), []
    for draw, fold, method in product(range(3), range(3), ("auto", "plsr")):
        tested = table.soil.isin(np.random.default_rng(10 + draw).permutation(soils)[fold::3]).to_numpy()
        known = ~tested & (table.state == "dry").to_numpy()
        model, new = calibrate(Pools.of(spectra[known], table.soc[known]), method)[0], table[tested]
        is_moist, is_ok, is_misled = judged_alone(model, spectra[tested], new.soc.to_numpy())
        results = new.assign(
            method=method,
            plain=np.abs(replace(model, dryer=None).values(spectra[tested]) - new.soc),
            error=np.abs(model.values(spectra[tested]) - new.soc),
            moist=is_moist,
            ok=is_ok,
            misled=is_misled,
        )
        rows.append(results)
    results = pd.concat(rows)
    # The moist scans of every other soil guided the design, and those of the rest were set aside.
    for part, chosen in (("Set aside", results[results.soil.isin(soils[1::2])]), ("All", results)):
        start_table(part, "State", "Error undried", "Error", "`moist`", "`ok`", "`ok` and outside")
        means = chosen.groupby(["method", "state"])[["plain", "error", "moist", "ok", "misled"]].mean()
        for (method, state), row in means.iterrows():
            errors = row[["plain", "error"]] / means.plain[method, "dry"]
            print_row(method, state, *(f"{error:.2f}" for error in errors), *(f"{share:.0%}" for share in row[2:]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dry", nargs=3, action="append", default=[], metavar=("FILE", "QUANTITY", "PROPERTY"))
    parser.add_argument("--moist", metavar="FILE")
    arguments = parser.parse_args()
    threadpool_limits(1)
    start_table(
        "Dry set",
        "False alarms",
        "RMSE",
        "Soaked, undried",
        "Soaked, dried",
        "`ok`",
        "`ok` and outside",
        "Added to PLSR's training",
    )
    for name in SETS:
        dry_set(name, *load_soils(name))
    for path, quantity, measured in arguments.dry:
        spectra, table = read(path, quantity)
        dry_set(Path(path).name, spectra, table[measured].to_numpy())
    if arguments.moist:
        moist_set(*read(arguments.moist, "absorbance"))
