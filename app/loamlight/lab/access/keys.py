"""API keys and browser sessions. Both are long random strings, of which the database holds only hashes."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import get_args

from sqlalchemy import bindparam, delete, select

from loamlight.atomic import atomically
from loamlight.errors import ConflictError, ForbiddenError, InputError, NotFoundError, UnauthenticatedError
from loamlight.schemas.access import KeyView, NewKey, Role
from loamlight.schemas.base import Page
from loamlight.store.columns import now
from loamlight.store.database import Store, Transaction
from loamlight.store.queries import Window, count, each, paged
from loamlight.store.tables import Key, SignIn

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


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


_LIVE = select(Key.id, Key.name, Key.role).where(Key.revoked_at.is_(None))
_BY_SECRET = _LIVE.where(Key.sha256 == bindparam("sha256"))


def authenticate(store: Store, secret: str) -> Caller:
    if row := store.first(_BY_SECRET, sha256=_hashed(secret)):
        return Caller(row.id, row.name, row.role)
    raise UnauthenticatedError("The key is unknown or revoked; ask an admin for one.")


def create(db: Transaction, name: str, role: Role, secret: str | None = None) -> NewKey:
    db.lock("keys")
    if db.scalar(select(Key.id).where(Key.name == name)):
        raise ConflictError(f"The name {name!r} is taken, and stays so for the audit trail; choose another.")
    secret = secret or f"loam_{secrets.token_urlsafe(32)}"
    key = Key(name=name, role=role, sha256=_hashed(secret))
    db.add(key)
    db.flush()
    db.audit("key.create", f"key:{name}", role=role)
    return NewKey(**dict(KeyView.model_validate(key)), key=secret)


def revoke(db: Transaction, name: str) -> KeyView:
    db.lock("keys")
    if (key := db.scalar(select(Key).where(Key.name == name))) is None:
        raise NotFoundError(f"There is no key named {name!r}; list the keys for their names.")
    if key.revoked_at is None:
        if key.role == "admin" and count(db, _LIVE.where(Key.role == "admin")) == 1:
            raise ConflictError("This is the last admin key; create another first.")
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
        name = next(name for n in range(1, len(taken) + 2) if (name := f"admin-{n}" if n > 1 else "admin") not in taken)
        if given:
            _adopt(db, given.get_secret_value(), name)
        elif not taken:
            path = store.settings.data_dir / KEY_FILE
            with atomically(path) as stream:
                stream.write(f"{create(db, name, 'admin').key}\n".encode())
            return path
    return None


def _adopt(db: Transaction, secret: str, name: str) -> None:
    """A changed variable means that the key it held before must stop working."""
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


def resume_session(db: Transaction, token: str) -> Caller:
    if row := db.execute(_LIVE.join(SignIn).where(SignIn.sha256 == _hashed(token), SignIn.expires_at > now())).first():
        return Caller(row.id, row.name, row.role)
    raise UnauthenticatedError("The session has ended; sign in again.")


def end_session(db: Transaction, token: str) -> None:
    db.execute(delete(SignIn).where(SignIn.sha256 == _hashed(token)))
