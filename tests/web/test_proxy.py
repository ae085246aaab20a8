"""Behind nginx with TLS, set up as the deployment page says."""

import re
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.lab import eventually, ok
from tests.soils import ASD, made_up_soils, table
from tests.web.browser import browsing, choose_files, enter_key, find_chromium, find_program, press, shows

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("workbench")]

DOCUMENTED = re.search(r"```nginx\n(.*?)```", (Path(__file__).parents[2] / "docs/deployment.md").read_text(), re.S)[1]
CERTIFICATE = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=127.0.0.1 -keyout key.pem -out certificate.pem"
CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off; client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path unused; uwsgi_temp_path unused; scgi_temp_path unused;
    server {{ listen 127.0.0.1:{port} ssl; ssl_certificate certificate.pem; ssl_certificate_key key.pem; {lines} }}
}}
"""


@contextmanager
def proxy(nginx, openssl, folder, upstream):
    subprocess.run([openssl, *CERTIFICATE.split()], cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    lines = DOCUMENTED.replace("http://127.0.0.1:8000", upstream)
    assert upstream in lines
    (folder / "nginx.conf").write_text(CONFIGURATION.format(port=port, lines=lines))
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            eventually(lambda: (folder / "nginx.pid").exists() or process.poll() is not None)
            assert process.poll() is None
            yield f"https://127.0.0.1:{port}"
        finally:
            process.terminate()


def test_signing_in_and_uploading_through_tls(request, tmp_path):
    nginx, openssl, chromium = find_program("nginx"), find_program("openssl"), find_chromium()
    workbench = request.getfixturevalue("workbench")
    ok(workbench.post("/v1/datasets", json={"name": "proxied"}))
    with (
        proxy(nginx, openssl, tmp_path, workbench.url) as url,
        browsing(chromium, url, ignore_https_errors=True) as (page, faults),
    ):
        page.goto("/datasets/proxied/upload")
        enter_key(page)
        assert page.url == f"{url}/datasets/proxied/upload"
        assert {(cookie["secure"], cookie["httpOnly"]) for cookie in page.context.cookies()} == {(True, True)}
        choose_files(page, scans_csv=table(made_up_soils(30, wavelengths=ASD)[0]))  # past nginx's usual limit
        press(page, "Confirm and add")
        shows(page, "Stored 30 scans")
        press(page, "Sign out")
        expect(page.get_by_label("Key")).to_be_visible()
    assert faults == []
