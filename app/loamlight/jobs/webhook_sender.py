"""Sends webhooks as the Standard Webhooks specification asks. Each receiver has a lane, so it can delay only itself."""

import asyncio
import threading
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime

import httpx
import structlog
from anyio import to_thread
from standardwebhooks import Webhook

from loamlight import tls
from loamlight.errors import UnavailableError
from loamlight.lab.webhooks import outbox
from loamlight.lab.webhooks.outbox import DeliveryAttempt, DeliveryOutcome
from loamlight.store.columns import now
from loamlight.store.database import Store, Transaction

AT_ONCE = 8  # to one receiver
DEADLINE_SECONDS = 15.0  # from looking up the name to the last header of the answer
IDLE_SECONDS = 0.5


def deliver_until(store: Store, stop: threading.Event) -> None:
    asyncio.run(_keep_lanes(store, stop))


async def _keep_lanes(store: Store, stop: threading.Event) -> None:
    lanes: dict[int, asyncio.Task[None]] = {}
    while not stop.is_set():
        with suppress(UnavailableError):
            is_due = await to_thread.run_sync(_receivers, store)
            lanes = {webhook_id: lane for webhook_id, lane in lanes.items() if not lane.done()}
            for removed in lanes.keys() - is_due.keys():
                lanes[removed].cancel()
            for webhook_id, due in is_due.items():
                if due and webhook_id not in lanes:
                    lanes[webhook_id] = asyncio.create_task(_lane(store, webhook_id))
        await asyncio.sleep(IDLE_SECONDS)


def _receivers(store: Store) -> dict[int, bool]:
    with store.read() as db:
        return outbox.due_by_receiver(db)


async def _lane(store: Store, webhook_id: int) -> None:
    try:
        while await deliver_due(store, webhook_id):
            pass
    except Exception:  # what it had claimed is tried again when the lease ends
        structlog.get_logger().exception("webhook lane stopped", webhook_id=webhook_id)


async def deliver_due(store: Store, webhook_id: int) -> int:
    """Try a few of one receiver's due deliveries once each, and say how many."""
    attempts = await to_thread.run_sync(store.written, lambda db: outbox.claim(db, webhook_id, AT_ONCE))
    if not attempts:
        return 0
    # httpx's own timeouts start anew with every byte, so a trickle would never meet them.
    async with httpx.AsyncClient(timeout=None, follow_redirects=False, verify=tls.system_trust()) as http:
        outcomes = await asyncio.gather(*(_send(http, attempt) for attempt in attempts))

    def settle(db: Transaction) -> None:
        for attempt, outcome in zip(attempts, outcomes, strict=True):
            log = structlog.get_logger()
            log.info("webhook tried", delivery_id=attempt.delivery_id, attempt=attempt.number, error=outcome.error)
            outbox.settle(db, attempt, outcome)

    await to_thread.run_sync(store.written, settle)
    return len(attempts)


async def _send(http: httpx.AsyncClient, attempt: DeliveryAttempt) -> DeliveryOutcome:
    moment = now()
    headers = {
        "content-type": "application/json",
        "webhook-id": attempt.delivery_id,
        "webhook-timestamp": str(int(moment.timestamp())),
        "webhook-signature": Webhook(attempt.secret).sign(attempt.delivery_id, moment, attempt.body),
    }
    try:
        async with (
            asyncio.timeout(DEADLINE_SECONDS),
            http.stream("POST", attempt.url, content=attempt.body, headers=headers) as answer,  # its body is never read
        ):
            if answer.is_success:
                return DeliveryOutcome()
            return DeliveryOutcome(
                f"The receiver answered {answer.status_code}.",
                gone=answer.status_code == httpx.codes.GONE,
                wait_seconds=_seconds(answer.headers.get("retry-after", "")),
            )
    except TimeoutError:
        return DeliveryOutcome(f"The receiver did not answer within {DEADLINE_SECONDS:g} seconds.")
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, OSError) as error:
        return DeliveryOutcome(tls.failure(error) or f"The receiver could not be reached ({type(error).__name__}).")


def _seconds(retry_after: str) -> float:
    """The header holds either seconds or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        moment = parsedate_to_datetime(retry_after)
        return max(0, (moment.replace(tzinfo=moment.tzinfo or UTC) - now()).total_seconds())
    except (ValueError, OverflowError):
        return 0
