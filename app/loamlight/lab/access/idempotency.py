"""First replies to requests with an Idempotency-Key, stored in the transaction that made their change."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete

from loamlight.errors import ConflictError, InputError
from loamlight.store.columns import now
from loamlight.store.database import Transaction
from loamlight.store.tables import Reply

KEPT = timedelta(days=30)


class Repeated(Exception):
    """Not an error: the request was made before, and this was its reply."""

    def __init__(self, body: bytes) -> None:
        self.body = body


@dataclass(frozen=True)
class IdempotentRequest:
    key_id: int
    idempotency_key: str
    fingerprint: str

    def refuse_repeat(self, db: Transaction) -> None:
        """Raise `Repeated` with the first reply, if the request was made before."""
        if (reply := db.get(Reply, (self.key_id, self.idempotency_key))) is None:
            return
        if reply.fingerprint != self.fingerprint:
            raise InputError("This Idempotency-Key was used for a different request; use a new key for a new one.")
        if reply.body is None:
            raise ConflictError("This request succeeded before, and its secret is shown only once; make a new one.")
        raise Repeated(reply.body)

    def wait_for_twins(self, db: Transaction) -> None:
        db.lock(f"reply {self.key_id} {self.idempotency_key}")

    def remember(self, db: Transaction, body: bytes | None) -> None:
        db.add(Reply(**vars(self), body=body))


def forget_old(db: Transaction) -> None:
    db.execute(delete(Reply).where(Reply.created_at < now() - KEPT))
