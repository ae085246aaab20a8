"""Runs the service from a scratch folder while the tour talks to it over HTTP, as any client would."""

import secrets
import tempfile
from pathlib import Path

from pydantic import SecretStr

from loamlight import server
from loamlight.client import Client
from loamlight.demo.soils import load_soils
from loamlight.demo.tour import tour
from loamlight.settings import Settings


def run_demo(port: int, *, keep_serving: bool) -> None:
    soils, key = load_soils(), secrets.token_urlsafe(32)
    with tempfile.TemporaryDirectory(prefix="loamlight-demo-", ignore_cleanup_errors=True) as folder:
        # Nothing comes from the environment, which may name a lab's real database.
        settings = Settings.model_construct(data_dir=Path(folder), admin_key=SecretStr(key), log_level="warning")
        with server.running(settings, "127.0.0.1", port, workers=1) as (_, url), Client(url, key) as client:
            tour(client, *soils)
            if keep_serving:
                print(
                    f"Serving at {url}, with the key {key}\nPress Ctrl-C to stop; the demo's data is then deleted.",
                    flush=True,
                )
                server.wait_for_stop()
