"""What a few analyses gain in an order: `python -m benchmarks.refinement LIBRARY.csv`.

LIBRARY.csv holds the ICRAF-ISRIC soil VNIR spectral library, with the columns that docs/benchmarks.md names. Each of
six countries is a client. None of them shaped the method, and none is among the soils that train the panel.
"""

import sys
from itertools import count, product

import numpy as np
import pandas as pd
from scipy.stats import gmean

from benchmarks.measure import print_row, serving, start_table
from loamlight.calibration.metrics import rmse
from loamlight.client import Client
from loamlight.schemas.readings import File, Reference
from tests.lab import KEY

COUNTRIES = ["Kenya", "Peru", "United States", "Hungary", "Spain", "Brazil"]
PROPERTIES = ["soc", "clay", "ph"]
COUNTS, DRAWS, ORDER_SOILS, ARCHIVE_SOILS = (5, 10, 20), 3, 100, 1000


def as_file(soils, *columns):
    bands = [column for column in soils if column[0].isdigit()]
    return [File("scans.csv", soils[["profile", *columns, *bands]].to_csv().encode())]


def results(client, order):
    items = client.order_results(order).items
    return pd.DataFrame(map(vars, items)).set_index(["property", "sample_id"]).sort_index().dropna(subset="value")


def trials(client, order, soils):
    client.place_order(order, "A client", panel="routine")
    client.upload(order, as_file(soils), quantity="reflectance")
    before, chosen = results(client, order), client.suggest(order, "soc", max(COUNTS))
    for analyses, option in zip(COUNTS, client.forecast(order, COUNTS).options, strict=True):
        values = [Reference(name, each, soils[each][name]) for name, each in product(chosen[:analyses], PROPERTIES)]
        client.add_references(order, values)
        after = results(client, order)
        for findings in client.order(order).properties:
            new = after.loc[findings.property].query("source == 'estimate'")
            old, truth = before.loc[findings.property].loc[new.index], soils[findings.property][new.index]
            yield {
                "analyses": analyses,
                "ratio": rmse(new.value.to_numpy(), truth.to_numpy()) / rmse(old.value.to_numpy(), truth.to_numpy()),
                "covered": truth.between(new.lower, new.upper).mean(),
                "covered_before": truth.between(old.lower, old.upper).mean(),
                "foreseen": option.narrower_by,
                "narrower": 1 - (new.upper - new.lower).sum() / (old.upper - old.lower).sum(),
                "doubted": len(findings.doubtful) / analyses,
            }


def main(library):
    soils = pd.read_csv(library, dtype={"sample_id": str}, index_col="sample_id").rename(columns={"group": "profile"})
    soils = soils.dropna(subset=["profile", *PROPERTIES]).query("soc < 15")
    rows, numbers = [], count()
    with serving() as service, Client(service.url, KEY) as client:
        archive = soils[~soils.country.isin(COUNTRIES)].sample(ARCHIVE_SOILS, random_state=0)
        client.create_dataset("soils")
        client.upload("soils", as_file(archive, *PROPERTIES), quantity="reflectance")
        service.run(property=None, model=None, method="auto", properties=PROPERTIES, panel="routine")
        for country, draw in product(COUNTRIES, range(DRAWS)):
            theirs = soils[soils.country == country]
            profiles = np.random.default_rng(draw).permutation(sorted(set(theirs.profile)))
            sent = pd.concat([theirs[theirs.profile == name] for name in profiles])[:ORDER_SOILS]
            rows += trials(client, f"order {next(numbers)}", sent)
    start_table("Analyses", "RMSE falls by", "Covered", "Worst case covered", "Narrower by", "Foreseen", "Doubted")
    for analyses, cases in pd.DataFrame(rows).groupby("analyses"):
        coverage = (
            f"{figure(cases.covered):.0%} (was {figure(cases.covered_before):.0%})" for figure in (np.mean, min)
        )
        shares = (f"{cases[column].mean():.1%}" for column in ("narrower", "foreseen", "doubted"))
        print_row(analyses, f"{1 - gmean(cases.ratio):.0%}", *coverage, *shares)


if __name__ == "__main__":
    main(sys.argv[1])
