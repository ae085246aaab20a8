"""A run with a control soil as its checks pile up: `python -m benchmarks.controls [sqlite|postgres]`."""

import sys
from contextlib import closing, contextmanager
from functools import partial
from uuid import uuid4

import numpy as np
from sqlalchemy import select, text

from benchmarks.measure import duration, in_turns, print_row, serving, start_table
from loamlight.lab.predictions.controls import BASELINE_CHECKS
from loamlight.settings import Settings
from loamlight.spectra import Spectra
from loamlight.store.database import Store
from loamlight.store.queries import batches
from loamlight.store.tables import Batch, ControlCheck, PredictedScan, Prediction
from tests.lab import ok
from tests.soils import made_up_soils

FEW, MANY = 500, 50_000
SOILS, _ = made_up_soils(2, seed=1)
RANDOM = np.random.default_rng(0)


def run(service, *ids):
    values = SOILS.values[[0 if name == "QC1" else 1 for name in ids]] * RANDOM.normal(1, 0.001)
    service.predict(Spectra.of(SOILS.wavelengths, values, ids))


def repeat_last_run(store, count):
    """Written straight into the tables, since predicting them all would take long."""
    with store.write("system") as db:
        batch, prediction, scan, check = (
            {name: value for name, value in row.items() if name != "id"}
            for table in (Batch, Prediction, PredictedScan, ControlCheck)
            for row in db.execute(select(table.__table__).order_by(table.id.desc()).limit(1)).mappings()
        )
        for keys in batches(uuid4().hex for _ in range(count)):
            db.insert(Batch, [batch | {"id": key, "run_id": key} for key in keys])
            db.insert(Prediction, [prediction | {"batch_id": key} for key in keys])
            db.insert(PredictedScan, [scan | {"run_id": key, "sha256": key} for key in keys])
            db.insert(ControlCheck, [check | {"run_id": key, "scans": [key]} for key in keys])
        if not db.is_sqlite:
            db.execute(text("ANALYZE"))  # as autovacuum would have, over the years


@contextmanager
def after(count, database):
    with serving(database) as service:
        service.stock()
        service.run()
        ok(service.post("/v1/controls", json={"sample_id": "QC1"}))
        for _ in range(BASELINE_CHECKS + 1):
            run(service, "QC1")
        url = service.environment["LOAMLIGHT_DATABASE_URL"] or None
        with closing(Store(Settings(data_dir=service.folder, database_url=url))) as store:
            repeat_last_run(store, count - BASELINE_CHECKS - 1)
        yield service


def main(database="sqlite"):
    with after(MANY, database) as many, after(FEW, database) as few:
        start_table("A run", f"After {MANY:,} checks", f"After {FEW}", "Ratio")
        for work, ids in (("With the control soil", ["S1", "QC1"]), ("Of a sample alone", ["S1"])):
            late, early = in_turns(partial(run, many, *ids), partial(run, few, *ids), 10, 3)
            print_row(work, duration(late), duration(early), f"{late / early:.2g} x")


if __name__ == "__main__":
    main(*sys.argv[1:])
