"""The demo's story: a lab with many scans and money for few analyses."""

import numpy as np

from loamlight.arrays import Floats
from loamlight.calibration.metrics import score
from loamlight.client import Client
from loamlight.commands.display import print_batch, print_table, progress_bar
from loamlight.demo.examples import spectra_file
from loamlight.schemas.readings import Reference
from loamlight.spectra import Spectra

DATASET, PROPERTY, UNIT = "soils", "som", "%"
SOILS, POOL, ANALYSES = "SL.125", 85, 30
METHODS = ("auto", "plsr", "rf", "lssvmr", "co_lssvmr")


def tour(client: Client, soils: Spectra, matter: Floats) -> None:
    pool, unseen = np.split(np.random.default_rng(0).permutation(len(soils)), [POOL])
    print(f"Real soils: set {SOILS} of LimeSoDa (doi:10.1016/j.geoderma.2025.117337, CC BY-SA 4.0).\n")
    client.create_dataset(DATASET)
    report = client.upload(DATASET, [spectra_file("pool.csv", soils[pool])])
    print(f"Uploaded {report.scans_added} spectra over {report.read[0].range}, with no reference values.")

    chosen, truth = client.suggest(DATASET, PROPERTY, ANALYSES), dict(zip(soils.ids, matter.tolist(), strict=True))
    client.add_references(DATASET, [Reference(name, PROPERTY, truth[name], UNIT) for name in chosen])
    print(f"Loamlight suggested {len(chosen)} to analyse ({', '.join(chosen[:3])}, ...); their values are in.")

    rows, new_scans = [], spectra_file("new.csv", soils[unseen])
    for method in METHODS:
        model = PROPERTY if method == "auto" else f"{PROPERTY}-{method}"
        with progress_bar(f"Training {method}") as progress:
            trained = client.train(DATASET, PROPERTY, model, method=method, progress=progress)
        predictions = client.predict(model, [new_scans]).batches[0].predictions
        given = np.array([(p.value, p.lower, p.upper, truth[p.sample_id]) for p in predictions if p.value is not None])
        values, lower, upper, reference = given.T
        scores, covered = score(values, reference), np.mean((lower <= reference) & (reference <= upper))
        figures = (f"{x:.3f}" for x in (trained.metrics.expected().rmse, scores.rmse, scores.r2))
        rows.append((method, *figures, f"{covered:.0%}", len(given)))
    print(f"\nOrganic matter ({UNIT}) of {len(unseen)} soils that no model saw, from {ANALYSES} analyses:")
    print_table(["Method", "RMSECV", "RMSE", "R2", "In 90% interval", "Estimated"], rows)

    few = soils[unseen[:4]]
    panel = Spectra.of(soils.wavelengths, np.full(len(soils.wavelengths), 0.99), ["white-panel"])
    print(f"Four of them and a bad scan, by auto. The lab found {', '.join(f'{truth[name]:.3f}' for name in few.ids)}.")
    print_batch(client.predict(PROPERTY, [spectra_file("few.csv", Spectra.stack([few, panel]))]).batches[0])

    with progress_bar("Surveying") as progress:
        area = client.survey(DATASET, PROPERTY, progress=progress).rows[-1]
    print(
        f"The mean of the {POOL} scanned soils is {area.mean:.2f} {UNIT} ({area.scanned_lower:.2f} to"
        f" {area.scanned_upper:.2f}), as sure as from {area.equivalent_analyses} analyses alone. Analysing all gave"
        f" {matter[pool].mean():.2f}.\n"
    )
