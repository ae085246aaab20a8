"""A text that misses its pattern is refused in words."""

import json
import re

from loamlight.patterns import ADVICE
from tests.lab import files, ok, refused


def test_a_refusal_gives_advice_instead_of_the_pattern(lab):
    order = {"client": " ", "client_address": "-", "panel": "day"}
    refusal = refused(lab.post("/v1/datasets", json={"name": "a/b", "order": order}))
    assert "name: Use only letters, digits" in refusal
    assert "client: Write some text, on one line." in refusal
    assert "client_address: Write at least one word." in refusal
    reply = lab.post("/v1/spectra/preview", files=files(a_csv=b"id"), data={"replicates": "0"})
    assert "replicates: Use prefix, name, table or the number" in refused(reply)
    assert "[0-9]" not in reply.text


def test_every_pattern_of_the_api_has_its_advice(lab):
    patterns = re.findall(r'"pattern": ("(?:[^"\\]|\\.)*")', json.dumps(ok(lab.get("/openapi.json"))))
    assert set(map(json.loads, patterns)) == ADVICE.keys()
