"""The outbox. A delivery is written in the transaction of the event that it announces."""

import json
import random
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import uuid4

from sqlalchemy import ColumnElement, exists, or_, select, update

from loamlight.schemas.webhooks import Event
from loamlight.store.columns import now
from loamlight.store.database import Transaction
from loamlight.store.tables import Delivery, Webhook

RETRY_SECONDS = (1, 5, 30, 300, 1800, 7200, 18_000, 36_000, 86_400, 86_400)  # about three days in all
JITTER = 0.2  # so that deliveries that failed together do not return together
LONGEST_WAIT_SECONDS = 86_400  # whatever Retry-After says
LEASE = timedelta(seconds=60)  # if the sender dies, another tries after this


@dataclass(frozen=True)
class DeliveryAttempt:
    delivery_id: str
    webhook_id: int
    url: str
    secret: str
    body: str
    number: int


@dataclass(frozen=True)
class DeliveryOutcome:
    error: str | None = None
    gone: bool = False  # the receiver wants no more
    wait_seconds: float = 0  # before it wants the next


_LISTENERS = select(Webhook.id, Webhook.events, Webhook.paused).with_for_update(read=True, key_share=True)


def announce(db: Transaction, event: Event, data: dict[str, Any]) -> None:
    for hook in db.connection().execute(_LISTENERS).all():
        if event in hook.events and hook.paused != "gone":
            body = json.dumps({"type": event, "timestamp": now().isoformat(), "data": data})
            db.add(Delivery(id=f"msg_{uuid4().hex}", webhook_id=hook.id, event=event, body=body, due_at=now()))


def _is_listening() -> ColumnElement[bool]:
    return Webhook.paused.is_(None) & or_(Webhook.quiet_until.is_(None), Webhook.quiet_until <= now())


def due_by_receiver(db: Transaction) -> dict[int, bool]:
    """Whether each webhook has anything to be sent now."""
    has_due = exists().where(Delivery.webhook_id == Webhook.id, Delivery.due_at <= now())
    return dict(db.execute(select(Webhook.id, _is_listening() & has_due)).all())


def claim(db: Transaction, webhook_id: int, most: int) -> list[DeliveryAttempt]:
    db.lock("webhooks")
    query = select(Delivery, Webhook).join(Webhook).where(Webhook.id == webhook_id, _is_listening())
    attempts = []
    for delivery, hook in db.execute(query.where(Delivery.due_at <= now()).order_by(Delivery.due_at).limit(most)).all():
        delivery.attempts, delivery.due_at = delivery.attempts + 1, now() + LEASE
        attempts.append(DeliveryAttempt(delivery.id, hook.id, hook.url, hook.secret, delivery.body, delivery.attempts))
    return attempts


def settle(db: Transaction, attempt: DeliveryAttempt, outcome: DeliveryOutcome) -> None:
    db.lock("webhooks")
    if (hook := db.get(Webhook, attempt.webhook_id)) is None:
        return
    asked, due_at = min(outcome.wait_seconds, LONGEST_WAIT_SECONDS), None
    if asked:
        hook.quiet_until = now() + timedelta(seconds=asked)
    if outcome.gone and hook.paused != "gone":
        hook.paused = "gone"
        db.audit("webhook.pause", f"webhook:{hook.id}", paused=hook.paused)
    if outcome.error and attempt.number <= len(RETRY_SECONDS):
        usual = RETRY_SECONDS[attempt.number - 1] * random.uniform(1 - JITTER, 1 + JITTER)
        due_at = now() + timedelta(seconds=max(usual, asked))
    fields = {"due_at": due_at, "delivered_at": None if outcome.error else now(), "error": outcome.error}
    db.execute(update(Delivery).where(Delivery.id == attempt.delivery_id).values(fields))
