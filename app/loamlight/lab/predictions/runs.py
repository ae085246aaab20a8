"""A run: one request's scans through one or more versions. It is computed first, and then recorded whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import uuid4

import numpy as np

from loamlight.arrays import rows_by
from loamlight.calibration.groups import plain
from loamlight.calibration.texture import texture_class, texture_parts
from loamlight.calibration.trust.verdicts import Measurements
from loamlight.calibration.wholes import parts_disagree, reconciled
from loamlight.lab.datasets import scans
from loamlight.lab.predictions import controls, kept_scans
from loamlight.lab.predictions.serving import Served
from loamlight.lab.webhooks import outbox
from loamlight.readers.reading import Reading
from loamlight.schemas.panels import Whole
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
    store: Store, versions: Sequence[Served], reading: Reading, level: float, actor: str, wholes: Sequence[Whole] = ()
) -> Computed:
    """One batch a version. Nothing is recorded yet."""
    measured = [version.calibration.measure(reading.scans) for version in versions]
    control = controls.check(store, versions, reading.scans, measured)
    versions, measured, textures = _adding_up(list(versions), measured, wholes)
    hashes, rows_of = scans.hashes(reading.scans), rows_by([scan.sample_id for scan in reading.scans])
    details = {
        name: {
            "scans": [hashes[row] for row in rows],
            "files": list(dict.fromkeys(filter(None, (reading.scans[row].file for row in rows)))),
            "metadata": reading.metadata.get(name, {}),
        }
        for name, rows in rows_of.items()
    }
    run, moment = Run(run_id=str(uuid4()), batches=[]), now()
    for version, found in zip(versions, measured, strict=True):
        found.flags["control_failed"] = np.full(len(found.ids), control.has_failed)
        said = version.calibration.judge(found, level, metadata=reading.metadata, criteria=version.criteria).dressed()
        texture = textures.get(version.model, {})
        predictions = [
            PredictionView(**vars(own), **details[own.sample_id], texture_class=texture.get(own.sample_id))
            for own in said.estimates
        ]
        run.batches.append(
            BatchView(
                id=str(uuid4()),
                run_id=run.run_id,
                model=version.model,
                version=version.number,
                property=version.property,
                label=version.label,
                unit=version.unit,
                decimals=version.decimals,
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
        heading = batch.model_dump(by_alias=False, exclude={"predictions", "model", "version"})
        db.insert(Batch, [{**heading, "version_id": version.version_id}])
        db.insert(
            Prediction, [{**vars(own), "attributes": own.metadata, "batch_id": batch.id} for own in batch.predictions]
        )
        summary = {"id": batch.id, "version": batch.version, "samples": len(batch.predictions)}
        db.audit("model.predict", f"model:{batch.model}", **summary)
        outbox.announce(db, "prediction.recorded", {**summary, "run_id": run.run_id, "model": batch.model})
    details = (
        {"run_id": run.run_id, "sample_id": own.sample_id, "name": name, "text": plain(text)[:SEARCHED_CHARACTERS]}
        for own in run.batches[0].predictions
        for name, text in {plain(name): text for name, text in own.metadata.items()}.items()
    )
    for rows in batches(details):
        db.insert(RunDetail, rows)
    soils = {name: own.control.loose_id for own in computed.checks for name in own.sample_ids}
    kept_scans.keep(db, run.run_id, reading.scans, computed.hashes, soils)
    controls.record(db, run.run_id, computed.checks)
    return run


def _adding_up(
    versions: list[Served], measured: list[Measurements], wholes: Sequence[Whole]
) -> tuple[list[Served], list[Measurements], dict[str, dict[str, str]]]:
    """The parts of each whole made to add up, and bounded by it. Also the texture classes, by model and sample."""
    # A panel's own models come first, and others may estimate the same properties.
    place_of = {version.property: place for place, version in reversed(list(enumerate(versions)))}
    textures: dict[str, dict[str, str]] = {}
    for whole in wholes:
        parts = texture_parts(whole.parts)
        places = [place_of[name] for name in parts or whole.parts]
        errors = [
            versions[at].calibration.intervals.usual_errors(measured[at].values, measured[at].novelty) for at in places
        ]
        estimates, is_corrected = (
            np.array([measured[at].values for at in places]),
            [versions[at].is_corrected for at in places],
        )
        values = reconciled(estimates, np.array(errors), whole.total, np.array(is_corrected))
        disagree = parts_disagree(estimates, np.array(errors), whole.total)
        for at, own in zip(places, values, strict=True):
            measured[at] = replace(measured[at], values=own, flags=measured[at].flags | {"parts_disagree": disagree})
            versions[at] = replace(versions[at], criteria=replace(versions[at].criteria, ceiling=whole.total))
        if parts:
            percentages = zip(measured[0].ids, 100 / whole.total * values.T, strict=True)
            classes = {name: texture_class(*own) for name, own in percentages if np.isfinite(own).all()}
            textures |= {versions[at].model: classes for at in places}
    return versions, measured, textures
