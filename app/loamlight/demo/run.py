"""Runs the service from a scratch folder while the tour talks to it over HTTP, as any client would."""

import secrets
import tempfile
from pathlib import Path

from pydantic import SecretStr

from loamlight import server
from loamlight.client import Client
from loamlight.demo.soils import load_soils
from loamlight.demo.tour import ARCHIVE, ORDER, SOILS, tour
from loamlight.settings import Settings
from loamlight.web.sessions import LINK_LIFETIME, sign_in_link


def run_demo(port: int, *, keep_serving: bool) -> None:
    load_soils(SOILS)  # if they are not installed, say so before anything starts
    key = secrets.token_urlsafe(32)
    with tempfile.TemporaryDirectory(prefix="loamlight-demo-", ignore_cleanup_errors=True) as folder:
        # Nothing comes from the environment, which may name a lab's real database.
        settings = Settings.model_construct(data_dir=Path(folder), admin_key=SecretStr(key), log_level="warning")
        with server.running(settings, "127.0.0.1", port, workers=1) as (store, url), Client(url, key) as client:
            tour(client)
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
    """Queue a survey and each study, so that every page has something to show."""
    client.submit("survey", ORDER, property="som")
    client.submit("outliers", ARCHIVE)
    client.submit("learning_curve", ARCHIVE, property="som", design="labeled_share")
    client.submit("order_sweep", ARCHIVE, property="som", methods=["plsr"])
    client.submit("compare", ARCHIVE, property="som", methods=["plsr", "lssvmr", "svr", "slr"])
