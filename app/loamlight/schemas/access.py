"""Keys and the audit trail."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from loamlight.schemas.base import Body, View
from loamlight.schemas.names import Name

Role = Literal["predictor", "analyst", "admin"]  # each may do all that the one before may


class KeyView(View):
    id: int
    name: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None


class NewKey(KeyView):
    key: str = Field(description="shown only now")


class KeyRequest(Body):
    name: Name = Field(examples=["lims"])
    role: Role


class AuditView(View):
    id: int
    created_at: datetime
    actor: str
    action: str
    subject: str
    detail: dict[str, Any]
