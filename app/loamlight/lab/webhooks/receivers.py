"""The addresses that are told of events."""

import base64
import json
import secrets
from collections.abc import Sequence

from sqlalchemy import select, update

from loamlight.errors import NotFoundError, listed
from loamlight.schemas.base import Page
from loamlight.schemas.webhooks import DeliveryView, Event, NewWebhook, Resent, WebhookView
from loamlight.store.columns import now
from loamlight.store.database import Transaction
from loamlight.store.queries import Window, each, paged
from loamlight.store.tables import Delivery, Webhook


def register(db: Transaction, url: str, events: list[Event]) -> NewWebhook:
    hook = Webhook(url=url, events=events, secret="whsec_" + base64.b64encode(secrets.token_bytes(32)).decode())
    db.add(hook)
    db.flush()
    db.audit("webhook.register", f"webhook:{hook.id}", events=events)  # not the URL, which may hold a password
    return NewWebhook.model_validate(hook)


def find(db: Transaction, webhook_id: int) -> Webhook:
    if hook := db.get(Webhook, webhook_id):
        return hook
    raise NotFoundError(f"There is no webhook {webhook_id}; list the webhooks for their ids.")


def remove(db: Transaction, webhook_id: int) -> None:
    db.lock("webhooks")
    db.delete(find(db, webhook_id))
    db.audit("webhook.remove", f"webhook:{webhook_id}")


def resume(db: Transaction, webhook_id: int) -> WebhookView:
    db.lock("webhooks")
    hook = find(db, webhook_id)
    db.audit("webhook.resume", f"webhook:{webhook_id}", paused=hook.paused)
    hook.paused = hook.quiet_until = None
    return WebhookView.model_validate(hook)


def resend(db: Transaction, webhook_id: int, delivery_ids: Sequence[str] | None) -> Resent:
    """Queue these deliveries again, or else all that were given up."""
    db.lock("webhooks")
    given_up = Delivery.due_at.is_(None) & Delivery.delivered_at.is_(None)
    chosen = given_up if delivery_ids is None else Delivery.id.in_(delivery_ids)
    change = update(Delivery).where(Delivery.webhook_id == find(db, webhook_id).id, chosen)
    resent = db.scalars(change.values(attempts=0, due_at=now(), delivered_at=None).returning(Delivery.id)).all()
    if unknown := sorted(set(delivery_ids or ()).difference(resent)):
        raise NotFoundError(f"This webhook has no delivery {listed(unknown)}; list its deliveries for their ids.")
    db.audit("webhook.resend", f"webhook:{webhook_id}", deliveries=len(resent))
    return Resent(resent=len(resent))


def page(db: Transaction, window: Window) -> Page[WebhookView]:
    return paged(db, select(Webhook).order_by(Webhook.id), window, each(WebhookView.model_validate))


def deliveries(db: Transaction, webhook_id: int, window: Window) -> Page[DeliveryView]:
    query = select(Delivery).where(Delivery.webhook_id == find(db, webhook_id).id)
    return paged(db, query.order_by(Delivery.created_at.desc()), window, each(_delivery_view))


def _delivery_view(delivery: Delivery) -> DeliveryView:
    return DeliveryView.of(delivery, data=json.loads(delivery.body)["data"])
