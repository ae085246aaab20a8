from contextlib import suppress
from datetime import datetime
from typing import Annotated, Literal

from fastapi import Query, Request, Response
from pydantic import AfterValidator
from starlette.concurrency import run_in_threadpool

from loamlight.api import access, lims
from loamlight.api.access import Predictor
from loamlight.api.downloads import CSV, XLSX, offered
from loamlight.api.intake import JsonSpectra, described, receive
from loamlight.api.parameters import LARGEST_ID, Body, Paging, Sent, Version
from loamlight.api.payloads import payload_of
from loamlight.calibration.estimates import Status
from loamlight.calibration.model import DEFAULT_LEVEL
from loamlight.store import models, predictions, results
from loamlight.store.database import BusyError, Work
from loamlight.store.predictions import BatchView, Run
from loamlight.store.queries import Page
from loamlight.store.results import Result, ResultFilter

router = access.router("/v1", "predictions")

Level = Annotated[float, Query(description="of the intervals, between 0 and 1")]
Format = Literal["json", lims.Format]
SCANS = described(Body, JsonSpectra)
BRIEF_BYTES = 2**17


def _in_living_memory(moment: datetime) -> datetime:
    if not 1900 < moment.year < 9000:
        raise ValueError("give a date between 1900 and 9000")
    return moment


Moment = Annotated[datetime, AfterValidator(_in_living_memory)]


@router.post("/models/{name}/predictions", response_model=BatchView, openapi_extra=SCANS)
async def predict(request: Request, name: str, version: Version = None, level: Level = DEFAULT_LEVEL) -> Response:
    """Estimate the model's property for each sample, and record the batch."""
    # As dependencies, these two would take a tenth of the request's time.
    call, sent = access.permitted(request, "predictor"), await payload_of(request)

    def respond(wait: bool) -> Response:
        served = predictions.served(call.store, name, version)
        reading, _ = receive(sent, Body, JsonSpectra, spectra_only=True)
        (batch,) = predictions.predict([served], reading, level, call.caller.name)
        return access.as_json(call.write(lambda work: predictions.record(work, served, batch), wait=wait))

    if call.store.is_sqlite and sent.json is not None and len(sent.json) < BRIEF_BYTES:
        with suppress(BusyError):  # a scan or two are not worth a change of thread, unless they would have to wait
            return respond(wait=False)
    return await run_in_threadpool(respond, wait=True)


@router.post("/predictions", response_model=Run, openapi_extra=SCANS)
def predict_with_several(
    call: Predictor,
    model: Annotated[list[str], Query(min_length=1, max_length=30)],
    sent: Sent,
    level: Level = DEFAULT_LEVEL,
) -> Response:
    """Apply several served models to the same scans, all or none. Repeat `model` for each."""
    served = [predictions.served(call.store, name, None) for name in dict.fromkeys(model)]
    reading, _ = receive(sent, Body, JsonSpectra, spectra_only=True)
    batches = predictions.predict(served, reading, level, call.caller.name)

    def record(work: Work) -> Run:
        recorded = [predictions.record(work, *pair) for pair in zip(served, batches, strict=True)]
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
    with call.read() as work:
        if model is not None:
            models.find(work, model)
        if format == "json":
            return results.page(work, wanted, window)
        return lims.export("predictions", results.everything(work, wanted), format)


@router.get("/predictions/{batch_id}", response_model=BatchView, responses=offered(CSV, XLSX))
def get_batch(call: Predictor, batch_id: str, format: Format = "json") -> BatchView | Response:
    with call.read() as work:
        batch = results.batch(work, batch_id)
        if format == "json":
            return batch
        return lims.export(
            f"{batch.model}-{batch.id}", results.everything(work, ResultFilter(batch_id=batch.id)), format
        )
