"""API keys and browser sessions. Both are long random strings, of which the database holds only hashes."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain, count
from pathlib import Path
from typing import Literal

from sqlalchemy import bindparam, delete, select

from loamlight.atomic import atomically
from loamlight.errors import ConflictError, ForbiddenError, InputError, Message, NotFoundError, UnauthenticatedError
from loamlight.schemas.access import KeyView, NewKey, Role
from loamlight.schemas.base import Page
from loamlight.store.columns import now
from loamlight.store.database import Store, Transaction
from loamlight.store.queries import Window, each, paged
from loamlight.store.tables import Key, SignIn

ACTS_AS: dict[Role, set[Role]] = {
    "client": {"client"},
    "predictor": {"predictor"},
    "analyst": {"client", "predictor", "analyst"},
    "admin": {"client", "predictor", "analyst", "admin"},
}

SESSION = timedelta(hours=12)
KEY_FILE = "admin.key"


@dataclass(frozen=True)
class Caller:
    key_id: int
    name: str
    role: Role
    client: str | None = None  # whose reports alone it reads

    def may(self, role: Role) -> bool:
        return role in ACTS_AS[self.role]

    def require(self, role: Role) -> None:
        if not self.may(role):
            raise ForbiddenError(
                f"This needs the {role} role, and the key {self.name!r} has {self.role}; ask an admin."
            )


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


_NOW = bindparam("now", callable_=now, type_=Key.expires_at.type)
_LIVE = select(Key.id, Key.name, Key.role, Key.client).where(
    Key.revoked_at.is_(None), Key.expires_at.is_(None) | (Key.expires_at > _NOW)
)
_BY_SECRET = _LIVE.where(Key.sha256 == bindparam("sha256"))


def authenticate(store: Store, secret: str) -> Caller:
    if row := store.first(_BY_SECRET, sha256=_hashed(secret)):
        return Caller(row.id, row.name, row.role, row.client)
    raise UnauthenticatedError("The key is unknown, revoked or expired; ask an admin for one.")


def create(
    db: Transaction,
    name: str,
    role: Role,
    secret: str | None = None,
    *,
    client: str | None = None,
    expires_at: datetime | None = None,
) -> NewKey:
    if (role == "client") != bool(client):
        raise InputError(Message("A key names a `client` if its role is client, and only then.", field="client"))
    db.lock("keys")
    if db.scalar(select(Key.id).where(Key.name == name)):
        raise ConflictError(f"The name {name!r} is taken, and stays so for the audit trail; choose another.")
    secret = secret or f"loam_{secrets.token_urlsafe(32)}"
    key = Key(name=name, role=role, sha256=_hashed(secret), client=client, expires_at=expires_at)
    db.add(key)
    db.flush()
    db.refresh(key)  # its expiry is now in UTC
    if key.expires_at and key.expires_at <= now():
        raise InputError(Message("The key would have expired already; give a later `expires_at`.", field="expires_at"))
    view = KeyView.model_validate(key)
    db.audit("key.create", f"key:{name}", **view.model_dump(mode="json", include={"role", "client", "expires_at"}))
    return NewKey(**dict(view), key=secret)


def revoke(db: Transaction, name: str) -> KeyView:
    db.lock("keys")
    if (key := db.scalar(select(Key).where(Key.name == name))) is None:
        raise NotFoundError(f"There is no key named {name!r}; list the keys for their names.")
    if key.revoked_at is None:
        lasting = db.scalars(_LIVE.where(Key.role == "admin", Key.expires_at.is_(None))).all()
        if lasting == [key.id]:
            raise ConflictError("This is the last admin key that never expires; create another first.")
        key.revoked_at = now()
        db.audit("key.revoke", f"key:{name}")
    return KeyView.model_validate(key)


def page(db: Transaction, window: Window) -> Page[KeyView]:
    return paged(db, select(Key).order_by(Key.id), window, each(KeyView.model_validate))


def ensure_admin(store: Store) -> Path | None:
    """Honour LOAMLIGHT_ADMIN_KEY, or else make a first key. Returns the file that a new key was written to."""
    given = store.settings.admin_key
    with store.write("system") as db:
        db.lock("keys")
        taken = set(db.scalars(select(Key.name)))
        numbered = (f"admin-{number}" for number in count(2))
        name = next(name for name in chain(["admin"], numbered) if name not in taken)
        if given:
            _adopt(db, given.get_secret_value(), name)
        elif not taken:
            path = store.settings.data_dir / KEY_FILE
            with atomically(path) as stream:
                stream.write(f"{create(db, name, 'admin').key}\n".encode())
            return path
    return None


def _adopt(db: Transaction, secret: str, name: str) -> None:
    """Make the variable's secret an admin's key, and revoke the key that the variable held before."""
    key = db.scalar(select(Key).where(Key.sha256 == _hashed(secret)))
    key = key or db.get_one(Key, create(db, name, "admin", secret).id)
    former = db.scalars(_LIVE.with_only_columns(Key.name).where(Key.from_environment, Key.id != key.id)).all()
    if key.revoked_at and former:
        raise InputError("LOAMLIGHT_ADMIN_KEY is a key that was revoked; set it to a new one.")
    key.from_environment = True
    for old in former:
        revoke(db, old)


def start_session(db: Transaction, caller: Caller, lifetime: timedelta = SESSION, prefix: str = "") -> str:
    token = prefix + secrets.token_urlsafe(32)
    db.execute(delete(SignIn).where(SignIn.expires_at < now()))
    db.add(SignIn(sha256=_hashed(token), key_id=caller.key_id, expires_at=now() + lifetime))
    return token


def sign_in(db: Transaction, caller: Caller, by: Literal["key", "link"]) -> str:
    """Start a browser's session, and say so in the audit trail."""
    db.actor = caller.name
    db.audit("session.start", f"key:{caller.name}", by=by)
    return start_session(db, caller)


def resume_session(db: Transaction, token: str) -> Caller:
    if row := db.execute(_LIVE.join(SignIn).where(SignIn.sha256 == _hashed(token), SignIn.expires_at > now())).first():
        return Caller(row.id, row.name, row.role, row.client)
    raise UnauthenticatedError("The session has ended; sign in again.")


def end_session(db: Transaction, token: str) -> None:
    db.execute(delete(SignIn).where(SignIn.sha256 == _hashed(token)))
