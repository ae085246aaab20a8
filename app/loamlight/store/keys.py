"""API keys and browser sessions. Both are long random strings, of which the database holds only hashes."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal, get_args

from pydantic import Field
from sqlalchemy import bindparam, delete, select

from loamlight.atomic import atomically
from loamlight.errors import ConflictError, ForbiddenError, InputError, NotFoundError, UnauthenticatedError
from loamlight.store.columns import now
from loamlight.store.database import Store, Work
from loamlight.store.direct import Direct
from loamlight.store.queries import Page, View, Window, count, each, paged
from loamlight.store.tables import Key, SignIn

Role = Literal["predictor", "analyst", "admin"]  # each may do all that the one before may
ROLES: tuple[Role, ...] = get_args(Role)

SESSION = timedelta(hours=12)
KEY_FILE = "admin.key"


@dataclass(frozen=True)
class Caller:
    key_id: int
    name: str
    role: Role

    def may(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def require(self, role: Role) -> None:
        if not self.may(role):
            raise ForbiddenError(
                f"This needs the {role} role, and the key {self.name!r} has {self.role}; ask an admin."
            )


class KeyView(View):
    id: int
    name: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None


class NewKey(KeyView):
    key: str = Field(description="shown only now")


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


_LIVE = select(Key.id, Key.name, Key.role).where(Key.revoked_at.is_(None))
_BY_SECRET = Direct(_LIVE.where(Key.sha256 == bindparam("sha256")))


def authenticate(store: Store, secret: str) -> Caller:
    if row := store.look_up(_BY_SECRET, sha256=_hashed(secret)):
        return Caller(row.id, row.name, row.role)
    raise UnauthenticatedError("The key is unknown or revoked; ask an admin for one.")


def create(work: Work, name: str, role: Role, secret: str | None = None) -> NewKey:
    work.lock("keys")
    if work.scalar(select(Key.id).where(Key.name == name)):
        raise ConflictError(f"The name {name!r} is taken, and stays so for the audit trail; choose another.")
    secret = secret or f"loam_{secrets.token_urlsafe(32)}"
    key = Key(name=name, role=role, sha256=_hashed(secret))
    work.add(key)
    work.flush()
    work.audit("key.create", f"key:{name}", role=role)
    return NewKey(**dict(KeyView.model_validate(key)), key=secret)


def revoke(work: Work, name: str) -> KeyView:
    work.lock("keys")
    if (key := work.scalar(select(Key).where(Key.name == name))) is None:
        raise NotFoundError(f"There is no key named {name!r}; list the keys for their names.")
    if key.revoked_at is None:
        if key.role == "admin" and count(work, _LIVE.where(Key.role == "admin")) == 1:
            raise ConflictError("This is the last admin key; create another first.")
        key.revoked_at = now()
        work.audit("key.revoke", f"key:{name}")
    return KeyView.model_validate(key)


def page(work: Work, window: Window) -> Page[KeyView]:
    return paged(work, select(Key).order_by(Key.id), window, each(KeyView.model_validate))


def ensure_admin(store: Store) -> Path | None:
    """Honour LOAMLIGHT_ADMIN_KEY, or else make a first key. Returns the file that a new key was written to."""
    given = store.settings.admin_key
    with store.write("system") as work:
        work.lock("keys")
        taken = set(work.scalars(select(Key.name)))
        name = next(name for n in range(1, len(taken) + 2) if (name := f"admin-{n}" if n > 1 else "admin") not in taken)
        if given:
            _adopt(work, given.get_secret_value(), name)
        elif not taken:
            path = store.settings.data_dir / KEY_FILE
            with atomically(path) as stream:
                stream.write(f"{create(work, name, 'admin').key}\n".encode())
            return path
    return None


def _adopt(work: Work, secret: str, name: str) -> None:
    """A changed variable means that the key it held before must stop working."""
    key = work.scalar(select(Key).where(Key.sha256 == _hashed(secret)))
    key = key or work.get_one(Key, create(work, name, "admin", secret).id)
    former = work.scalars(_LIVE.with_only_columns(Key.name).where(Key.from_environment, Key.id != key.id)).all()
    if key.revoked_at and former:
        raise InputError("LOAMLIGHT_ADMIN_KEY is a key that was revoked; set it to a new one.")
    key.from_environment = True
    for old in former:
        revoke(work, old)


def start_session(work: Work, caller: Caller, lifetime: timedelta = SESSION, prefix: str = "") -> str:
    token = prefix + secrets.token_urlsafe(32)
    work.execute(delete(SignIn).where(SignIn.expires_at < now()))
    work.add(SignIn(sha256=_hashed(token), key_id=caller.key_id, expires_at=now() + lifetime))
    return token


def resume_session(work: Work, token: str) -> Caller:
    if row := work.execute(
        _LIVE.join(SignIn).where(SignIn.sha256 == _hashed(token), SignIn.expires_at > now())
    ).first():
        return Caller(row.id, row.name, row.role)
    raise UnauthenticatedError("The session has ended; sign in again.")


def end_session(work: Work, token: str) -> None:
    work.execute(delete(SignIn).where(SignIn.sha256 == _hashed(token)))
