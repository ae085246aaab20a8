"""Webhooks, and their outbox. A delivery is written in the transaction of the event that it announces."""

import base64
import json
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal
from uuid import uuid4

from pydantic import Field
from sqlalchemy import select, update

from loamlight.errors import NotFoundError
from loamlight.store.columns import now
from loamlight.store.database import Work
from loamlight.store.direct import Direct
from loamlight.store.queries import Page, View, Window, each, paged
from loamlight.store.tables import Delivery, Webhook

Event = Literal["job.finished", "prediction.recorded"]

RETRY_SECONDS = (1, 5, 30, 300, 1800, 7200, 18_000, 36_000, 86_400, 86_400)  # about three days in all
LEASE = timedelta(seconds=60)  # if the sender dies, another tries after this


class WebhookView(View):
    id: int
    url: str
    events: list[Event]
    created_at: datetime


class NewWebhook(WebhookView):
    secret: str = Field(description="signs each delivery; shown only now")


class DeliveryView(View):
    id: str
    event: Event
    created_at: datetime
    attempts: int
    due_at: datetime | None
    delivered_at: datetime | None
    error: str | None


@dataclass(frozen=True)
class Parcel:
    id: str
    url: str
    secret: str
    body: str
    attempt: int


def register(work: Work, url: str, events: list[Event]) -> NewWebhook:
    hook = Webhook(url=url, events=events, secret="whsec_" + base64.b64encode(secrets.token_bytes(32)).decode())
    work.add(hook)
    work.flush()
    work.audit("webhook.register", f"webhook:{hook.id}", events=events)  # not the URL, which may hold a password
    return NewWebhook.model_validate(hook)


def find(work: Work, webhook_id: int) -> Webhook:
    if hook := work.get(Webhook, webhook_id):
        return hook
    raise NotFoundError(f"There is no webhook {webhook_id}; list the webhooks for their ids.")


def remove(work: Work, webhook_id: int) -> None:
    work.lock("webhooks")
    work.delete(find(work, webhook_id))
    work.audit("webhook.remove", f"webhook:{webhook_id}")


def page(work: Work, window: Window) -> Page[WebhookView]:
    return paged(work, select(Webhook).order_by(Webhook.id), window, each(WebhookView.model_validate))


def deliveries(work: Work, webhook_id: int, window: Window) -> Page[DeliveryView]:
    query = select(Delivery).where(Delivery.webhook_id == find(work, webhook_id).id)
    return paged(work, query.order_by(Delivery.created_at.desc()), window, each(DeliveryView.model_validate))


_LISTENERS = Direct(select(Webhook.id, Webhook.events).with_for_update(read=True, key_share=True))


def announce(work: Work, event: Event, data: dict[str, Any]) -> None:
    for hook in _LISTENERS.rows(work.connection()):
        if event in hook.events:
            body = json.dumps({"type": event, "timestamp": now().isoformat(), "data": data})
            work.add(Delivery(id=f"msg_{uuid4().hex}", webhook_id=hook.id, event=event, body=body, due_at=now()))


def any_due(work: Work) -> bool:
    return work.scalar(select(Delivery.id).where(Delivery.due_at <= now()).limit(1)) is not None


def claim(work: Work, most: int) -> list[Parcel]:
    work.lock("webhooks")
    query = select(Delivery, Webhook).join(Webhook).where(Delivery.due_at <= now())
    parcels = []
    # First attempts go first, so that a dead receiver's retries do not hold up a live one.
    for delivery, hook in work.execute(query.order_by(Delivery.attempts, Delivery.due_at).limit(most)).all():
        delivery.attempts, delivery.due_at = delivery.attempts + 1, now() + LEASE
        parcels.append(Parcel(delivery.id, hook.url, hook.secret, delivery.body, delivery.attempts))
    return parcels


def settle(work: Work, parcel: Parcel, error: str | None) -> None:
    retries = error is not None and parcel.attempt <= len(RETRY_SECONDS)
    due_at = now() + timedelta(seconds=RETRY_SECONDS[parcel.attempt - 1]) if retries else None
    outcome = {"due_at": due_at, "delivered_at": None if error else now(), "error": error}
    work.execute(update(Delivery).where(Delivery.id == parcel.id).values(outcome))
