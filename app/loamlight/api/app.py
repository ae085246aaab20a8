from functools import partial
from importlib import import_module

from fastapi import FastAPI

from loamlight import __version__
from loamlight.api import openapi, problems
from loamlight.api.admission import Admission
from loamlight.api.observation import Observed
from loamlight.api.routes import health
from loamlight.jobs.queue import Queue
from loamlight.store.database import Store

# The modules in routes/, in the order in which they are tried and documented.
ROUTES = (
    *("predictions", "orders", "order_reports", "spectra", "mappings", "datasets", "samples"),
    *("exploration", "jobs", "surveys", "models", "panels", "controls", "administration", "health"),
)


def create_api(store: Store) -> FastAPI:
    """Build the API.

    The store must be migrated. FastAPI's own docs pages load scripts from the internet, so they are off.
    """
    app = FastAPI(
        title="Loamlight",
        summary="Soil and plant properties from VIS-NIR spectra, with few laboratory analyses",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.store, app.state.queue = store, Queue(store)
    app.state.admission = Admission(store.settings.large_requests)
    app.include_router(health.probes)
    for name in ROUTES:
        app.include_router(import_module(f"loamlight.api.routes.{name}").router)
    app.add_middleware(Observed)
    problems.install(app)
    app.openapi = partial(openapi.document, app)  # type: ignore[method-assign]
    return app
