"""Paired intervals and projections against the truth, on LimeSoDa. Run: python -m benchmarks.choosing

Each draw sets a third of a set aside. A lab that holds the first labels of the rest, in random or suggested order, asks
the product. The truth is then measured on the third that was set aside. Prints Markdown tables.
"""

import argparse
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from joblib import parallel_config
from threadpoolctl import threadpool_limits

from benchmarks.accuracy import DESIGN_SETS, markdown
from loamlight.arrays import Floats, Indices
from loamlight.calibration import Pools
from loamlight.calibration.metrics import rmse
from loamlight.calibration.suggestions import suggest
from loamlight.demo.soils import load_soils
from loamlight.regressors import METHODS, Context
from loamlight.spectra import Spectra
from loamlight.studies.budget import budget_curve
from loamlight.studies.comparison import compare

OTHER_SETS = ("UL.120", "SA.112", "CV.98", "SC.93", "H.138", "NRW.115")  # all others with over 90 soils
TARGETS = (None, "Clay", "pH")
BUDGETS = (12, 30)
COMPARED, COMPARED_LABELS = ("plsr", "lssvmr"), 40
MOST_POOL = 200

Row = dict[str, object]


def true_error(method: str, spectra: Spectra, y: Floats, labeled: Indices, test: Indices) -> float:
    processed = METHODS[method]().default_recipe(spectra[labeled]).apply(spectra)
    model = METHODS[method]().fit(processed.values[labeled], y[labeled], Context(processed.wavelengths))
    return rmse(model.predict(processed.values[test]).clip(0), y[test])


def projections(spectra: Spectra, y: Floats, pool: Indices, test: Indices) -> Iterator[Row]:
    for count in BUDGETS:
        curve = budget_curve(Pools.of(spectra[pool[:count]], y[pool[:count]]), keep_strays=True)
        now = true_error("auto", spectra, y, pool[:count], test)
        for point in curve.projections:
            if point.labeled <= len(pool):
                truth = true_error("auto", spectra, y, pool[: point.labeled], test)
                gain = 100 * (1 - truth / now)
                yield {
                    "Labels": f"{count} to {point.labeled}",
                    "Projected gain, %": point.gain,
                    "True gain, %": gain,
                    "Miss in gain, points": abs(gain - point.gain),
                    "Miss in RMSE, %": 100 * abs(point.rmse / truth - 1),
                    "Gain covered, %": point.gain_lower <= gain <= point.gain_upper,
                    "RMSE covered, %": point.lower <= truth <= point.upper,
                }


def differences(spectra: Spectra, y: Floats, orders: list[Indices]) -> Iterator[Row]:
    """Here the truth is measured on all the other soils: for each draw's two models, and as its mean over the draws."""
    draws = [np.split(order, [COMPARED_LABELS]) for order in orders]
    truths = [np.diff([true_error(method, spectra, y, *draw) for method in COMPARED])[0] for draw in draws]
    for (labeled, _), truth in zip(draws, truths, strict=True):
        found = compare(Pools.of(spectra[labeled], y[labeled]), COMPARED, keep_strays=True).rows[1].versus_baseline
        is_told_apart = found.verdict != "indistinguishable"
        yield {
            "Labels": str(COMPARED_LABELS),
            "Methods' difference covered, %": found.lower <= np.mean(truths) <= found.upper,
            "These two models' covered, %": found.lower <= truth <= found.upper,
            "Told apart, %": is_told_apart,
            "Wrong winner, %": is_told_apart and (found.difference > 0) != (truth > 0),
        }


def summary(rows: list[Row]) -> str:
    """Medians of figures, and shares of what is true or false."""
    table = pd.DataFrame(rows)
    groups = table.groupby("Labels", sort=False)
    columns = {
        name: 100 * groups[name].mean() if table[name].dtype == bool else groups[name].median()
        for name in table.columns[1:]
    }
    return markdown(pd.DataFrame({"Cases": groups.size(), **columns}), 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=4)
    parser.add_argument("--design-sets", action="store_true", help="use the sets that shaped the projection instead")
    options = parser.parse_args()
    projected, compared = [], []
    with threadpool_limits(1), parallel_config(n_jobs=1):
        for name, target in product(DESIGN_SETS if options.design_sets else OTHER_SETS, TARGETS):
            spectra, y = load_soils(name, target)
            orders = [np.random.default_rng(draw).permutation(len(y)) for draw in range(options.draws)]
            compared += differences(spectra, y, orders)
            for draw, order in enumerate(orders):
                pool, test = np.split(order, [min(len(y) * 2 // 3, MOST_POOL)])
                pool = pool[suggest(spectra[pool], len(pool))] if draw % 2 else pool
                projected += projections(spectra, y, pool, test)
    print(f"Projections, with 90% intervals\n\n{summary(projected)}")
    print(f"{COMPARED[1]} against {COMPARED[0]}, with 95% intervals\n\n{summary(compared)}")


if __name__ == "__main__":
    main()
