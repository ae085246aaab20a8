"""Keys, webhooks and the audit trail. All need an admin's key."""

from collections.abc import Sequence
from datetime import datetime

from loamlight.client.transport import Transport, path_of
from loamlight.schemas.access import AuditView, KeyView, NewKey, Role
from loamlight.schemas.base import Page
from loamlight.schemas.webhooks import DeliveryView, Event, NewWebhook, Resent, WebhookView


class Administration(Transport):
    def create_key(
        self, name: str, role: Role, *, client: str | None = None, expires_at: datetime | None = None
    ) -> NewKey:
        """Create an API key. Its secret is in this reply, and is never shown again.

        A key of the role `client` names the `client` whose reports it reads.
        """
        body = {"name": name, "role": role, "client": client, "expires_at": expires_at}
        return self._post(NewKey, "/v1/keys", json=body)

    def keys(self, *, limit: int = 100, offset: int = 0) -> Page[KeyView]:
        """List the keys, without their secrets."""
        return self._get(Page[KeyView], "/v1/keys", limit=limit, offset=offset)

    def revoke_key(self, name: str) -> KeyView:
        """Make a key stop working."""
        return KeyView.model_validate_json(self._bytes("DELETE", path_of("keys", name)))

    def register_webhook(self, url: str, events: Sequence[Event] | None = None) -> NewWebhook:
        """Have events posted to `url`: all kinds, or those in `events`. The reply holds the signing secret."""
        body = {"url": url} if events is None else {"url": url, "events": events}
        return self._post(NewWebhook, "/v1/webhooks", json=body)

    def webhooks(self, *, limit: int = 100, offset: int = 0) -> Page[WebhookView]:
        """List the webhooks."""
        return self._get(Page[WebhookView], "/v1/webhooks", limit=limit, offset=offset)

    def deliveries(self, webhook_id: int, *, limit: int = 100, offset: int = 0) -> Page[DeliveryView]:
        """List a webhook's deliveries and their outcomes."""
        return self._get(Page[DeliveryView], path_of("webhooks", webhook_id, "deliveries"), limit=limit, offset=offset)

    def resend(self, webhook_id: int, delivery_ids: Sequence[str] | None = None) -> int:
        """Send these deliveries again, or else all that failed for good. Returns how many."""
        return self._post(Resent, path_of("webhooks", webhook_id, "resend"), json={"delivery_ids": delivery_ids}).resent

    def resume_webhook(self, webhook_id: int) -> WebhookView:
        """Start delivering to a paused webhook again."""
        return self._post(WebhookView, path_of("webhooks", webhook_id, "resume"))

    def remove_webhook(self, webhook_id: int) -> None:
        """Remove a webhook."""
        self._bytes("DELETE", path_of("webhooks", webhook_id))

    def audit(
        self,
        *,
        actor: str | None = None,
        action: str | None = None,
        subject: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> Page[AuditView]:
        """List the audit trail, newest first. A `subject` looks like `model:soc`. Times are by default in UTC."""
        wanted = {"actor": actor, "action": action, "subject": subject, "since": since, "until": until}
        return self._get(Page[AuditView], "/v1/audit", limit=limit, offset=offset, **wanted)
