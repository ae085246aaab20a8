import asyncio
import base64
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import get_args

import pytest
from pydantic import HttpUrl
from standardwebhooks import Webhook

from loamlight import web
from loamlight.client import Client
from loamlight.errors import UnavailableError
from loamlight.jobs import webhook_sender
from loamlight.lab.webhooks import outbox, receivers
from loamlight.schemas.webhooks import Event
from loamlight.store.backup import back_up, restore
from loamlight.store.columns import now
from tests.conftest import lab_on, migrated_store
from tests.lab import KEY, eventually, ok, refused

pytestmark = pytest.mark.slow


class Handler(BaseHTTPRequestHandler):
    """Answers with the statuses in `answers`, and then with 204. At /slow it trickles until the sender hangs up."""

    def do_POST(self):
        server = self.server
        server.received.append((self.path, dict(self.headers), self.rfile.read(int(self.headers["content-length"]))))
        self.send_response(server.answers.pop(0) if server.answers else 204)
        if self.path.endswith("/slow"):
            with suppress(OSError):
                while not server.hung_up.wait(0.02):
                    self.send_header("X-Wait", "1")
                    self.flush_headers()
            server.hung_up.set()
            return
        self.send_header("Location", "/elsewhere")
        self.send_header("Retry-After", server.retry_after)
        self.end_headers()


@contextmanager
def receiving(authority=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.answers, server.retry_after, server.hung_up = [], [], "soon", threading.Event()
        server.url = f"{'https' if authority else 'http'}://127.0.0.1:{server.server_port}/hook"
        if authority:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            authority.issue_cert("127.0.0.1").configure_cert(context)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.hung_up.set()
            server.shutdown()


@pytest.fixture
def receiver():
    with receiving() as server:
        yield server


def deliver_due(store):
    return asyncio.run(webhook_sender.deliver_due(store, 1))


def announce(store, count=1):
    with store.write("system") as db:
        for _ in range(count):
            outbox.announce(db, "job.finished", {})


def deliveries(lab):
    return ok(lab.get("/v1/webhooks/1/deliveries"))["items"]


def test_finished_jobs_and_predictions_are_announced_with_a_signature(lab, store, receiver):
    secret = ok(lab.post("/v1/webhooks", json={"url": receiver.url}))["secret"]
    spectra, _ = lab.stock()
    lab.run()
    batch = lab.predict(spectra[:2])
    assert (deliver_due(store), deliver_due(store)) == (2, 0)
    events = {
        event["type"]: event["data"]
        for _, headers, body in receiver.received
        for event in [Webhook(secret).verify(body, headers)]
    }
    assert (events["job.finished"]["status"], events["prediction.recorded"]["id"]) == ("succeeded", batch["id"])
    assert secret not in lab.get("/v1/webhooks").text


@pytest.mark.parametrize(("answers", "delivered"), [([500, 307], True), ([500] * 3, False)])
def test_a_delivery_is_retried_under_one_id_and_follows_no_redirect(
    lab, store, receiver, monkeypatch, answers, delivered
):
    monkeypatch.setattr(outbox, "RETRY_SECONDS", (0, 0))
    receiver.answers = list(answers)
    hook = ok(lab.post("/v1/webhooks", json={"url": receiver.url, "events": ["job.finished"]}))["id"]
    lab.stock()
    lab.run("outliers")
    assert [deliver_due(store) for _ in range(4)] == [1, 1, 1, 0]
    (delivery,) = ok(lab.get(f"/v1/webhooks/{hook}/deliveries"))["items"]
    assert [(path, headers["webhook-id"]) for path, headers, _ in receiver.received] == [("/hook", delivery["id"])] * 3
    assert (delivery["delivered_at"] is not None, delivery["due_at"]) == (delivered, None)


def test_a_trickle_meets_the_deadline(lab, store, receiver, monkeypatch):
    monkeypatch.setattr(webhook_sender, "DEADLINE_SECONDS", 0.3)
    ok(lab.post("/v1/webhooks", json={"url": f"{receiver.url}/slow"}))
    announce(store)
    deliver_due(store)
    assert "did not answer within" in deliveries(lab)[0]["error"]


def test_a_slow_receiver_holds_up_no_other_and_is_dropped_when_removed(lab, store, receiver, monkeypatch):
    monkeypatch.setattr(webhook_sender, "DEADLINE_SECONDS", 600)
    for url in (f"{receiver.url}/slow", receiver.url):
        ok(lab.post("/v1/webhooks", json={"url": url}))
    announce(store, 20)
    stop = threading.Event()
    sender = threading.Thread(target=webhook_sender.deliver_until, args=(store, stop))
    sender.start()
    try:
        eventually(lambda: len(receiver.received) == 20 + webhook_sender.AT_ONCE)
        assert not receiver.hung_up.is_set()
        ok(lab.delete("/v1/webhooks/1"))
        eventually(receiver.hung_up.is_set)
    finally:
        stop.set()
        sender.join()


def test_a_receiver_that_is_gone_gets_nothing_until_it_is_resumed(lab, store, receiver, monkeypatch):
    monkeypatch.setattr(outbox, "RETRY_SECONDS", (0,))
    receiver.answers = [410]
    ok(lab.post("/v1/webhooks", json={"url": receiver.url}))
    announce(store)
    assert (deliver_due(store), deliver_due(store)) == (1, 0)
    announce(store)
    assert (ok(lab.get("/v1/webhooks"))["items"][0]["paused"], len(deliveries(lab))) == ("gone", 1)
    assert ok(lab.post("/v1/webhooks/1/resume"))["paused"] is None
    assert deliver_due(store) == 1


@pytest.mark.parametrize(("header", "hours"), [("7200", 2), ("a date", 2), ("9" * 400, 24)], ids=["s", "date", "huge"])
def test_retry_after_quiets_the_whole_receiver(lab, store, receiver, header, hours):
    asked = now() + timedelta(hours=hours)
    receiver.answers, receiver.retry_after = [429], header.replace("a date", format_datetime(asked, usegmt=True))
    ok(lab.post("/v1/webhooks", json={"url": receiver.url}))
    announce(store)
    deliver_due(store)
    assert abs(datetime.fromisoformat(deliveries(lab)[0]["due_at"]) - asked) < timedelta(minutes=10)
    announce(store)
    assert deliver_due(store) == 0


def test_retries_are_spread(lab, store, receiver, monkeypatch):
    monkeypatch.setattr(outbox, "RETRY_SECONDS", (86_400,))
    receiver.answers = [500] * 5
    ok(lab.post("/v1/webhooks", json={"url": receiver.url}))
    announce(store, 5)
    deliver_due(store)
    moments = [datetime.fromisoformat(item["due_at"]) for item in deliveries(lab)]
    assert max(moments) - min(moments) > timedelta(minutes=1)


def test_a_labs_own_authority_is_trusted_once_the_system_has_it(lab, store, monkeypatch, tmp_path):
    monkeypatch.setattr(outbox, "RETRY_SECONDS", (0,))
    monkeypatch.setattr(Client._send.retry, "sleep", lambda _: None)
    authority = pytest.importorskip("trustme").CA()
    with receiving(authority) as receiver:
        ok(lab.post("/v1/webhooks", json={"url": receiver.url}))
        announce(store)
        deliver_due(store)
        assert "certificate is not trusted" in deliveries(lab)[0]["error"]
        with Client(receiver.url, KEY) as client, pytest.raises(UnavailableError, match="certificate is not trusted"):
            client.model("soc")

        authority.cert_pem.write_to_path(tmp_path / "lab.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "lab.pem"))
        deliver_due(store)
        assert deliveries(lab)[0]["delivered_at"]
        with Client(receiver.url, KEY) as client:
            assert client.http.post("/", content=b"x").is_success


def test_a_restored_webhook_waits_for_an_admin(app, lab, store, receiver, tmp_path):
    ok(lab.post("/v1/webhooks", json={"url": receiver.url}))
    announce(store)
    back_up(store, tmp_path / "backup.zip")
    with migrated_store(tmp_path / "restored", None) as restored:
        with restored.write("system") as db:
            restore(db, tmp_path / "backup.zip")
        with lab_on(app, restored) as copy:
            announce(restored)
            assert (ok(copy.get("/v1/webhooks"))["items"][0]["paused"], deliver_due(restored)) == ("restored", 0)
            ok(copy.post("/v1/webhooks/1/resume"))
            assert deliver_due(restored) == 2


def test_a_failed_delivery_names_its_job_and_is_sent_again_under_its_id(lab, store, receiver, monkeypatch):
    monkeypatch.setattr(outbox, "RETRY_SECONDS", ())
    receiver.answers = [500]
    ok(lab.post("/v1/webhooks", json={"url": receiver.url}))
    lab.stock()
    job = lab.finish(ok(lab.submit("outliers"))["id"])
    deliver_due(store)
    (failed,) = deliveries(lab)
    assert (failed["data"]["id"], failed["due_at"], failed["delivered_at"]) == (job["id"], None, None)

    refused(lab.post("/v1/webhooks/1/resend", json={"delivery_ids": [failed["id"], "msg_other"]}), 404)
    assert deliver_due(store) == 0
    for body, count in (({}, 1), ({}, 0), ({"delivery_ids": [failed["id"]]}, 1)):
        assert ok(lab.post("/v1/webhooks/1/resend", json=body))["resent"] == deliver_due(store) == count
    assert [headers["webhook-id"] for _, headers, _ in receiver.received] == [failed["id"]] * 3
    assert (deliveries(lab)[0]["error"], bool(deliveries(lab)[0]["delivered_at"])) == (None, True)


@pytest.mark.parametrize(
    ("given", "shown"),
    [("lims:p%40ss-word@", "lims:***@"), ("p-word@", "***@"), ("p-word:@", "***@"), (":p-word@", ":***@")],
)
def test_a_password_in_the_address_is_sent_but_never_shown(lab, store, receiver, given, shown):
    url = receiver.url.replace("//", "//{}") + "?site={}&api_token={}"
    made = ok(lab.post("/v1/webhooks", json={"url": url.format(given, "a@b", "other-word")}))
    assert made["url"] == url.format(shown, "***", "***")
    announce(store)
    deliver_due(store)
    ((path, headers, _),) = receiver.received
    assert "other-word" in path
    assert b"-word" in base64.b64decode(headers["Authorization"].split()[1])
    for page in ("webhooks", "webhooks/1/deliveries", "audit"):
        assert "-word" not in lab.get(f"/v1/{page}").text


def test_no_spelling_of_a_secret_is_shown(lab, store):
    passwords = ["12#word", "#word", "p@s#word", "12#a?word=b", "12/word", "12\\word", "12?word", "p@word", "p@s/word"]
    urls = [f"https://lims:{password}@lims.example/in" for password in passwords]
    urls += [f"https://{token}@lims.example/in" for token in ("word#en", "word/e:n")]
    queries = ("t=word", "a=1&jwt=b@word", "word", "word=", "word==", "word&a=1", "a=1&word")
    urls += [f"https://lims.example/in?{query}" for query in queries]
    with store.write("system") as db:  # as earlier releases stored them
        for url in urls:
            receivers.register(db, str(HttpUrl(url)), ["job.finished"])
    shown = [hook["url"] for hook in ok(lab.get("/v1/webhooks"))["items"]]
    assert [url for url in shown if "word" in url or "12" in url or "lims.example/in" not in url] == []
    assert "word" not in lab.get("/v1/audit").text
    for password, remedy in (("12#word", "%23"), ("pass#word", "port")):
        reply = lab.post("/v1/webhooks", json={"url": f"https://lims:{password}-x@lims.example/in"})
        assert remedy in refused(reply)
        assert "word-x" not in reply.text


def test_the_client_names_its_address_without_the_password(receiver, monkeypatch):
    monkeypatch.setattr(Client._send.retry, "sleep", lambda _: None)
    with Client(receiver.url.replace("//", "//lims:word@"), KEY) as client, pytest.raises(UnavailableError) as raised:
        client.model("soc")
    assert "//lims:***@127.0.0.1" in str(raised.value)


def test_the_form_offers_every_event():
    page = (Path(web.__file__).parent / "static/pages/webhooks.js").read_text(encoding="utf-8")
    assert [event for event in get_args(Event) if f'"{event}":' not in page] == []
