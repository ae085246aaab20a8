"""docker-compose.yml passes on every setting."""

import re
from pathlib import Path

import yaml

from loamlight.settings import Settings

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
SETTINGS = {f"LOAMLIGHT_{name.upper()}" for name in Settings.model_fields}
FIXED = {"LOAMLIGHT_DATA_DIR", "LOAMLIGHT_DATABASE_URL"}  # by the image and the database's container


def test_every_setting_is_documented():
    documented = set(re.findall(r"`(LOAMLIGHT_\w+)`", (ROOT / "docs/deployment.md").read_text(encoding="utf-8")))
    assert documented - {"LOAMLIGHT_URL", "LOAMLIGHT_KEY"} == SETTINGS


def test_every_setting_reaches_the_containers():
    for service, unused in (("api", set()), ("worker", {"LOAMLIGHT_ADMIN_KEY"})):
        environment = SERVICES[service]["environment"]
        for name in SETTINGS - FIXED - unused:
            assert environment[name].startswith(f"${{{name}:"), name
        (inside,) = re.fullmatch(r"\$\{SSL_CERT_FILE:\+(.+)\}", environment["SSL_CERT_FILE"]).groups()
        assert f"${{SSL_CERT_FILE:-/dev/null}}:{inside}:ro" in SERVICES[service]["volumes"]


def test_a_setting_that_is_passed_on_empty_keeps_its_default(monkeypatch):
    for name in SETTINGS:
        monkeypatch.setenv(name, "")
    assert Settings() == Settings.model_construct()
