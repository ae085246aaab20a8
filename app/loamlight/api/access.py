"""Who is calling, and the one way in which a route reads and writes."""

import hashlib
import hmac
from collections.abc import Callable, Coroutine, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from loamlight.api import payloads
from loamlight.errors import ForbiddenError, InputError, UnauthenticatedError, listed
from loamlight.jobs.queue import Queue
from loamlight.readers import limits
from loamlight.schemas.names import quoted
from loamlight.store import keys
from loamlight.store.database import Store, Work
from loamlight.store.keys import Caller, Role
from loamlight.store.replies import Attempt

T = TypeVar("T")
V = TypeVar("V", bound=BaseModel)

SESSION_COOKIE = "loamlight_session"
CSRF_HEADER = "X-CSRF-Token"
LONGEST_IDEMPOTENCY_KEY = 255


class Repeated(Exception):
    """Not an error: the request was made before, and this was its reply."""

    def __init__(self, body: bytes) -> None:
        self.body = body


@dataclass
class Call:
    store: Store
    queue: Queue
    caller: Caller
    attempt: Attempt | None = None

    def read(self) -> AbstractContextManager[Work]:
        return self.store.read()

    def write(self, operation: Callable[[Work], T], *, secret: bool = False, wait: bool = True) -> T:
        """One transaction. With an Idempotency-Key the reply is stored in it, unless it holds a secret."""
        with self.store.write(self.caller.name, wait=wait) as work:
            if self.attempt:
                self.attempt.wait_for_twins(work)
                self.refuse_repeat(work)
            reply = operation(work)
            if self.attempt and isinstance(reply, BaseModel):
                self.attempt.remember(work, None if secret else reply.model_dump_json().encode())
            return reply

    def rehearse(self, operation: Callable[[Work], T]) -> T:
        """What `write` would return, with nothing kept."""
        with self.store.write(self.caller.name) as work:
            reply = operation(work)
            work.rollback()
            return reply

    def answer(self, reply: V) -> V:
        """For a POST that changes nothing, but whose Idempotency-Key must still be honoured."""
        return self.write(lambda _: reply) if self.attempt else reply

    def refuse_repeat(self, work: Work) -> None:
        if self.attempt and (body := self.attempt.first_reply(work)):
            raise Repeated(body)


def csrf_token(session: str) -> str:
    """Known only to pages that the session's own browser loaded from this service."""
    return hmac.new(session.encode(errors="replace"), b"csrf", "sha256").hexdigest()


def identify(request: Request) -> Caller:
    """By bearer key or, for the workbench's pages, by session cookie."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    store: Store = request.app.state.store
    if scheme.lower() == "bearer":
        return keys.authenticate(store, secret.strip())
    if not (session := request.cookies.get(SESSION_COOKIE)):
        raise UnauthenticatedError("This needs a key; send the header `Authorization: Bearer KEY`.")
    proof = request.headers.get(CSRF_HEADER, "").encode()
    if request.method not in ("GET", "HEAD") and not hmac.compare_digest(proof, csrf_token(session).encode()):
        raise ForbiddenError("The request did not come from this service's own page; reload it and try again.")
    with store.read() as work:
        return keys.resume_session(work, session)


class KeyedRoute(APIRoute):
    """Checks the key before any of the body is read, refuses a stray query, limits the body, and replays a POST."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        query_names = set(_query_names(self.dependant))

        async def keyed(request: Request) -> Response:
            store: Store = request.app.state.store
            # A look-up in SQLite cannot block, and is quicker than a change of thread.
            caller = identify(request) if store.is_sqlite else await run_in_threadpool(identify, request)
            if unknown := sorted(request.query_params.keys() - query_names):
                raise InputError(
                    f"This route has no query parameter {listed(map(quoted, unknown))}; it has"
                    f" {listed(sorted(query_names), 20)}. Other options go in the body."
                )
            upload_limit = limits.BODY_BYTES if payloads.is_form(request) else payloads.JSON_SPECTRA_BYTES
            # Routes that take files declare no body, and read it themselves.
            request = payloads.limited(request, payloads.OTHER_BODY_BYTES if self.body_field else upload_limit)
            if self.body_field and "json" not in request.headers.get("content-type", ""):
                raise InputError("This route takes JSON; send it with `Content-Type: application/json`.")
            call = request.state.call = Call(store, request.app.state.queue, caller)
            try:
                if request.method == "POST" and "idempotency-key" in request.headers:
                    await run_in_threadpool(_start_attempt, call, request, await payloads.payload_of(request))
                return await handle(request)
            except Repeated as repeat:
                return Response(
                    repeat.body, self.status_code or 200, {"Idempotent-Replayed": "true"}, "application/json"
                )

        return keyed


def _query_names(dependant: Dependant) -> Iterator[str]:
    yield from (field.alias for field in dependant.query_params)
    for inner in dependant.dependencies:
        yield from _query_names(inner)


def _start_attempt(call: Call, request: Request, payload: payloads.Payload) -> None:
    key = request.headers["idempotency-key"]
    if not 0 < len(key) <= LONGEST_IDEMPOTENCY_KEY:
        raise InputError(f"An Idempotency-Key must have 1 to {LONGEST_IDEMPOTENCY_KEY} characters; a UUID suits.")
    identity = [request.scope["path"], sorted(request.query_params.multi_items()), payload.digest()]
    call.attempt = Attempt(call.caller.key_id, key, hashlib.sha256(ascii(identity).encode()).hexdigest())
    with call.read() as work:
        call.refuse_repeat(work)


def router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=KeyedRoute)


def permitted(request: Request, role: Role) -> Call:
    call: Call = request.state.call
    call.caller.require(role)
    return call


def _needing(role: Role) -> Any:
    async def dependency(request: Request) -> Call:
        return permitted(request, role)

    return Depends(dependency)


Predictor = Annotated[Call, _needing("predictor")]
Analyst = Annotated[Call, _needing("analyst")]
Admin = Annotated[Call, _needing("admin")]


def as_json(reply: BaseModel) -> Response:
    """Skips FastAPI's second validation of a reply, on routes where that would count."""
    return Response(reply.model_dump_json(), media_type="application/json")
