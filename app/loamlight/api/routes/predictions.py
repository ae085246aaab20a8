from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from fastapi import Query, Response

from loamlight.api import access, result_files
from loamlight.api.access import Call, Predictor
from loamlight.api.downloads import BYTES, CSV, XLSX, download, offered
from loamlight.api.intake import JsonSpectra, described, receive
from loamlight.api.parameters import Paging, Sent, Version
from loamlight.calibration.model import DEFAULT_LEVEL
from loamlight.errors import InputError
from loamlight.lab.models import versions
from loamlight.lab.predictions import kept_scans, results, runs, serving
from loamlight.lab.predictions.results import ResultFilter
from loamlight.lab.predictions.runs import Computed
from loamlight.lab.predictions.serving import Served
from loamlight.readers import ExportRow, write_table
from loamlight.schemas.base import Body
from loamlight.schemas.panels import Composition
from loamlight.schemas.predictions import BatchView, ExportFormat, KeptScan, ResultPage, ResultQuery, Run

router = access.router("/v1", "predictions")

Level = Annotated[float, Query(description="of the intervals, between 0 and 1")]
Format = Literal["json", ExportFormat]
SCANS = described(Body, JsonSpectra)


@router.post("/models/{name}/predictions", response_model=BatchView, openapi_extra=SCANS)
def predict(call: Predictor, name: str, sent: Sent, version: Version = None, level: Level = DEFAULT_LEVEL) -> Response:
    """Estimate the model's property for each sample, and record the batch."""
    computed = _computed(call, [serving.served(call.store, name, version)], sent, level)
    return access.as_json(call.write(lambda db: runs.record(db, computed).batches[0]))


@router.post("/predictions", response_model=Run, openapi_extra=SCANS)
def predict_with_several(
    call: Predictor,
    sent: Sent,
    model: Annotated[list[str] | None, Query(max_length=30)] = None,
    panel: str | None = None,
    version: Version = None,
    level: Level = DEFAULT_LEVEL,
) -> Response:
    """Apply a panel, served models or both to the same scans, all or none.

    Repeat `model` for each. A `version` is the panel's.
    """
    if not (panel or (model and not version)):
        raise InputError("Name a `panel`, perhaps with its `version`, or else one or more `model`.")
    served, compositions = serving.served_panel(call.store, panel, version) if panel else ([], [])
    others = [name for name in dict.fromkeys(model or ()) if all(member.model != name for member in served)]
    served += [serving.served(call.store, name, None) for name in others]
    computed = _computed(call, served, sent, level, compositions)
    return access.as_json(call.write(lambda db: runs.record(db, computed)))


def _computed(
    call: Call, versions: list[Served], sent: Sent, level: float, compositions: Sequence[Composition] = ()
) -> Computed:
    reading, _ = receive(call.store, sent, Body, JsonSpectra, spectra_only=True, known=versions[0].known_spectra)
    return runs.compute(call.store, versions, reading, level, call.caller.name, compositions)


@router.get("/predictions", response_model=ResultPage, responses=offered(CSV, XLSX))
def find_predictions(call: Predictor, window: Paging, query: Annotated[ResultQuery, Query()]) -> ResultPage | Response:
    """Search recorded predictions. A file holds every match, not one page."""
    wanted = ResultFilter(**dict(query))
    if wanted.format.startswith("senaite"):
        wanted.status = None  # these hold only sound results anyway, and must see when a later scan overruled one
    with call.read() as db:
        if wanted.model is not None:
            versions.find(db, wanted.model)
        if wanted.format == "json":
            return results.page(db, wanted, window)
    return result_files.export(call.store, "predictions", wanted, wanted.format)


@router.get("/predictions/{batch_id}", response_model=BatchView, responses=offered(CSV, XLSX))
def get_batch(call: Predictor, batch_id: str, format: Format = "json") -> BatchView | Response:
    with call.read() as db:
        if format == "json":
            return results.batch(db, batch_id)
        model = results.heading(db, batch_id).model
    return result_files.export(call.store, f"{model}-{batch_id}", ResultFilter(batch_id=batch_id), format)


@router.get("/scans/{sha256}", response_model=KeptScan, responses=offered(CSV, BYTES))
def get_kept_scan(
    call: Predictor,
    sha256: str,
    format: Literal["json", "csv", "bytes"] = "json",
    sample_id: str | None = None,
    run_id: str | None = None,
) -> KeptScan | Response:
    """A scan that was sent for prediction. As `bytes` it is the very file that has this SHA-256.

    If the same spectrum was sent more than once, `sample_id` and `run_id` say whose names it should bear.
    """
    with call.read() as db:
        scan = kept_scans.find(db, sha256, sample_id, run_id)
    if format == "csv":
        reflectance = np.array(scan.reflectance)
        row = ExportRow(scan.sample_id, reflectance, scan.name, scan.splices, scan.instrument, scan.taken_at)
        return download(f"{sha256}.csv", b"".join(write_table(np.array(scan.wavelengths), [row])), CSV)
    if format == "bytes":
        return download(f"{sha256}.bin", np.array([scan.wavelengths, scan.reflectance], "<f8").tobytes())
    return scan
