"""Have a release store a made-up lab's data, as fixtures that every later release must open.

    python -m tests.releases.make_fixtures PATH/TO/THAT/RELEASES/bin/loamlight

It talks to the release as any client would, and writes a folder named after its version beside this file.
"""

import gzip
import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from tests.lab import Service, files, ok
from tests.soils import as_json, made_up_soils, table

GRID = np.arange(400.0, 2451, 25)
MODELS = {
    "auto": {"method": "auto"},
    "plsr": {"method": "plsr", "validation": {"scheme": "kennard_stone"}},
    "rf": {"method": "rf", "parameters": {"trees": 30, "max_features": 5}},
    "lssvmr": {"method": "lssvmr", "validation": {"group_by": "site"}},
    "co_lssvmr": {"method": "co_lssvmr"},
    "svr": {"method": "svr", "recipe": [{"step": "continuum_removal"}, {"step": "msc"}, {"step": "detrend"}]},
    "slr": {"method": "slr", "recipe": [{"step": "absorbance"}, {"step": "fractional_derivative", "order": 0.5}]},
}


def soils(count, seed, prefix):
    """With a detector step at 1000 nm."""
    spectra, carbon = made_up_soils(count, seed, GRID, prefix)
    return spectra.with_values(spectra.values * np.where(GRID <= 1000, 1.02, 1)), carbon


def with_splices(spectra):
    return {"spectra": [scan | {"splices": [1000]} for scan in as_json(spectra)["spectra"]]}


def on_second_instrument(spectra):
    return spectra.with_values(spectra.values * 0.95 + 0.01)


def sheet(ids, **columns):
    rows = zip(ids, *columns.values(), strict=True)
    return "\n".join(",".join(map(str, row)) for row in [("sample_id", *columns), *rows]).encode()


def fill(lab):
    (spectra, carbon), (later, truth) = soils(36, 0, "S"), soils(14, 1, "N")
    ok(lab.post("/v1/datasets", json={"name": "soils"}))
    ok(lab.post("/v1/datasets/soils/spectra", json=with_splices(spectra)))
    ok(lab.post("/v1/datasets/soils/spectra", json=with_splices(replace(later[:1], ids=["S035"]))))
    columns = {"SOC (%)": carbon[:28], "site": [f"site {row % 7}" for row in range(28)]}
    ok(lab.upload(sheet(spectra.ids[:28], **columns), route="references"))
    ok(lab.upload(sheet(["S000"], soc=[carbon[0] + 0.1]), route="references", existing="replace"))
    ok(lab.post("/v1/datasets/soils/exclusions", json={"sample_ids": ["S034"], "reason": "spilt"}))
    ok(lab.patch("/v1/datasets/soils/properties/soc", json={"classes": {"names": ["low", "high"], "limits": [2]}}))
    for name, fields in MODELS.items():
        lab.run(model=name, **fields)
    lab.run("order_sweep", methods=["plsr"], orders=[0, 1])

    ok(lab.post("/v1/models/lssvmr/predictions", json=with_splices(later)))
    ok(lab.upload(sheet(later.ids, soc=truth + 0.3), route="references"))
    ok(lab.post("/v1/models/lssvmr/versions/1/correct", json={"slope": True}))
    ok(lab.upload(table(on_second_instrument(spectra[:8])), "second"))
    ok(lab.post("/v1/models/plsr/versions/1/transfer", json={"dataset": "second", "model": "transferred"}))
    lab.bearer("predictor")


def fill_with_later_features(lab):
    """What releases after 0.1.0 can store too."""
    spectra, carbon = soils(70, 3, "A")
    ok(lab.upload(table(spectra, **{"SOC (%)": carbon}), "archive"))
    lab.run(model="borrowing", method="auto", borrow=["archive"], validation={"folds": 2})
    clay = 30 * spectra.values[:, 60] / spectra.values[:, 50]
    ok(lab.upload(sheet(spectra.ids, Clay=clay, Rest=100 - clay), "archive", "references"))
    lab.run(dataset="archive", property=None, model=None, properties=["clay", "rest"], panel="parts")
    ok(lab.post("/v1/controls", json={"sample_id": "A000"}))
    ok(lab.post("/v1/predictions?panel=parts", files=files(day_csv=table(spectra[:2], client=["", "Hill Farm"]))))
    ok(lab.post("/v1/datasets/soils/suggestions", json={"property": "soc", "count": 3, "random": True, "seed": 1}))
    lab.run("survey", method="plsr")
    return ["panels", "controls/A000", "datasets/soils/draws/1", "models/borrowing/versions/1"]


def fill_with_orders(lab):
    """What releases after 0.2.0 can store too."""
    (spectra, carbon), route = soils(12, 4, "H"), "datasets/hill-1"
    ok(lab.http.put("/v1/laboratory", json={"name": "Valley Soil Lab", "address": "1 Mill Lane"}))
    order = {"client": "Hill Farm", "panel": "parts", "models": ["auto"]}
    ok(lab.post("/v1/datasets", json={"name": "hill-1", "order": order}))
    ok(lab.upload(table(spectra, plot=range(12)), "hill-1", columns=json.dumps({"plot": "metadata"})))
    ok(lab.post(f"/v1/{route}/reports", json={"metadata": ["plot"]}))
    ok(lab.upload(sheet(spectra.ids[:5], soc=carbon[:5]), "hill-1", "references"))
    ok(lab.post(f"/v1/{route}/reports", json={"reason": "carbon was analysed"}))
    ok(lab.post("/v1/keys", json={"name": "hill", "role": "client", "client": "Hill Farm", "expires_at": "2999-01-01"}))
    tables = [f"{route}/reports/{revision}/table" for revision in (1, 2)]
    return ["laboratory", "orders", "reports", "mappings", f"{route}/order", f"{route}/results?history=true", *tables]


def estimates(lab):
    """Each version's request, with what it answered."""
    spectra, found = soils(3, 2, "P")[0], {}
    for model in ok(lab.get("/v1/models"))["items"]:
        scans = with_splices(on_second_instrument(spectra) if model["name"] == "transferred" else spectra)
        for version in model["versions"]:
            path = f"/v1/models/{model['name']}/predictions?version={version['version']}"
            found[path] = {"scans": scans, "predictions": ok(lab.post(path, json=scans))["predictions"]}
    return found


def pages(lab, more):
    paths = ["datasets", "datasets/soils/samples", "datasets/soils/samples/S000", "datasets/soils/samples/S035"]
    paths += ["datasets/soils/files", "models", "predictions", "jobs", "keys", "webhooks", *more]
    paths += [f"models/{name}/versions/1" for name in MODELS]
    paths += [f"jobs/{job['id']}" for job in ok(lab.get("/v1/jobs"))["items"]]
    return {path: ok(lab.get(f"/v1/{path}")) for path in paths}


def main(command):
    with tempfile.TemporaryDirectory() as scratch, closing(Service(Path(scratch), command=command)) as service:
        service.start()
        version = ok(service.get("/health"))["version"]
        fill(service)
        more = [] if version == "0.1.0" else fill_with_later_features(service)
        more += [] if version in ("0.1.0", "0.2.0") else fill_with_orders(service)
        service.kill()
        service.start(workers=0)  # so that a job stays queued, and no webhook is sent
        ok(service.post("/v1/webhooks", json={"url": "https://lims.example/hook"}))
        ok(service.submit(model="queued"))
        expected = {"estimates": estimates(service), "pages": pages(service, more)}
        folder = Path(__file__).with_name(version)
        folder.mkdir(exist_ok=True)
        service.command("backup", folder / "backup.zip").check_returncode()
        (folder / "backup.zip").chmod(0o644)
        service.kill()
        with closing(sqlite3.connect(service.folder / "loamlight.db")) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (folder / "loamlight.db.gz").write_bytes(gzip.compress((service.folder / "loamlight.db").read_bytes()))
        (folder / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
