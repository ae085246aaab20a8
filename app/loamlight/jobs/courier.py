"""Sends webhooks, signed as the Standard Webhooks specification asks."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import structlog
from standardwebhooks import Webhook

from loamlight.errors import UnavailableError
from loamlight.lab.webhooks import outbox
from loamlight.lab.webhooks.outbox import Parcel
from loamlight.store.columns import now
from loamlight.store.database import Store

AT_ONCE = 8
TIMEOUT_SECONDS = 10
IDLE_SECONDS = 0.5


def deliver_until(store: Store, stop: threading.Event) -> None:
    while not stop.wait(IDLE_SECONDS):
        with suppress(UnavailableError):
            while not stop.is_set() and deliver_due(store):
                pass


def deliver_due(store: Store) -> int:
    """Try a few due deliveries once each, and say how many."""
    with store.read() as db:
        if not outbox.any_due(db):
            return 0
    with store.write("system") as db:
        parcels = outbox.claim(db, AT_ONCE)
    with httpx.Client(timeout=TIMEOUT_SECONDS, follow_redirects=False) as http, ThreadPoolExecutor(AT_ONCE) as threads:
        errors = list(threads.map(lambda parcel: _send(http, parcel), parcels))
    with store.write("system") as db:
        for parcel, error in zip(parcels, errors, strict=True):
            structlog.get_logger().info("webhook tried", delivery_id=parcel.id, attempt=parcel.attempt, error=error)
            outbox.settle(db, parcel, error)
    return len(parcels)


def _send(http: httpx.Client, parcel: Parcel) -> str | None:
    moment = now()
    headers = {
        "content-type": "application/json",
        "webhook-id": parcel.id,
        "webhook-timestamp": str(int(moment.timestamp())),
        "webhook-signature": Webhook(parcel.secret).sign(parcel.id, moment, parcel.body),
    }
    try:
        with http.stream(
            "POST", parcel.url, content=parcel.body, headers=headers
        ) as response:  # its body is never read
            return None if response.is_success else f"The receiver answered {response.status_code}."
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        return f"The receiver could not be reached ({type(error).__name__})."
