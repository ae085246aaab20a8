"""First replies to requests with an Idempotency-Key, stored in the transaction that made their change."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete

from loamlight.errors import ConflictError, InputError
from loamlight.store.columns import now
from loamlight.store.database import Work
from loamlight.store.tables import Reply

KEPT = timedelta(days=30)


@dataclass(frozen=True)
class Attempt:
    key_id: int
    idempotency_key: str
    fingerprint: str

    def first_reply(self, work: Work) -> bytes | None:
        if (reply := work.get(Reply, (self.key_id, self.idempotency_key))) is None:
            return None
        if reply.fingerprint != self.fingerprint:
            raise InputError("This Idempotency-Key was used for a different request; use a new key for a new one.")
        if reply.body is None:
            raise ConflictError("This request succeeded before, and its secret is shown only once; make a new one.")
        return reply.body

    def wait_for_twins(self, work: Work) -> None:
        work.lock(f"reply {self.key_id} {self.idempotency_key}")

    def remember(self, work: Work, body: bytes | None) -> None:
        work.add(Reply(**vars(self), body=body))


def forget_old(work: Work) -> None:
    work.execute(delete(Reply).where(Reply.created_at < now() - KEPT))
