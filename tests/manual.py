"""The commands that the manual shows."""

import os
import re
from pathlib import Path

from tests.lab import COMMAND

ROOT = Path(__file__).parents[1]
WALK_THROUGHS = ("tutorial", "first-order", "first-survey")


def blocks(language, pages):
    text = "\n".join((ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8") for page in pages)
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE))


def shell_of(service):
    """The environment of a reader who has started the service as the tutorial says."""
    return service.environment | {"PATH": f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"}
