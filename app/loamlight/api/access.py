"""Who is calling, and the one way in which a route reads and writes."""

import hashlib
import hmac
from collections.abc import Callable, Coroutine, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import structlog
from fastapi import APIRouter, Depends, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from loamlight.api import json_bodies, payloads
from loamlight.api.admission import Admission, Turn
from loamlight.api.downloads import marked
from loamlight.errors import DiskFullError, ForbiddenError, InputError, UnauthenticatedError, listed
from loamlight.jobs.queue import Queue
from loamlight.lab.access import keys
from loamlight.lab.access.idempotency import IdempotentRequest, Repeated
from loamlight.lab.access.keys import Caller
from loamlight.readers import limits
from loamlight.schemas.access import Role
from loamlight.schemas.names import quoted
from loamlight.store.database import Store, Transaction

T = TypeVar("T")
V = TypeVar("V", bound=BaseModel)

SESSION_COOKIE = "loamlight_session"
CSRF_HEADER = "X-CSRF-Token"
LONGEST_IDEMPOTENCY_KEY = 255
_BEARER = HTTPBearer(scheme_name="key", auto_error=False)


@dataclass
class Call:
    store: Store
    queue: Queue
    caller: Caller
    idempotent: IdempotentRequest | None = None

    def read(self) -> AbstractContextManager[Transaction]:
        return self.store.read()

    def write(self, operation: Callable[[Transaction], T], *, secret: bool = False) -> T:
        """Run an operation in one transaction. An Idempotency-Key stores its reply too, unless that is secret."""
        with self.store.write(self.caller.name) as db:
            if self.idempotent:
                self.idempotent.wait_for_twins(db)
                self.idempotent.refuse_repeat(db)
            reply = operation(db)
            if self.idempotent and isinstance(reply, BaseModel):
                self.idempotent.remember(db, None if secret else reply.model_dump_json().encode())
            return reply

    def rehearse(self, operation: Callable[[Transaction], T]) -> T:
        """Run an operation as `write` does, and roll it back."""
        with self.store.write(self.caller.name) as db:
            reply = operation(db)
            db.rollback()
            return reply

    def answer(self, reply: V) -> V:
        """Return the reply of a POST that changes nothing, and store it under any Idempotency-Key."""
        return self.write(lambda _: reply) if self.idempotent else reply


def csrf_token(session: str) -> str:
    """Derive a session's token against forged requests.

    Known only to pages that the session's own browser loaded from this service.
    """
    return hmac.new(session.encode(errors="replace"), b"csrf", "sha256").hexdigest()


async def identify(request: Request) -> Caller:
    """Find the caller, by bearer key or, for the workbench's pages, by session cookie."""
    store: Store = request.app.state.store
    if bearer := await _BEARER(request):
        return await run_in_threadpool(keys.authenticate, store, bearer.credentials.strip())
    if not (session := request.cookies.get(SESSION_COOKIE)):
        raise UnauthenticatedError("This needs a key; send the header `Authorization: Bearer KEY`.")
    proof = request.headers.get(CSRF_HEADER, "").encode()
    if request.method not in ("GET", "HEAD") and not hmac.compare_digest(proof, csrf_token(session).encode()):
        raise ForbiddenError("The request did not come from this service's own page; reload it and try again.")
    return await run_in_threadpool(_session_holder, store, session)


def _session_holder(store: Store, session: str) -> Caller:
    with store.read() as db:
        return keys.resume_session(db, session)


class KeyedRoute(APIRoute):
    """Checks the key and its role before any of the body is read, and replays a repeated POST.

    It also limits the body, makes the request wait its turn, and refuses a stray query, which query models would do
    only on routes that have one.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        query_names = {*_query_names(self.dependant), *(["bom"] if "GET" in (self.methods or ()) else [])}
        needed = [dependency.call for dependency in self.dependant.dependencies]
        (role,) = (need.role for need in needed if isinstance(need, Needs))
        takes_files = payloads.payload_of in needed

        async def keyed(request: Request) -> Response:
            store: Store = request.app.state.store
            caller = await identify(request)
            caller.require(role)
            if unknown := sorted(request.query_params.keys() - query_names):
                raise InputError(
                    f"This route has no query parameter {listed(map(quoted, unknown))}; it has"
                    f" {listed(sorted(query_names), 20)}. Other options go in the body."
                )
            if self.body_field and (payloads.is_form(request) or "json" not in request.headers.get("content-type", "")):
                raise InputError("This route takes JSON; send it with `Content-Type: application/json`.")
            request.state.call = Call(store, request.app.state.queue, caller)
            if request.method in ("GET", "HEAD"):
                response = await handle(request)
                if "content-disposition" in response.headers:
                    async with request.app.state.admission.writers:
                        await run_in_threadpool(_audit_export, request.state.call, request)
                return marked(response) if request.query_params.get("bom") == "true" else response
            upload_limit = limits.BODY_BYTES if payloads.is_form(request) else payloads.JSON_SPECTRA_BYTES
            admission: Admission = request.app.state.admission
            with Turn(admission) as turn:
                request = payloads.limited(request, upload_limit if takes_files else payloads.OTHER_BODY_BYTES, turn)
                if takes_files or self.body_field or "idempotency-key" in request.headers:
                    await payloads.payload_of(request)  # a slow sender must not count as a writer
                async with admission.writers:
                    return await answer(request)

        async def answer(request: Request) -> Response:
            try:
                if request.method == "POST" and "idempotency-key" in request.headers:
                    payload = await payloads.payload_of(request)
                    await run_in_threadpool(_heed_idempotency_key, request.state.call, request, payload)
                return await handle(await json_bodies.validated(self, request) if self.body_field else request)
            except Repeated as repeat:
                replayed = {"Idempotent-Replayed": "true"}
                return Response(repeat.body, self.status_code or 200, replayed, "application/json")

        return keyed


def _audit_export(call: Call, request: Request) -> None:
    """Audit a download. A full disk must not keep a lab from its data, so then only the log has it."""
    kind, *rest = request.scope["path"].removeprefix("/v1/").split("/")
    subject = f"{kind.removesuffix('s')}:{rest[0]}" if rest else kind
    try:
        call.write(lambda db: db.audit("export", subject, path=request.scope["path"], query=request.url.query))
    except DiskFullError:
        structlog.get_logger().warning("export not audited", actor=call.caller.name, subject=subject)


def _query_names(dependant: Dependant) -> Iterator[str]:
    for field in dependant.query_params:
        yield from getattr(field.field_info.annotation, "model_fields", [field.alias])
    for inner in dependant.dependencies:
        yield from _query_names(inner)


def _heed_idempotency_key(call: Call, request: Request, payload: payloads.Payload) -> None:
    key = request.headers["idempotency-key"]
    if not 0 < len(key) <= LONGEST_IDEMPOTENCY_KEY:
        raise InputError(f"An Idempotency-Key must have 1 to {LONGEST_IDEMPOTENCY_KEY} characters; a UUID suits.")
    identity = [request.scope["path"], sorted(request.query_params.multi_items()), payload.digest()]
    call.idempotent = IdempotentRequest(call.caller.key_id, key, hashlib.sha256(ascii(identity).encode()).hexdigest())
    with call.read() as db:
        call.idempotent.refuse_repeat(db)


def router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=KeyedRoute)


@dataclass(frozen=True)
class Needs:
    """A route's dependency on a role. KeyedRoute enforces it, since FastAPI would read the body first."""

    role: Role

    async def __call__(self, request: Request, _key: Annotated[object, Depends(_BEARER)]) -> Call:
        call: Call = request.state.call
        return call


Client = Annotated[Call, Depends(Needs("client"))]
Predictor = Annotated[Call, Depends(Needs("predictor"))]
Analyst = Annotated[Call, Depends(Needs("analyst"))]
Admin = Annotated[Call, Depends(Needs("admin"))]


def as_json(reply: BaseModel) -> Response:
    """Send a reply without FastAPI's second validation of it, on routes where that would count."""
    return Response(reply.model_dump_json(), media_type="application/json")
