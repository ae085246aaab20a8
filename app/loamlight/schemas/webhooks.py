"""Webhooks and their deliveries."""

from datetime import datetime
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field, HttpUrl

from loamlight.schemas.addresses import without_secrets
from loamlight.schemas.base import Body, View
from loamlight.schemas.names import ShortText

Event = Literal["job.finished", "prediction.recorded", "control.failed", "report.issued", "report.withdrawn"]


class WebhookView(View):
    id: int
    url: Annotated[str, AfterValidator(without_secrets)] = Field(description="with `***` for what may be secret")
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


def _has_its_whole_password(url: HttpUrl) -> HttpUrl:
    """With a # in the password, the user's name would be taken for the host."""
    if "@" in (url.fragment or ""):
        raise ValueError("write a # in the password as %23")
    return url


class WebhookRequest(Body):
    url: Annotated[HttpUrl, AfterValidator(_has_its_whole_password)]
    events: list[Event] = Field(list(get_args(Event)), min_length=1, max_length=10)
