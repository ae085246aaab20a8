"""What scans and values need besides being stored, when their data set is an order."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from loamlight.arrays import Floats
from loamlight.errors import InputError, LoamlightError, Message, listed
from loamlight.lab.orders import inputs, placing
from loamlight.lab.orders.results import up_to_date
from loamlight.lab.predictions import controls, serving
from loamlight.lab.predictions.serving import Served
from loamlight.readers.reading import Reading
from loamlight.schemas.datasets import PropertyView
from loamlight.schemas.orders import Findings
from loamlight.schemas.readings import Reference
from loamlight.schemas.units import Unit
from loamlight.spectra import Spectra, grid
from loamlight.spectra.scan import Scan, rows_by_grid
from loamlight.store.database import Store, Transaction
from loamlight.store.tables import Dataset, Order


def known_spectra(store: Store, db: Transaction, dataset: Dataset) -> Spectra | None:
    """Those of an order's first model, as evidence of the quantity. If it is gone, `admit` says so."""
    if order := db.get(Order, dataset.id):
        with suppress(LoamlightError):
            return serving.served(store, *order.versions[0]).known_spectra
    return None


def admit(store: Store, db: Transaction, dataset: Dataset, order: Order, reading: Reading) -> list[str]:
    """Refuse what the order's models cannot use, check the control soils among the scans, and return any notes.

    An order takes the versions that serve at its first scan.
    """
    if censored := [note for note in reading.notes if Message(note).code == "censored_results"]:
        problem = (
            "These samples would be reported with an estimate that their analysis may contradict. Set `below_limit` to"
            " give them a value, or `below_limit=skip` to keep their estimates."
        )
        raise InputError(*censored, Message(problem, field="below_limit"))
    if reading.scans and dataset.wavelengths is None:
        placing.renew(db, dataset.name)
    versions = inputs.versions_of(store, db, dataset, order)
    _check_units(versions, reading.references)
    if reading.scans:
        _check_grids(versions, [reading.scans[rows[0]] for rows in rows_by_grid(reading.scans)], dataset.wavelengths)
        controls.check_upload(store, db, versions, reading.scans, dataset.name)
    return _unused_values(versions, reading)


def check_settings(store: Store, db: Transaction, dataset: Dataset, changed: PropertyView) -> None:
    """Refuse to give an order's property another unit than its model's."""
    order = db.get(Order, dataset.id)
    for model, number in order.versions if order else ():
        if (version := serving.served(store, model, number)).property == changed.name:
            inputs.check_unit(version, changed.unit)


def _check_units(versions: Sequence[Served], analyses: Sequence[Reference]) -> None:
    """A sheet's unit would also become that of the estimates, and of the analyses that stated none."""
    for version in versions:
        for unit in {item.unit for item in analyses if item.property == version.property and item.unit}:
            inputs.check_unit(version, unit)
            if version.unit is None and Unit.parse(unit).is_known:
                raise InputError(
                    f"The model {version.model!r} has no unit, so its estimates of {version.label} may not be in"
                    f" {unit}. State their unit first, in the settings of the model's data set or of this order."
                )


def _check_grids(versions: Sequence[Served], sent: Sequence[Scan], stored: Floats | None) -> None:
    """A data set has one grid. On it a coarse scan would pass for a fine one, or a fine one lose its detail."""
    examples: list[Scan] = []
    if stored is not None:
        values = np.interp(stored, sent[0].wavelengths, sent[0].reflectance)
        sent = [*sent, replace(sent[0], wavelengths=stored, reflectance=values)]
    for scan in sent:
        if not any(grid.same(scan.wavelengths, other.wavelengths) for other in examples):
            examples.append(replace(scan, sample_id=str(len(examples))))
    is_coarse = np.any([version.calibration.measure(examples).flags["coarse_scan"] for version in versions], axis=0)
    if len(examples) > 1 and is_coarse.any():
        raise InputError(
            f"The scans with {len(examples[is_coarse.argmax()].wavelengths)} bands are too coarse for the order's"
            " models, so they cannot share an order with scans on other bands. Leave them out, or remove them if the"
            " order has them already."
        )


def _unused_values(versions: Sequence[Served], reading: Reading) -> list[str]:
    """A sheet that calls a property by another name would otherwise seem to have counted."""
    sent = {item.property: item.label or item.property for item in reading.references}
    if not (unused := sent.keys() - {version.property for version in versions}):
        return []
    note = (
        f"The values of {listed(sent[key] for key in sorted(unused))} change no result, since the order estimates"
        f" {listed(version.label for version in versions)}. If they are one of those, give their column that name."
    )
    return [Message(note, "unused_values")]


def doubts(store: Store, name: str) -> list[str]:
    """A note for each analysis that is held in doubt. A data set that is no order has none."""
    found = []
    # The upload is stored by now, so its reply must not be a refusal.
    with suppress(LoamlightError), up_to_date(store, name) as (_, _, order):
        found = [Findings.model_validate(findings) for findings in order.overview["properties"]]
    return [
        Message(
            f"The {findings.label} of sample {doubt.sample_id!r} is {doubt.value:g}, which "
            + ("cannot be" if doubt.estimate is None else f"is far from its estimate of {doubt.estimate:.3g}")
            + ". It moves no other result until you correct or accept it.",
            "doubtful_analysis",
            sample_id=doubt.sample_id,
            property=findings.property,
        )
        for findings in found
        for doubt in findings.doubtful
    ]
