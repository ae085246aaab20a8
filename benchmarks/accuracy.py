"""RMSE against the number of labels, on the spectral sets of LimeSoDa. Usage: accuracy.py [--draws N] [--target NAME]

Each draw takes up to 246 samples of a set. Two thirds form the pool, of which some are labeled, at random or as
suggested; the last third is the test. Prints Markdown tables and redraws docs/images/accuracy.png.
"""

import argparse
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from loamlight.calibration.metrics import rmse
from loamlight.calibration.suggestions import suggest
from loamlight.demo.soils import load_soils
from loamlight.regressors import METHODS, Context

DESIGN_SETS = ("SSP.460", "SP.231", "SL.125")  # `auto` was designed on these
SETS = {
    "VIS-NIR": (*DESIGN_SETS, "UL.120", "SA.112", "CV.98", "SC.93"),  # those with a pool of 60 or more
    "Mid-infrared": ("H.138", "NRW.115", "NRW.62", "NRW.42", "O.32"),
}
NAMES = {"plsr": "PLSR", "rf": "RF", "lssvmr": "LSSVMR", "co_lssvmr": "Co-LSSVMR", "auto": "auto"}
COUNTS = (20, 40, 60)
CHOICES = ("random", "suggested")
MOST_SAMPLES = 246
PLOT = Path(__file__).parent.parent / "docs" / "images" / "accuracy.png"


def trials(name: str, target: str | None, draws: int) -> Iterator[dict[str, object]]:
    spectra, y = load_soils(name, target)
    processed = {method: METHODS[method]().default_recipe(spectra).apply(spectra) for method in NAMES}
    for draw in range(draws):
        rows = np.random.default_rng(draw).permutation(len(y))[:MOST_SAMPLES]
        pool, test = np.split(rows, [len(rows) * 2 // 3])
        orders = {"random": pool, "suggested": pool[suggest(spectra[pool], len(pool))]}
        for choice, count, method in product(CHOICES, COUNTS, NAMES):
            if count > len(pool):
                continue
            labeled, unlabeled = np.split(orders[choice], [count])
            X, wavelengths = processed[method].values, processed[method].wavelengths
            model = METHODS[method]().fit(X[labeled], y[labeled], Context(wavelengths, X[unlabeled]))
            # Bound wild extrapolations, or one odd spectrum would make a rival easy to beat.
            margin = np.ptp(y[labeled]) / 4
            estimates = model.predict(X[test]).clip(max(0, y[labeled].min() - margin), y[labeled].max() + margin)
            error = rmse(estimates, y[test])
            yield {"set": name, "method": NAMES[method], "choice": choice, "labels": count, "rmse": error}


def typical(results: pd.DataFrame, rows: list[str], columns: str) -> pd.DataFrame:
    """Geometric means, so that a ratio of two cells weighs every set alike."""
    return results.pivot_table("rmse", rows, columns, lambda errors: np.exp(np.log(errors).mean()), sort=False)


def markdown(table: pd.DataFrame, digits: int) -> str:
    table = table.map(lambda value: f"{value:.{digits}f}").reset_index()
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines) + "\n"


def curves_of(results: pd.DataFrame) -> pd.DataFrame:
    """Over the sets that are large enough for every count."""
    large = results[results.groupby("set")["labels"].transform("max") == max(COUNTS)]
    curves = typical(large, ["choice", "labels"], "method")
    return curves * 100 / curves.loc[("random", COUNTS[1]), "LSSVMR"]


def gains_of(results: pd.DataFrame) -> pd.DataFrame:
    by_set = typical(results, ["set"], "method")
    parts = {"all": by_set, "not used to design auto": by_set.drop(list(DESIGN_SETS), errors="ignore")}
    means = pd.DataFrame({name: np.exp(np.log(part).mean()) for name, part in parts.items()}).T
    errors = pd.concat([by_set, means]).rename_axis("set")
    return 100 * (1 - errors.drop(columns="auto").rdiv(errors["auto"], axis=0))


def plot(curves: dict[str, pd.DataFrame]) -> None:
    figure, panels = plt.subplots(len(curves), 2, figsize=(9, 6.4), sharey="row", layout="constrained")
    for panel, (region, choice) in zip(panels.flat, product(curves, CHOICES), strict=True):
        for method, curve in curves[region].loc[choice].items():
            style = {"color": "black", "linewidth": 2.5} if method == "auto" else {}
            panel.plot(curve, marker="o", label=method, **style)
        panel.set(title=f"{region}, {choice} labels", xlabel="Laboratory analyses", xticks=COUNTS)
        panel.grid(axis="y", alpha=0.3)
        panel.spines[["top", "right"]].set_visible(False)
    figure.supylabel(f"RMSE, % of LSSVMR's with {COUNTS[1]} random labels", fontsize="medium")
    panels[0, 1].legend(frameon=False, ncols=2)
    PLOT.parent.mkdir(exist_ok=True)
    figure.savefig(PLOT, dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--target", choices=["Clay", "pH"], help="instead of organic carbon or matter; draws no plot")
    options = parser.parse_args()
    curves = {}
    for region, names in SETS.items():
        with threadpool_limits(1):
            results = pd.DataFrame(trial for name in names for trial in trials(name, options.target, options.draws))
        curves[region], gains = curves_of(results), gains_of(results)
        print(f"{region}: RMSE, % of LSSVMR's with {COUNTS[1]} random labels\n\n{markdown(curves[region], 0)}")
        print(f"How far auto's RMSE lies below each method's with the same labels, %\n\n{markdown(gains, 1)}")
    if options.target is None:
        plot(curves)


if __name__ == "__main__":
    main()
