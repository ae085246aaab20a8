from typing import get_args

from pydantic import Field, HttpUrl

from loamlight.api import access
from loamlight.api.access import Admin
from loamlight.api.parameters import Body, Number, Paging
from loamlight.schemas.names import Name
from loamlight.store import audit, keys, webhooks
from loamlight.store.audit import AuditView
from loamlight.store.keys import KeyView, NewKey, Role
from loamlight.store.queries import Page
from loamlight.store.webhooks import DeliveryView, Event, NewWebhook, WebhookView

router = access.router("/v1", "administration")


class KeyRequest(Body):
    name: Name = Field(examples=["lims"])
    role: Role


class WebhookRequest(Body):
    url: HttpUrl
    events: list[Event] = Field(list(get_args(Event)), min_length=1, max_length=10)


@router.post("/keys", status_code=201)
def create_key(call: Admin, body: KeyRequest) -> NewKey:
    return call.write(lambda work: keys.create(work, body.name, body.role), secret=True)


@router.get("/keys")
def list_keys(call: Admin, window: Paging) -> Page[KeyView]:
    with call.read() as work:
        return keys.page(work, window)


@router.delete("/keys/{name}")
def revoke_key(call: Admin, name: str) -> KeyView:
    """The key stops working at once, and so do browser sessions started with it."""
    return call.write(lambda work: keys.revoke(work, name))


@router.get("/audit")
def read_audit_trail(
    call: Admin, window: Paging, actor: str | None = None, action: str | None = None, subject: str | None = None
) -> Page[AuditView]:
    """Who did what, newest first. A subject looks like `model:soc` or `dataset:soils`."""
    with call.read() as work:
        return audit.page(work, window, actor=actor, action=action, subject=subject)


@router.post("/webhooks", status_code=201)
def register_webhook(call: Admin, body: WebhookRequest) -> NewWebhook:
    return call.write(lambda work: webhooks.register(work, str(body.url), body.events), secret=True)


@router.get("/webhooks")
def list_webhooks(call: Admin, window: Paging) -> Page[WebhookView]:
    with call.read() as work:
        return webhooks.page(work, window)


@router.delete("/webhooks/{webhook_id}", status_code=204)
def remove_webhook(call: Admin, webhook_id: Number) -> None:
    call.write(lambda work: webhooks.remove(work, webhook_id))


@router.get("/webhooks/{webhook_id}/deliveries")
def list_deliveries(call: Admin, webhook_id: Number, window: Paging) -> Page[DeliveryView]:
    with call.read() as work:
        return webhooks.deliveries(work, webhook_id, window)
