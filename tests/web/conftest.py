"""Browser tests share one service. Each works on a data set and models named after itself."""

from contextlib import closing

import pytest

from tests.lab import Service
from tests.web.browser import browsing, enter_key, find_chromium


@pytest.fixture(scope="session")
def workbench(tmp_path_factory):
    """Mark its tests `xdist_group("workbench")`, so that only one process starts it."""
    with closing(Service(tmp_path_factory.mktemp("workbench"))) as service:
        service.start()
        yield service


@pytest.fixture
def name(request):
    return request.node.name.removeprefix("test_")[:30].strip("_")


@pytest.fixture
def page(request):
    """Signed in as the admin, and saying yes to every question."""
    chromium = find_chromium()
    with browsing(chromium, request.getfixturevalue("workbench").url) as (page, faults):
        page.on("dialog", lambda question: question.accept())
        page.goto("/sign-in?next=/admin/keys")
        enter_key(page)
        yield page
    assert [fault for fault in faults if "Failed to load resource" not in fault] == []  # as Chromium logs a refusal
