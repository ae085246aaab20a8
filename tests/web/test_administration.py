"""Keys, webhooks, the audit trail, and moving a model."""

from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest
from playwright.sync_api import expect

from tests.lab import eventually, ok
from tests.soils import table
from tests.web.browser import fits_a_phone, follow, press, row, shows

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("workbench")]


def test_a_key_is_made_revoked_and_traced(page, workbench, name):
    page.get_by_label("Name").fill(name)
    press(page, "Create the key")
    bearer = {"Authorization": f"Bearer {page.get_by_label(f'The key of {name}').input_value()}"}
    shows(page, "It is not shown again.")
    fits_a_phone(page)
    ok(workbench.get("/v1/models", headers=bearer))
    row(page, name).get_by_role("button", name="Revoke").click()
    expect(row(page, name)).to_contain_text("Revoked")
    assert workbench.get("/v1/models", headers=bearer).status_code == 401

    follow(page, "Audit trail")
    press(page, f"key:{name}")
    expect(page.locator("tbody tr")).to_have_count(2)
    shows(page, "key.revoke")
    fits_a_phone(page)


class Gone(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_error(410)


@pytest.fixture
def receiver():
    with HTTPServer(("127.0.0.1", 0), Gone) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/lims"
        server.shutdown()


def test_a_webhook_shows_its_deliveries_and_is_resumed(page, workbench, name, receiver):
    workbench.stock(dataset=name)
    follow(page, "Webhooks")
    page.get_by_label("Address").fill(receiver)
    press(page, "Register")
    shows(page, "Signing secret")
    workbench.run("outliers", dataset=name)
    eventually(lambda: ok(workbench.get("/v1/webhooks"))["items"][0]["paused"])
    page.reload()
    shows(page, "The receiver said that it is gone.")
    fits_a_phone(page)
    press(page, "Deliveries")
    expect(row(page.get_by_role("dialog"), "A job finished")).to_contain_text("410")
    expect(page.get_by_role("dialog").get_by_role("link", name="Job ")).to_be_visible()
    press(page, "Send again")
    eventually(lambda: ok(workbench.get("/v1/audit?action=webhook.resend"))["total"])
    press(page, "Close")
    press(page, "Resume")
    expect(row(page, receiver)).to_contain_text("Active")
    press(page, "Remove…")
    shows(page, "No webhooks yet")


def test_a_model_is_transferred_and_imported(page, workbench, name):
    spectra, _ = workbench.stock(dataset=name)
    ok(workbench.upload(table(spectra[:25].with_values(0.95 * spectra.values[:25] + 0.01)), f"{name} 2"))
    workbench.run(dataset=name, model=name)
    page.goto(f"/models/{name}")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the model file").click()
    page.get_by_text("Transfer version 1").click()
    page.get_by_label("The second instrument's scans").select_option(f"{name} 2")
    shows(page, "both instruments are served")
    press(page, "Transfer")
    shows(page, "transferred to another instrument")

    follow(page, "Models")
    file = {"name": "a.safetensors", "mimeType": "application/octet-stream"}
    page.get_by_label("Model file").set_input_files(file | {"buffer": Path(download.value.path()).read_bytes()})
    page.get_by_label("Model name").fill(f"{name} copy")
    shows(page, "Import a model")
    press(page, "Import")
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{name} copy")
