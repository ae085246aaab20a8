"""The outbox. A delivery is written in the transaction of the event that it announces."""

import json
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import uuid4

from sqlalchemy import select, update

from loamlight.schemas.webhooks import Event
from loamlight.store.columns import now
from loamlight.store.database import Transaction
from loamlight.store.tables import Delivery, Webhook

RETRY_SECONDS = (1, 5, 30, 300, 1800, 7200, 18_000, 36_000, 86_400, 86_400)  # about three days in all
LEASE = timedelta(seconds=60)  # if the sender dies, another tries after this


@dataclass(frozen=True)
class Parcel:
    id: str
    url: str
    secret: str
    body: str
    attempt: int


_LISTENERS = select(Webhook.id, Webhook.events).with_for_update(read=True, key_share=True)


def announce(db: Transaction, event: Event, data: dict[str, Any]) -> None:
    for hook in db.connection().execute(_LISTENERS).all():
        if event in hook.events:
            body = json.dumps({"type": event, "timestamp": now().isoformat(), "data": data})
            db.add(Delivery(id=f"msg_{uuid4().hex}", webhook_id=hook.id, event=event, body=body, due_at=now()))


def any_due(db: Transaction) -> bool:
    return db.scalar(select(Delivery.id).where(Delivery.due_at <= now()).limit(1)) is not None


def claim(db: Transaction, most: int) -> list[Parcel]:
    db.lock("webhooks")
    query = select(Delivery, Webhook).join(Webhook).where(Delivery.due_at <= now())
    parcels = []
    # First attempts go first, so that a dead receiver's retries do not hold up a live one.
    for delivery, hook in db.execute(query.order_by(Delivery.attempts, Delivery.due_at).limit(most)).all():
        delivery.attempts, delivery.due_at = delivery.attempts + 1, now() + LEASE
        parcels.append(Parcel(delivery.id, hook.url, hook.secret, delivery.body, delivery.attempts))
    return parcels


def settle(db: Transaction, parcel: Parcel, error: str | None) -> None:
    retries = error is not None and parcel.attempt <= len(RETRY_SECONDS)
    due_at = now() + timedelta(seconds=RETRY_SECONDS[parcel.attempt - 1]) if retries else None
    outcome = {"due_at": due_at, "delivered_at": None if error else now(), "error": error}
    db.execute(update(Delivery).where(Delivery.id == parcel.id).values(outcome))
