"""The manual's commands work as written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lab import COMMAND, ok

ROOT = Path(__file__).parents[2]
PAGES = (
    "tutorial",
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


def blocks(language):
    text = "\n".join((ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8") for page in PAGES)
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE))


@pytest.mark.skipif(not (shutil.which("bash") and shutil.which("curl")), reason="needs bash and curl")
def test_the_commands_and_the_python_examples_run(service, tmp_path):
    service.start()
    environment = service.environment | {"PATH": f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"}
    for command in (["bash", "-euxc", blocks("sh")], [sys.executable, "-c", blocks("python")]):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=900)
        assert done.returncode == 0, done.stdout[-1000:] + done.stderr[-2000:]
    assert {job["status"] for job in ok(service.get("/v1/jobs"))["items"]} == {"succeeded"}
    assert len((tmp_path / "estimates.csv").read_text().splitlines()) == 21


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], anchor
