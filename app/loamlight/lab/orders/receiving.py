"""What an upload needs besides being stored, when its data set is an order."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from loamlight.arrays import Floats
from loamlight.errors import InputError, LoamlightError, Message, listed
from loamlight.lab.orders import inputs, placing
from loamlight.lab.orders.results import up_to_date
from loamlight.lab.predictions import controls
from loamlight.lab.predictions.serving import Served
from loamlight.readers.reading import Reading
from loamlight.schemas.orders import Findings
from loamlight.spectra import Spectra, grid
from loamlight.spectra.scan import Scan, rows_by_grid
from loamlight.store.database import Store, Transaction


def known_spectra(store: Store, db: Transaction, name: str) -> Spectra | None:
    """Those of the order's first model, as evidence of the quantity. If it is gone, `admit` says so."""
    with suppress(LoamlightError):
        return inputs.versions_of(store, db, *placing.find(db, name))[0].known_spectra
    return None


def admit(store: Store, db: Transaction, name: str, reading: Reading) -> None:
    """Refuse scans that the order's models cannot read, and check the control soils among the others.

    An order takes the versions that serve at its first scan.
    """
    dataset, order = placing.find_to_change(db, name)
    if censored := [note for note in reading.notes if Message(note).code == "censored_results"]:
        problem = (
            "These samples would be reported with an estimate that their analysis may contradict. Set `below_limit` to"
            " give them a value, or `below_limit=skip` to keep their estimates."
        )
        raise InputError(*censored, Message(problem, field="below_limit"))
    if not reading.scans:
        return
    if dataset.wavelengths is None:
        placing.renew(db, name)
    versions = inputs.versions_of(store, db, dataset, order)
    _check_grids(versions, [reading.scans[rows[0]] for rows in rows_by_grid(reading.scans)], dataset.wavelengths)
    controls.check_upload(store, db, versions, reading.scans, name)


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


def unused_values(store: Store, db: Transaction, name: str, reading: Reading) -> list[str]:
    """A sheet that calls a property by another name would otherwise seem to have counted."""
    versions = inputs.versions_of(store, db, *placing.find(db, name)) if reading.references else []
    sent = {item.property: item.label or item.property for item in reading.references}
    if not (unused := sent.keys() - {version.property for version in versions}):
        return []
    note = (
        f"The values of {listed(sent[key] for key in sorted(unused))} change no result, since the order estimates"
        f" {listed(version.label for version in versions)}. If they are one of those, give their column that name."
    )
    return [Message(note, "unused_values")]


def doubts(store: Store, name: str) -> list[str]:
    """A note for each analysis that is held in doubt."""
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
