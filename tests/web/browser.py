"""Chromium on one service, noting everything that a page should never do."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.lab import KEY, files

PATIENCE_MS = 90_000
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def find_program(*names):
    """Without it the test is skipped, except in CI."""
    found = next(filter(None, (shutil.which(name) or shutil.which(name, path="/usr/sbin") for name in names)), None)
    if found is None and not os.environ.get("CI"):
        pytest.skip(f"{names[0]} is not on PATH")
    assert found, f"{names[0]} is not on PATH"
    return found


def find_chromium():
    return find_program("chromium", "chromium-browser")


@contextmanager
def browsing(chromium, url, **options):
    """Yields a page, and a list that collects its errors and its requests to other hosts."""
    faults = []
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=QUIET) as browser:
        page = browser.new_page(base_url=url, viewport={"width": 1280, "height": 900}, **options)
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: message.type == "error" and faults.append(f"{page.url}: {message.text}"))
        page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
        allowed = (f"{url}/", "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(allowed) or faults.append(f"asked for {request.url}"))
        yield page, faults


def settle(page):
    """Wait until every part of the page is filled and every plot is drawn."""
    page.wait_for_selector("#content[aria-busy=false]")
    expect(page.locator("[aria-busy=true], .chart:not(:has(.main-svg))")).to_have_count(0)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).first.click()
    settle(page)


def shows(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name, exact=True).first.click()
    return Path(download.value.path()).read_text()


def enter_key(page, key=KEY):
    page.get_by_label("Key").fill(key)
    page.keyboard.press("Enter")
    settle(page)


def choose_files(page, **contents):
    """`a_csv=...` is chosen as a.csv."""
    chosen = [{"name": name, "mimeType": "text/plain", "buffer": content} for _, (name, content) in files(**contents)]
    page.locator("input[type=file]").first.set_input_files(chosen)


def row(page, name):
    return page.get_by_role("row", name=name)


def fits_a_phone(page):
    """No part of the page, and no cell of a table, lies off the screen."""
    size = page.viewport_size
    page.set_viewport_size({"width": 375, "height": 800})
    page.wait_for_function(
        """() => document.documentElement.scrollWidth <= innerWidth &&
        [...document.querySelectorAll("td")].every((cell) => cell.getBoundingClientRect().right <= innerWidth)"""
    )
    page.set_viewport_size(size)
