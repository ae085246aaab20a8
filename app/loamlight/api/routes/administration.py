from typing import Annotated

from fastapi import Query

from loamlight.api import access
from loamlight.api.access import Admin
from loamlight.api.parameters import Number, Paging
from loamlight.lab.access import audit, keys
from loamlight.lab.webhooks import receivers
from loamlight.schemas.access import AuditView, KeyRequest, KeyView, NewKey
from loamlight.schemas.base import Moment, Page
from loamlight.schemas.webhooks import DeliveryView, NewWebhook, Resending, Resent, WebhookRequest, WebhookView

router = access.router("/v1", "administration")


@router.post("/keys", status_code=201)
def create_key(call: Admin, body: KeyRequest) -> NewKey:
    return call.write(lambda db: keys.create(db, **dict(body)), secret=True)


@router.get("/keys")
def list_keys(call: Admin, window: Paging) -> Page[KeyView]:
    with call.read() as db:
        return keys.page(db, window)


@router.delete("/keys/{name}")
def revoke_key(call: Admin, name: str) -> KeyView:
    """The key stops working at once, and so do browser sessions started with it."""
    return call.write(lambda db: keys.revoke(db, name))


@router.get("/audit")
def read_audit_trail(
    call: Admin,
    window: Paging,
    actor: str | None = None,
    action: str | None = None,
    subject: str | None = None,
    since: Annotated[Moment | None, Query(description="inclusive; in UTC unless it has an offset")] = None,
    until: Annotated[Moment | None, Query(description="exclusive")] = None,
) -> Page[AuditView]:
    """Who did what, newest first. A subject looks like `model:soc` or `dataset:soils`."""
    with call.read() as db:
        return audit.page(db, window, since, until, actor=actor, action=action, subject=subject)


@router.post("/webhooks", status_code=201)
def register_webhook(call: Admin, body: WebhookRequest) -> NewWebhook:
    return call.write(lambda db: receivers.register(db, str(body.url), body.events), secret=True)


@router.get("/webhooks")
def list_webhooks(call: Admin, window: Paging) -> Page[WebhookView]:
    with call.read() as db:
        return receivers.page(db, window)


@router.delete("/webhooks/{webhook_id}", status_code=204)
def remove_webhook(call: Admin, webhook_id: Number) -> None:
    call.write(lambda db: receivers.remove(db, webhook_id))


@router.post("/webhooks/{webhook_id}/resume")
def resume_webhook(call: Admin, webhook_id: Number) -> WebhookView:
    """Send to a paused webhook again, starting with the deliveries that have waited."""
    return call.write(lambda db: receivers.resume(db, webhook_id))


@router.post("/webhooks/{webhook_id}/resend")
def resend_deliveries(call: Admin, webhook_id: Number, body: Resending) -> Resent:
    """Send deliveries again under their ids, each with a full round of tries."""
    return call.write(lambda db: receivers.resend(db, webhook_id, body.delivery_ids))


@router.get("/webhooks/{webhook_id}/deliveries")
def list_deliveries(call: Admin, webhook_id: Number, window: Paging) -> Page[DeliveryView]:
    with call.read() as db:
        return receivers.deliveries(db, webhook_id, window)
