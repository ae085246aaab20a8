"""The manual's commands work as written."""

import re
import shutil
import subprocess
import sys

import pytest

from docs import python_api
from tests.databases import on_one_database
from tests.lab import ok
from tests.manual import ROOT, WALK_THROUGHS, blocks, shell_of

pytestmark = pytest.mark.slow


PAGES = (
    *WALK_THROUGHS,
    "lims",
    "access",
    "controls",
    "models-in-service",
    "choosing",
    "study-carbon",
    "study-salinity",
    "study-nitrogen",
    "deployment",
    "python",
    "surveys",
)


@pytest.mark.skipif(not (shutil.which("bash") and shutil.which("curl")), reason="needs bash and curl")
@on_one_database("sqlite")
def test_the_commands_and_the_python_examples_run(service, tmp_path):
    service.start()
    environment = shell_of(service)
    for command in (["bash", "-euxc", blocks("sh", PAGES)], [sys.executable, "-c", blocks("python", PAGES)]):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=900)
        assert done.returncode == 0, done.stdout[-1000:] + done.stderr[-2000:]
    assert {job["status"] for job in ok(service.get("/v1/jobs"))["items"]} == {"succeeded"}
    assert len((tmp_path / "estimates.csv").read_text().splitlines()) == 21
    assert ok(service.get("/v1/datasets/2026-114/order"))["state"] == "issued"


def test_the_python_reference_is_current():
    assert python_api.PAGE.read_text(encoding="utf-8") == python_api.page(), "run `python -m docs.python_api`"


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], anchor
