"""Keys and the audit trail."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from loamlight.schemas.base import Body, Moment, View
from loamlight.schemas.names import Name, ShortText

Role = Literal["client", "predictor", "analyst", "admin"]


class KeyView(View):
    id: int
    name: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None
    expires_at: datetime | None
    client: str | None


class NewKey(KeyView):
    key: str = Field(description="shown only now")


class KeyRequest(Body):
    name: Name = Field(examples=["lims"])
    role: Role
    client: ShortText | None = Field(None, description="for the role client: whose reports it reads")
    expires_at: Moment | None = Field(None, description="in UTC unless it has an offset; by default never")


class AuditView(View):
    id: int
    created_at: datetime
    actor: str
    action: str
    subject: str
    detail: dict[str, Any]
