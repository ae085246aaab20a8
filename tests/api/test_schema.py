import os

import pytest
import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.databases import on_one_database
from tests.lab import KEY, ok

EXAMPLES = int(os.environ.get("LOAMLIGHT_TEST_EXAMPLES", 10))  # for each operation


@pytest.mark.slow
@on_one_database("postgres")
def test_schemathesis_finds_no_server_error(lab, app):
    spectra, _ = lab.stock(30, 20)
    existing = {"dataset": "soils", "sample_id": "S001", "property": "soc", "version": 1, "scan_id": 3, "file_id": 1}
    existing["job_id"] = lab.finish(ok(lab.submit())["id"])["id"]
    existing["batch_id"] = lab.predict(spectra[:2])["id"]
    operations = [found.ok() for found in schemathesis.openapi.from_asgi("/openapi.json", app).get_all_operations()]
    assert len(operations) > 40
    # Removals go last, and the data set's own very last.
    for operation in sorted(operations, key=lambda entry: (entry.method == "delete", -len(entry.path))):
        never_crashes(operation, existing | {"name": "soc" if "/models/" in operation.path else "soils"})


def never_crashes(operation, existing):
    @settings(max_examples=EXAMPLES)
    @given(st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode), st.booleans())
    def check(case, invented):
        if not invented:  # or few cases would get past a 404
            for part in (case.path_parameters, case.query, case.body):
                if isinstance(part, dict):
                    part.update({name: existing[name] for name in part.keys() & existing.keys()})
        response = case.call(headers={"Authorization": f"Bearer {KEY}"})
        assert response.status_code < 500 or case.path == "/ready", response.text

    check()
