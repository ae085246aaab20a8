"""A run: one request's scans through one or more versions. It is computed first, and then recorded whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import uuid4

import numpy as np

from loamlight.arrays import rows_by
from loamlight.calibration.groups import plain
from loamlight.calibration.judging import judge_together
from loamlight.lab.datasets import scans
from loamlight.lab.predictions import controls, kept_scans
from loamlight.lab.predictions.serving import Served
from loamlight.lab.webhooks import outbox
from loamlight.readers.reading import Reading
from loamlight.schemas.panels import Composition
from loamlight.schemas.predictions import BatchView, PredictionView, Run
from loamlight.store.columns import now
from loamlight.store.database import Store, Transaction
from loamlight.store.queries import batches
from loamlight.store.tables import Batch, Prediction, RunDetail

SEARCHED_CHARACTERS = 200  # of a metadata cell; an index takes no long text


@dataclass(frozen=True)
class Computed:
    run: Run
    versions: Sequence[Served]
    reading: Reading
    hashes: list[str]  # of the reading's scans
    checks: list[controls.Check]


def compute(
    store: Store,
    versions: Sequence[Served],
    reading: Reading,
    level: float,
    actor: str,
    compositions: Sequence[Composition] = (),
) -> Computed:
    """Estimate the samples, in one batch for each version. Nothing is recorded yet."""
    measured = [version.calibration.measure(reading.scans) for version in versions]
    hashes, rows_of = scans.hashes(reading.scans), rows_by([scan.sample_id for scan in reading.scans])
    control = controls.check_run(store, versions, reading.scans, hashes)
    is_held = np.array([name in control.held for name in measured[0].ids], bool)
    measured = [found.with_flags({"control_failed": is_held}) for found in measured]
    verdicts = judge_together(versions, measured, compositions, level, reading.metadata)
    details = {
        name: {
            "scans": [hashes[row] for row in rows],
            "files": list(dict.fromkeys(filter(None, (reading.scans[row].file for row in rows)))),
            "metadata": reading.metadata.get(name, {}),
        }
        for name, rows in rows_of.items()
    }
    run, moment = Run(run_id=str(uuid4()), batches=[]), now()
    for version, judged in zip(versions, verdicts, strict=True):
        said = judged.as_estimates()
        predictions = [PredictionView(**vars(estimate), **details[estimate.sample_id]) for estimate in said.estimates]
        run.batches.append(
            BatchView(
                id=str(uuid4()),
                run_id=run.run_id,
                **version.heading(),
                level=level,
                created_at=moment,
                created_by=actor,
                predictions=predictions,
                sources=reading.sources,
                notes=[*control.notes, *reading.notes, *said.notes],
            )
        )
    return Computed(run, versions, reading, hashes, control.checks)


def record(db: Transaction, computed: Computed) -> Run:
    run, reading = computed.run, computed.reading
    for version, batch in zip(computed.versions, run.batches, strict=True):
        heading = batch.model_dump(by_alias=False, exclude={"predictions", "model", "version", "model_sha256"})
        db.insert(Batch, [{**heading, "version_id": version.version_id}])
        predictions = [{**vars(row), "attributes": row.metadata, "batch_id": batch.id} for row in batch.predictions]
        db.insert(Prediction, predictions)
        summary = {"id": batch.id, "version": batch.version, "samples": len(batch.predictions)}
        db.audit("model.predict", f"model:{batch.model}", **summary)
        outbox.announce(db, "prediction.recorded", {**summary, "run_id": run.run_id, "model": batch.model})
    details = (
        {"run_id": run.run_id, "sample_id": row.sample_id, "name": name, "text": plain(text)[:SEARCHED_CHARACTERS]}
        for row in run.batches[0].predictions
        for name, text in {plain(name): text for name, text in row.metadata.items()}.items()
    )
    for rows in batches(details):
        db.insert(RunDetail, rows)
    kept_scans.keep(db, run.run_id, reading.scans, computed.hashes, controls.soils_of(computed.checks))
    controls.record(db, run.run_id, computed.checks)
    return run
