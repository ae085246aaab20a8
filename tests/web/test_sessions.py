import json
import re
from datetime import timedelta

import pytest

from loamlight.api.access import CSRF_HEADER, SESSION_COOKIE
from loamlight.web import assets, pages, sessions
from tests.lab import KEY, ok, refused

pytestmark = pytest.mark.slow


EVERY_PAGE = (*pages.SECTIONS, *pages.ORDER_TABS, *pages.DATASET_TABS, *pages.ADMIN_TABS, *pages.DETAILS)


@pytest.fixture
def visitor(lab):
    """The lab's client as a browser: it has cookies, and no key."""
    del lab.http.headers["Authorization"]
    lab.http.follow_redirects = False
    return lab.http


def proof_in(response):
    return re.search(r'name="csrf" value="(\w+)"', response.text)[1]


def sign_in(visitor, key=KEY, site="", headers=None, **fields):
    proof = proof_in(visitor.get(f"{site}/sign-in"))
    return visitor.post(f"{site}/sign-in", data={"key": key, "csrf": proof, **fields}, headers=headers)


def is_signed_in(visitor):
    return visitor.get("/v1/models").is_success


def address_of(page):
    return re.sub(r"{\w+}", "x", page.path)


def test_every_page_needs_a_session_and_is_returned_to(visitor):
    assert {visitor.get(address_of(page)).status_code for page in EVERY_PAGE} == {303}
    form = visitor.get(visitor.get("/models/a%20b?version=2").headers["location"])
    assert 'name="next" value="/models/a%20b?version=2"' in form.text

    assert sign_in(visitor, next="/models/a%20b?version=2").headers["location"] == "/models/a%20b?version=2"
    for page in EVERY_PAGE:
        shell = visitor.get(address_of(page))
        assert "default-src 'none'" in shell.headers["content-security-policy"]
        assert "script-src 'self';" in shell.headers["content-security-policy"]
        module = visitor.get(f"{assets.ADDRESSES['workbench']}/pages/{page.name}.js")
        assert module.headers["content-type"].startswith("text/javascript")


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_cookie_is_guarded_and_is_not_the_key(visitor, scheme):
    cookie = sign_in(visitor, site=f"{scheme}://testserver").headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=lax" in cookie
    assert ("Secure" in cookie) == (scheme == "https")
    assert KEY not in cookie


def test_signing_in_needs_a_right_key_from_our_own_form(visitor):
    assert visitor.post("/sign-in", data={"key": KEY}).status_code == 403
    assert sign_in(visitor, csrf="é").status_code == 403
    assert sign_in(visitor, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    wrong = sign_in(visitor, "not-a-key")
    assert wrong.status_code == 401
    assert "unknown, revoked or expired" in wrong.text
    assert not is_signed_in(visitor)


def test_signing_in_never_leads_off_this_service(visitor):
    for destination in ("https://other.invalid", "//other.invalid", "/\\other.invalid", "/\t/other.invalid", "x", ""):
        assert sign_in(visitor, next=destination).headers["location"] == "/"


def test_a_change_needs_the_pages_token(visitor):
    sign_in(visitor)
    refused(visitor.post("/v1/datasets", json={"name": "soils"}), 403)
    ok(visitor.post("/v1/datasets", json={"name": "soils"}, headers={CSRF_HEADER: proof_in(visitor.get("/"))}))


def test_signing_out_needs_the_token_and_ends_the_session_itself(visitor):
    session = sign_in(visitor).cookies[SESSION_COOKIE]
    assert visitor.post("/sign-out", data={"csrf": "wrong"}).status_code == 403
    assert is_signed_in(visitor)

    assert visitor.post("/sign-out", data={"csrf": proof_in(visitor.get("/"))}).headers["location"] == "/sign-in"
    refused(visitor.get("/v1/models", headers={"Cookie": f"{SESSION_COOKIE}={session}"}), 401)


def test_a_link_signs_in_once(visitor, store):
    link = sessions.sign_in_link(store, KEY)
    assert KEY not in link
    assert visitor.get(link, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert visitor.get(link).headers["location"] == "/"
    assert is_signed_in(visitor)
    assert visitor.get("/sign-in/link", params={"token": visitor.cookies[sessions.SESSION_COOKIE]}).status_code == 401

    visitor.cookies.clear()
    assert visitor.get(link).status_code == 401
    assert not is_signed_in(visitor)


def test_sign_ins_are_audited(visitor, lab, store):
    sign_in(visitor)
    visitor.get(sessions.sign_in_link(store, KEY))
    entries = ok(lab.get("/v1/audit?action=session.start"))["items"]
    assert [(entry["actor"], entry["detail"]["by"]) for entry in entries] == [("admin", "link"), ("admin", "key")]


def test_a_link_expires(visitor, store, monkeypatch):
    monkeypatch.setattr(sessions, "LINK_LIFETIME", timedelta(seconds=-1))
    assert visitor.get(sessions.sign_in_link(store, KEY)).status_code == 401


def test_a_predictor_sees_only_models_and_predictions(visitor):
    asked = {"json": {"name": "lims", "role": "predictor"}, "headers": {"Authorization": f"Bearer {KEY}"}}
    sign_in(visitor, ok(visitor.post("/v1/keys", **asked))["key"])

    assert visitor.get("/").headers["location"] == "/predict"
    seen = {page.name for page in EVERY_PAGE if visitor.get(address_of(page)).is_success}
    assert seen == {"models", "model", "panel", "predict", "results", "batch", "controls"}
    assert "Data sets" not in visitor.get("/models").text
    refused(visitor.get("/v1/datasets"), 403)


def test_a_client_sees_only_the_reports(visitor):
    asked = {"name": "hill", "role": "client", "client": "Hill Farm"}
    sign_in(visitor, ok(visitor.post("/v1/keys", json=asked, headers={"Authorization": f"Bearer {KEY}"}))["key"])

    assert visitor.get("/").headers["location"] == "/reports"
    assert {page.name for page in EVERY_PAGE if visitor.get(address_of(page)).is_success} == {"reports"}


def test_an_address_stays_text_in_the_shell(visitor):
    sign_in(visitor)
    shell = visitor.get("/models/<img src=x>").text
    assert "<img src=x>" not in shell
    assert json.loads(re.search(r'id="context">(.*?)</script>', shell, re.S)[1])["subject"] == {"model": "<img src=x>"}


def test_the_api_docs_come_from_this_service_and_leave_out_the_pages(visitor):
    for address in re.findall(r'(?:src|href)="(.*?)"', visitor.get("/docs").text):
        assert re.match(r"/\w", address)
        assert "immutable" in visitor.get(address).headers["cache-control"]
    documented = set(ok(visitor.get("/openapi.json"))["paths"])
    assert "/v1/models/{name}/report" in documented
    assert not documented & {"/sign-in", "/docs", *(page.path for page in EVERY_PAGE)}
