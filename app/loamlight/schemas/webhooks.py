"""Webhooks and their deliveries."""

from datetime import datetime
from typing import Literal, get_args

from pydantic import Field, HttpUrl

from loamlight.schemas.base import Body, View

Event = Literal["job.finished", "prediction.recorded", "control.failed", "report.issued", "report.withdrawn"]


class WebhookView(View):
    id: int
    url: str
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
    created_at: datetime
    attempts: int
    due_at: datetime | None
    delivered_at: datetime | None
    error: str | None


class WebhookRequest(Body):
    url: HttpUrl
    events: list[Event] = Field(list(get_args(Event)), min_length=1, max_length=10)
