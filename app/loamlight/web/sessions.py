"""Signing in and out. A key is exchanged for a session, so that the browser never keeps the key."""

import hmac
import re
import secrets
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from loamlight.api import payloads
from loamlight.api.access import SESSION_COOKIE, csrf_token
from loamlight.errors import UnauthenticatedError
from loamlight.lab.access import keys
from loamlight.store.database import Store
from loamlight.web.rendering import rendered

router = APIRouter(include_in_schema=False)

VISIT_COOKIE = "loamlight_visit"  # stands in for the session in protecting the sign-in form
LINK_LIFETIME = timedelta(minutes=15)
LINK_PREFIX = "link."  # no session has it, so none can be renewed without the key
LARGEST_FORM = payloads.MIB
# A browser reads `//host` and `/\host` as another site, also after it drops tabs and line breaks.
OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


def sign_in_link(store: Store, key: str) -> str:
    """The path of a link that signs in once, within minutes, as the key's holder."""
    caller = keys.authenticate(store, key)
    with store.write("system") as db:
        return f"/sign-in/link?token={keys.start_session(db, caller, LINK_LIFETIME, LINK_PREFIX)}"


async def _fields(request: Request) -> dict[str, str]:
    async with payloads.limited(request, LARGEST_FORM).form(max_files=0) as form:
        return {name: str(value) for name, value in form.items()}


Fields = Annotated[dict[str, str], Depends(_fields)]


@router.get("/sign-in")
def sign_in_page(request: Request, next: str = "/") -> Response:
    return _form(request, next)


@router.post("/sign-in")
def sign_in(request: Request, fields: Fields) -> Response:
    destination = fields.get("next", "/")
    if not _is_own_form(request, fields, VISIT_COOKIE):
        return _form(request, destination, 403, "That form was out of date or not this service's own; try again.")
    try:
        caller = keys.authenticate(request.app.state.store, fields.get("key", "").strip())
        with request.app.state.store.write("system") as db:
            session = keys.sign_in(db, caller, "key")
            keys.end_session(db, request.cookies.get(SESSION_COOKIE, ""))
    except UnauthenticatedError as error:
        return _form(request, destination, 401, str(error))
    return _entered(request, session, destination)


@router.get("/sign-in/link")
def follow_link(request: Request, token: str = "") -> Response:
    if _is_from_elsewhere(request):
        return _form(request, "/", 403, "Another site sent you here. Paste the link into the address bar instead.")
    try:
        with request.app.state.store.write("system") as db:
            db.lock("sign-in links")
            session = keys.sign_in(db, keys.resume_session(db, token if token.startswith(LINK_PREFIX) else ""), "link")
            keys.end_session(db, token)
    except UnauthenticatedError:
        return _form(request, "/", 401, "That link was used already or has expired; sign in with the key.")
    return _entered(request, session, "/")


@router.post("/sign-out")
def sign_out(request: Request, fields: Fields) -> Response:
    response = RedirectResponse("/sign-in", 303)
    if SESSION_COOKIE not in request.cookies:
        return response
    if not _is_own_form(request, fields, SESSION_COOKIE):
        problem = "That request did not come from this service's own page, so you are still signed in."
        return rendered("refusal.html", status=403, title="Not signed out", problem=problem)
    with request.app.state.store.write("system") as db:
        keys.end_session(db, request.cookies[SESSION_COOKIE])
    response.delete_cookie(SESSION_COOKIE)
    return response


def _form(request: Request, destination: str, status: int = 200, problem: str | None = None) -> Response:
    visit = request.cookies.get(VISIT_COOKIE) or secrets.token_urlsafe(32)
    response = rendered(
        "sign_in.html", status=status, title="Sign in", csrf=csrf_token(visit), next=destination, problem=problem
    )
    return response if request.cookies.get(VISIT_COOKIE) else _with_cookie(request, response, VISIT_COOKIE, visit)


def _entered(request: Request, session: str, destination: str) -> Response:
    response = RedirectResponse(destination if OWN_PATH.fullmatch(destination) else "/", 303)
    return _with_cookie(request, response, SESSION_COOKIE, session)


def _with_cookie(request: Request, response: Response, name: str, value: str) -> Response:
    # Behind a proxy that ends TLS without saying so, only the browser's Origin shows the scheme.
    is_https = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(name, value, httponly=True, samesite="lax", secure=is_https)
    return response


def _is_own_form(request: Request, fields: dict[str, str], cookie: str) -> bool:
    secret, proof = request.cookies.get(cookie), fields.get("csrf", "").encode(errors="replace")
    if not secret or _is_from_elsewhere(request):
        return False
    return hmac.compare_digest(proof, csrf_token(secret).encode())


def _is_from_elsewhere(request: Request) -> bool:
    return request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
