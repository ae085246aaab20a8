"""Runs the service from a scratch folder while the tour talks to it over HTTP, as any client would."""

import secrets
import tempfile
from pathlib import Path

from pydantic import SecretStr

from loamlight import server
from loamlight.client import Client
from loamlight.demo.soils import load_soils
from loamlight.demo.tour import DATASET, PROPERTY, SOILS, tour
from loamlight.schemas.readings import Reference
from loamlight.settings import Settings
from loamlight.web.sessions import LINK_LIFETIME, sign_in_link


def run_demo(port: int, *, keep_serving: bool) -> None:
    soils, key = load_soils(SOILS), secrets.token_urlsafe(32)
    with tempfile.TemporaryDirectory(prefix="loamlight-demo-", ignore_cleanup_errors=True) as folder:
        # Nothing comes from the environment, which may name a lab's real database.
        settings = Settings.model_construct(data_dir=Path(folder), admin_key=SecretStr(key), log_level="warning")
        with server.running(settings, "127.0.0.1", port, workers=1) as (store, url), Client(url, key) as client:
            tour(client, *soils)
            if keep_serving:
                _queue_studies(client)
                print(
                    f"Open the workbench: {url}{sign_in_link(store, key)}",
                    f"That link signs you in once, within {LINK_LIFETIME.seconds // 60} minutes.",
                    f"Serving at {url}, with the key {key}",
                    "Press Ctrl-C to stop; the demo's data is then deleted.",
                    sep="\n",
                    flush=True,
                )
                server.wait_for_stop()


def _queue_studies(client: Client) -> None:
    """Queue a panel and each study, so that every page has something to show."""
    for name in ("pH", "Clay"):
        soils, values = load_soils(SOILS, name)
        labeled = {sample.sample_id for sample in client.samples(DATASET, property=PROPERTY, labeled=True).items}
        pairs = zip(soils.ids, values.tolist(), strict=True)
        client.add_references(
            DATASET, [Reference(sample_id, name, value) for sample_id, value in pairs if sample_id in labeled]
        )
    client.submit("train", DATASET, properties=[PROPERTY, "pH", "Clay"], panel="routine")
    client.submit("outliers", DATASET)
    client.submit("learning_curve", DATASET, property=PROPERTY, design="labeled_share")
    client.submit("order_sweep", DATASET, property=PROPERTY, methods=["plsr"])
    client.submit("compare", DATASET, property=PROPERTY, methods=["plsr", "lssvmr", "svr", "slr"])
