"""Webhooks and their deliveries."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field, HttpUrl

from loamlight.schemas.base import Body, View
from loamlight.schemas.names import ShortText

Event = Literal["job.finished", "prediction.recorded", "control.failed", "report.issued", "report.withdrawn"]

# The password, or a token in its place, and query values that are named like a secret.
_SECRETS = re.compile(
    r"^(\w+://(?:[^/@:]*:(?!@))?)[^/@]+(?=@)|([?&][^=&]*(?:pass|pwd|secret|token|key|sig|auth|code)[^=&]*=)[^&#]+",
    re.IGNORECASE,
)


def _without_secrets(url: str) -> str:
    return _SECRETS.sub(r"\1\2***", url)


class WebhookView(View):
    id: int
    url: Annotated[str, AfterValidator(_without_secrets)] = Field(description="with `***` for a password or token")
    events: list[Event]
    created_at: datetime
    paused: Literal["restored", "gone"] | None = Field(
        None, description="why nothing is sent until an admin resumes it: it came from a backup, or it answered 410"
    )


class NewWebhook(WebhookView):
    secret: str = Field(description="signs each delivery; shown only now")


class DeliveryView(View):
    id: str
    event: Event
    data: dict[str, Any] = Field(description="as in its body, where `id` names the job, batch, control soil or report")
    created_at: datetime
    attempts: int
    due_at: datetime | None
    delivered_at: datetime | None
    error: str | None


class Resending(Body):
    delivery_ids: list[ShortText] | None = Field(
        None, min_length=1, max_length=1000, fail_fast=True, description="by default all that failed for good"
    )


class Resent(View):
    resent: int


class WebhookRequest(Body):
    url: HttpUrl
    events: list[Event] = Field(list(get_args(Event)), min_length=1, max_length=10)
