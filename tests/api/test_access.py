import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import SecretStr
from sqlalchemy import delete, exc, select, update

from loamlight.errors import InputError
from loamlight.lab.access import keys
from loamlight.store.tables import AuditEntry, Base
from tests.lab import KEY, files, ok, refused
from tests.soils import table

OPEN_TO_PREDICTORS = (
    r"get /v1/(models|panels|predictions|scans|controls)(?!.*/(file|performance|work-list)$).*"
    r"|post .*/(predictions|preview)"
)
ADMINS_ONLY = r"\w+ /v1/(keys|webhooks|audit).*|put /v1/laboratory"


def test_every_route_needs_a_key_of_the_right_role(lab):
    predictor, analyst = lab.bearer("predictor"), lab.bearer("analyst")
    paths = ok(lab.get("/openapi.json"))["paths"]
    for path, method in [(route, method) for route in paths for method in paths[route] if route.startswith("/v1")]:
        statuses = [
            lab.http.request(method, re.sub(r"{\w+}", "1", path), headers=headers, json={}).status_code
            for headers in ({"Authorization": ""}, {"Authorization": "Bearer wrong"}, predictor, analyst)
        ]
        route = f"{method} {path}"
        assert statuses[:2] == [401, 401], route
        assert (statuses[2] == 403) != bool(re.fullmatch(OPEN_TO_PREDICTORS, route)), route
        assert (statuses[3] == 403) == bool(re.fullmatch(ADMINS_ONLY, route)), route


def test_a_revoked_key_stops_working_but_the_last_admin_stays(lab):
    analyst = lab.bearer("analyst")
    ok(lab.get("/v1/datasets", headers=analyst))
    ok(lab.delete("/v1/keys/analyst"))
    refused(lab.get("/v1/datasets", headers=analyst), 401)
    assert "last admin" in refused(lab.delete("/v1/keys/admin"), 409)


def test_the_first_key_goes_to_a_private_file(store):
    store.settings.admin_key = None
    path = keys.ensure_admin(store)
    assert os.name == "nt" or path.stat().st_mode & 0o077 == 0  # Windows has no such modes
    assert keys.authenticate(store, path.read_text().strip()).role == "admin"
    assert keys.ensure_admin(store) is None


def test_changing_the_admin_key_variable_revokes_the_old_key(lab, store):
    store.settings.admin_key = SecretStr("another-admin-key")
    keys.ensure_admin(store)
    refused(lab.get("/v1/keys"), 401)
    ok(lab.get("/v1/keys", headers={"Authorization": "Bearer another-admin-key"}))
    store.settings.admin_key = SecretStr(KEY)
    with pytest.raises(InputError, match="revoked"):
        keys.ensure_admin(store)


def test_the_database_holds_no_key_even_for_a_repeatable_request(lab, store):
    request = {"json": {"name": "lims", "role": "predictor"}, "headers": {"Idempotency-Key": "1"}}
    secret = ok(lab.post("/v1/keys", **request))["key"]
    assert "only once" in refused(lab.post("/v1/keys", **request), 409)
    with store.read() as db:
        everything = str([tuple(row) for table in Base.metadata.sorted_tables for row in db.execute(select(table))])
    assert "lims" in everything
    assert secret not in everything
    assert KEY not in everything


def test_concurrent_retries_act_once_and_other_content_is_refused(lab):
    spectra, _ = lab.stock()
    lab.run()

    def predict(rows=slice(3), **headers):
        return lab.post(
            "/v1/models/soc/predictions",
            files=files(a_csv=table(spectra[rows])),
            headers={"Idempotency-Key": "k", **headers},
        )

    with ThreadPoolExecutor(6) as threads:
        replies = list(threads.map(lambda _: ok(predict()), range(6)))
    assert all(reply == replies[0] for reply in replies)
    assert ok(lab.get("/v1/predictions"))["total"] == 3
    assert "different request" in refused(predict(slice(4)))
    assert ok(predict(**lab.bearer("predictor")))["id"] != replies[0]["id"]


def test_a_repeat_keeps_its_status_and_a_refusal_is_not_remembered(lab):
    request = {"json": {"kind": "outliers", "dataset": "soils"}, "headers": {"Idempotency-Key": "k"}}
    refused(lab.post("/v1/jobs", **request), 404)
    lab.stock()
    first, again = (lab.post("/v1/jobs", **request) for _ in range(2))
    assert (again.status_code, again.json(), again.headers["Idempotent-Replayed"]) == (202, first.json(), "true")


def test_the_audit_trail_says_who_did_what_and_cannot_be_changed(lab, store):
    spectra, _ = lab.stock()
    lab.run()
    ok(lab.post("/v1/models/soc/versions/1/promote", headers=lab.bearer("analyst")))
    ok(lab.post("/v1/models/soc/predictions", files=files(a_csv=table(spectra[:1])), headers=lab.bearer("predictor")))
    trail = [(entry["actor"], entry["action"]) for entry in ok(lab.get("/v1/audit?subject=model:soc"))["items"]]
    assert trail == [("predictor", "model.predict"), ("analyst", "model.promote"), ("admin", "model.train")]
    assert ok(lab.get("/v1/audit?action=dataset.upload"))["items"][0]["detail"]["scans_added"] == 60

    for statement in (update(AuditEntry).values(actor="nobody"), delete(AuditEntry)):
        with pytest.raises(exc.DBAPIError, match="append-only"), store.write("system") as db:
            db.execute(statement)


def test_probes_metrics_and_request_ids(lab):
    assert (
        lab.get("/health", headers={"Authorization": "", "X-Request-ID": "lims-7"}).headers["X-Request-ID"] == "lims-7"
    )
    ready = lab.get("/ready")
    assert (ready.status_code, ready.json()) == (503, {"database": True, "model_store": True, "worker": False})
    metrics = lab.get("/metrics").text
    assert 'loamlight_request_seconds_count{route="GET /ready",status="503"}' in metrics
    assert "loamlight_workers 0.0" in metrics
