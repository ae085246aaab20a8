from datetime import datetime
from typing import Annotated, Literal

from fastapi import Query, Response
from pydantic import AfterValidator

from loamlight.api import access, lims
from loamlight.api.access import Predictor
from loamlight.api.downloads import CSV, XLSX, offered
from loamlight.api.intake import JsonSpectra, described, receive
from loamlight.api.parameters import LARGEST_ID, Paging, Sent, Version
from loamlight.calibration.model import DEFAULT_LEVEL
from loamlight.lab.models import versions
from loamlight.lab.predictions import results, serving
from loamlight.lab.predictions.results import ResultFilter
from loamlight.schemas.base import Body, Page
from loamlight.schemas.estimates import Status
from loamlight.schemas.predictions import BatchView, ExportFormat, Result, Run
from loamlight.store.database import Transaction

router = access.router("/v1", "predictions")

Level = Annotated[float, Query(description="of the intervals, between 0 and 1")]
Format = Literal["json", ExportFormat]
SCANS = described(Body, JsonSpectra)


def _in_living_memory(moment: datetime) -> datetime:
    if not 1900 < moment.year < 9000:
        raise ValueError("give a date between 1900 and 9000")
    return moment


Moment = Annotated[datetime, AfterValidator(_in_living_memory)]


@router.post("/models/{name}/predictions", response_model=BatchView, openapi_extra=SCANS)
def predict(call: Predictor, name: str, sent: Sent, version: Version = None, level: Level = DEFAULT_LEVEL) -> Response:
    """Estimate the model's property for each sample, and record the batch."""
    served = serving.served(call.store, name, version)
    reading, _ = receive(sent, Body, JsonSpectra, spectra_only=True)
    (batch,) = serving.predict([served], reading, level, call.caller.name)
    return access.as_json(call.write(lambda db: serving.record(db, served, batch)))


@router.post("/predictions", response_model=Run, openapi_extra=SCANS)
def predict_with_several(
    call: Predictor,
    model: Annotated[list[str], Query(min_length=1, max_length=30)],
    sent: Sent,
    level: Level = DEFAULT_LEVEL,
) -> Response:
    """Apply several served models to the same scans, all or none. Repeat `model` for each."""
    served = [serving.served(call.store, name, None) for name in dict.fromkeys(model)]
    reading, _ = receive(sent, Body, JsonSpectra, spectra_only=True)
    batches = serving.predict(served, reading, level, call.caller.name)

    def record(db: Transaction) -> Run:
        recorded = [serving.record(db, *pair) for pair in zip(served, batches, strict=True)]
        return Run(run_id=batches[0].run_id, batches=recorded)

    return access.as_json(call.write(record))


@router.get("/predictions", response_model=Page[Result], responses=offered(CSV, XLSX))
def find_predictions(
    call: Predictor,
    window: Paging,
    sample_id: str | None = None,
    model: str | None = None,
    version: Annotated[int | None, Query(ge=1, le=LARGEST_ID)] = None,
    status: Status | None = None,
    run_id: str | None = None,
    since: Annotated[Moment | None, Query(description="inclusive; in UTC unless it has an offset")] = None,
    until: Annotated[Moment | None, Query(description="exclusive")] = None,
    format: Format = "json",
) -> Page[Result] | Response:
    """Search recorded predictions. A file holds every match, not one page."""
    if format.startswith("senaite"):
        status = None  # these hold only sound results anyway, and must see when a later scan overruled one
    wanted = ResultFilter(
        sample_id=sample_id, model=model, version=version, status=status, run_id=run_id, since=since, until=until
    )
    with call.read() as db:
        if model is not None:
            versions.find(db, model)
        if format == "json":
            return results.page(db, wanted, window)
        return lims.export("predictions", results.everything(db, wanted), format)


@router.get("/predictions/{batch_id}", response_model=BatchView, responses=offered(CSV, XLSX))
def get_batch(call: Predictor, batch_id: str, format: Format = "json") -> BatchView | Response:
    with call.read() as db:
        batch = results.batch(db, batch_id)
        if format == "json":
            return batch
        return lims.export(f"{batch.model}-{batch.id}", results.everything(db, ResultFilter(batch_id=batch.id)), format)
