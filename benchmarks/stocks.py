"""How often the intervals of stocks, changes and totals hold the truth: `python -m benchmarks.stocks LIBRARY.csv`.

LIBRARY.csv holds the ICRAF-ISRIC soil VNIR spectral library, with the columns that docs/benchmarks.md names.

The spectra, depths and carbon are real, and the area is made of them. Its three strata are the countries with the
least, the middle and the most carbon. By the second campaign, each point has become a profile of its stratum that is
usually a little richer, and the soil is 5% denser. Bulk densities and stones are made up.
"""

import argparse

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measure import print_row, start_table
from loamlight.calibration.suggestions import suggest
from loamlight.errors import InputError
from loamlight.spectra import Spectra
from loamlight.surveys import Drawn, Stock, Strata, survey

AREAS = {"poor": 500, "middle": 300, "rich": 100}  # ha
POINTS, ANALYSES, DEPTH, CORED = 12, 36, 30, 45  # in each stratum; in all; cm; cm
COMPACTION = {"2020": 1, "2025": 1.05}
STEPS = np.arange(-8, 21)  # by which a point's profile moves in its stratum's order of stocks
DESIGNS = {  # whether the points are revisited, and how the analyses are chosen
    "The same points; suggested analyses": (True, "suggested"),
    "The same points; a stratified draw": (True, "drawn"),
    "New points; random analyses, with no recorded draw": (False, "random"),
}


def strata_of(path):
    """Each stratum's mineral profiles that are whole down to `CORED`, from the least carbon to the most."""
    layers = pd.read_csv(path).rename(columns={"depth_top_cm": "top", "depth_bottom_cm": "bottom"}).copy()
    layers = layers[layers.top.between(0, CORED, "left") & (layers.bottom > layers.top)].sort_values("top")
    rng = np.random.default_rng(0)
    layers["density"] = (1.55 - 0.25 * np.sqrt(layers.soc)) * rng.lognormal(0, 0.07, len(layers))
    layers["stones"] = rng.uniform(0, 15, len(layers))
    profiles = [
        profile
        for _, profile in layers.groupby("group")
        if list(profile.top) == [0, *profile.bottom[:-1]] and profile.bottom.max() >= CORED and all(profile.soc < 15)
    ]
    table = pd.DataFrame({"country": [p.country.iloc[0] for p in profiles], "stock": [*map(stock_of, profiles)]})
    table["stratum"] = pd.qcut(table.groupby("country").stock.transform("mean"), 3, list(AREAS))
    return {name: [profiles[row] for row in table[table.stratum == name].stock.sort_values().index] for name in AREAS}


def stock_of(profile, compaction=1, mass=None):
    """In t/ha, to the fixed depth or at a mass of fine earth. The last layer goes on as deep as is needed."""
    ends = np.array([0, *profile.bottom[:-1], 1000])
    masses = np.diff(ends) * (compaction * profile.density * (100 - profile.stones)).to_numpy()
    stocks = np.cumsum([0, *(masses * profile.soc / 100)])
    return np.interp(mass, np.cumsum([0, *masses]), stocks) if mass else np.interp(DEPTH, ends, stocks)


def later(places, steps, count):
    return np.clip(places + steps, 0, count - 1)


def true_means(strata, masses):
    """The area's mean stock in each campaign, at each stratum's mass or else to the fixed depth."""
    means = []
    for name, profiles in strata.items():
        first, second = (np.array([stock_of(p, c, masses.get(name)) for p in profiles]) for c in COMPACTION.values())
        means.append([first.mean(), second[later(np.arange(len(first))[:, None], STEPS, len(first))].mean()])
    return np.average(means, axis=0, weights=list(AREAS.values()))


def sampled(strata, rng, is_paired):
    cores = []
    for name, profiles in strata.items():
        first, again = rng.integers(len(profiles), size=(2, POINTS))
        second = later(first if is_paired else again, rng.choice(STEPS, POINTS), len(profiles))
        for (year, compaction), places in zip(COMPACTION.items(), (first, second), strict=True):
            for point, place in enumerate(places):
                core = f"{name} {point}" if is_paired else f"{name} {point} {year}"
                density = compaction * profiles[place].density
                cores.append(profiles[place].assign(year=year, stratum=name, core=core, density=density))
    return pd.concat(cores, ignore_index=True)


def surveyed(layers, rng, choice):
    bands, ids = [column for column in layers if column[0].isdigit()], [f"S{row}" for row in layers.index]
    spectra, drawn = Spectra.of(np.array(bands, float), layers[bands].to_numpy(), ids), None
    if choice == "drawn":
        parts = layers.groupby(["stratum", "year"]).indices
        rows = [row for part in parts.values() for row in rng.permutation(part)[: ANALYSES // len(parts)]]
        drawn = Drawn(ids, {str(key): [ids[row] for row in part] for key, part in parts.items()})
    else:
        rows = list(suggest(spectra, ANALYSES) if choice == "suggested" else rng.permutation(len(ids))[:ANALYSES])
    headers = {
        "top": "top (cm)",
        "bottom": "bottom (cm)",
        "density": "fine earth bd (g/cm3)",
        "stones": "stones (vol%)",
    }
    metadata = layers[["year", "stratum", "core", *headers]].rename(columns=headers).to_dict("list")
    design = {"by": "year", "stock": Stock(depth_cm=DEPTH), "strata": Strata(areas=AREAS), "drawn": drawn}
    while True:
        values = layers.soc.where(layers.index.isin(rows))
        try:
            return survey(spectra, values, metadata=metadata, property="soc", unit="%", **design)
        except InputError as refusal:  # a rejected scan's sample is analysed, as the refusal advises
            rows += [ids.index(name) for name in refusal.problems[0].values["sample_ids"]]


def trial(strata, seed, is_paired, choice):
    """Whether each kind of interval held the truth, and the change's error and half-width."""
    rng = np.random.default_rng(seed)
    result = surveyed(sampled(strata, rng, is_paired), rng, choice)
    on_mass = true_means(strata, {row.stratum: row.reference_mass for row in result.strata})
    rows, change, in_co2 = result.rows[:2], result.differences[0], sum(AREAS.values()) * 44 / 12

    def holds(figures, truths):
        return np.mean([figure.lower <= truth <= figure.upper for figure, truth in zip(figures, truths, strict=True)])

    return (
        holds(rows, on_mass),
        holds([change], np.diff(on_mass)),
        holds([row.total.tonnes_co2 for row in rows], in_co2 * on_mass),
        holds([change.total.tonnes_co2], in_co2 * np.diff(on_mass)),
        holds([change.fixed_depth], np.diff(true_means(strata, {}))),
        change.difference - np.diff(on_mass)[0],
        (change.upper - change.lower) / 2,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("profiles")
    parser.add_argument("--trials", type=int, default=100)
    asked = parser.parse_args()
    strata = strata_of(asked.profiles)
    print("Profiles:", *map(len, strata.values()), "; true stocks to 30 cm:", true_means(strata, {}).round(1))
    kinds = ("Stock", "Change", "Total", "Its change", "Change to a fixed depth")
    start_table("Design", *kinds, "The change's mean error", "Its half-width")
    with threadpool_limits(1):
        for name, design in DESIGNS.items():
            *held, error, reach = np.mean([trial(strata, seed, *design) for seed in range(asked.trials)], axis=0)
            print_row(name, *(f"{share:.0%}" for share in held), f"{error:.1f} t/ha", f"{reach:.1f} t/ha")
