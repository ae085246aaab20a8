"""Chromium on one service, noting everything that a page should never do."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 90_000
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def find_chromium():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH")
    assert chromium, "Chromium is not on PATH"
    return chromium


@contextmanager
def browsing(chromium, url):
    """Yields a page, and a list that collects its errors and its requests to other hosts."""
    faults = []
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=QUIET) as browser:
        page = browser.new_page(base_url=url, viewport={"width": 1280, "height": 900})
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: message.type == "error" and faults.append(f"{page.url}: {message.text}"))
        page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
        own = (f"{url}/", "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(f"asked for {request.url}"))
        yield page, faults


def settle(page):
    """Wait until every part of the page is filled and every plot is drawn."""
    page.wait_for_selector("#content[aria-busy=false]")
    expect(page.locator("[aria-busy=true], .chart:not(:has(.main-svg))")).to_have_count(0)
