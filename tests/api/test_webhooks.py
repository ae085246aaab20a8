import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from standardwebhooks import Webhook

from loamlight.jobs.courier import deliver_due
from loamlight.lab.webhooks import outbox
from tests.lab import ok


@pytest.fixture
def receiver():
    """Answers with the statuses in `answers`, and then with 204."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received.append(
                (self.path, dict(self.headers), self.rfile.read(int(self.headers["content-length"])))
            )
            self.send_response(server.answers.pop(0) if server.answers else 204)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.answers, server.url = [], [], f"http://127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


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
