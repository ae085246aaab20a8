from contextlib import suppress
from typing import Literal, get_args

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, Gauge, generate_latest
from pydantic import BaseModel

from loamlight import __version__
from loamlight.api import access
from loamlight.api.access import Predictor
from loamlight.errors import UnavailableError
from loamlight.jobs import heartbeats, lifecycle
from loamlight.schemas.jobs import JobStatus
from loamlight.store.database import Store

probes = APIRouter(tags=["operation"])
router = access.router("", "operation")

JOBS = Gauge("loamlight_jobs", "Jobs by status", ["status"])
WORKERS = Gauge("loamlight_workers", "Workers with a recent heartbeat")
_PROBE_THREADS = CapacityLimiter(2)  # its own, since requests may have taken all the others


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str = __version__


class Readiness(BaseModel):
    database: bool = False
    model_store: bool
    worker: bool = False


@probes.get("/health")
async def liveness() -> Health:
    """The process answers. This touches nothing else."""
    return Health()


@probes.get("/ready", responses={503: {"model": Readiness}})
async def readiness(request: Request, response: Response) -> Readiness:
    """503 unless the database answers, the model store can be written and a worker is alive."""
    found = await to_thread.run_sync(_probe, request.app.state.store, limiter=_PROBE_THREADS)
    response.status_code = 200 if found.database and found.model_store and found.worker else 503
    return found


def _probe(store: Store) -> Readiness:
    found = Readiness(model_store=store.models.is_writable())
    with suppress(UnavailableError), store.read() as db:
        found.worker = bool(heartbeats.living_and_dead(db, store.settings.worker_timeout_seconds)[0])
        found.database = True
    return found


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(call: Predictor) -> Response:
    """For Prometheus, with any key."""
    with call.read() as db:
        counts = lifecycle.count_by_status(db)
        WORKERS.set(len(heartbeats.living_and_dead(db, call.store.settings.worker_timeout_seconds)[0]))
    for status in get_args(JobStatus):
        JOBS.labels(status).set(counts.get(status, 0))
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
