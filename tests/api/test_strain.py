"""One request must not take the service from the others."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import httpx
import numpy as np
import pytest
from anyio import to_thread
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save
from sqlalchemy import text

from loamlight.api import admission, json_limits, payloads
from loamlight.api.admission import Admission
from loamlight.calibration.file import DOCUMENT
from loamlight.errors import ConflictError, InputError, NotFoundError
from loamlight.lab.datasets import catalogue, export, originals, scans
from loamlight.lab.models import adjusting
from loamlight.lab.uploads import storing
from loamlight.readers import limits
from loamlight.settings import Settings
from loamlight.store import database
from loamlight.store.database import Store
from tests.lab import KEY, files, ok, refused
from tests.soils import made_up_soils, table

pytestmark = pytest.mark.slow


JSON = {"Content-Type": "application/json"}
REFERENCES = "/v1/datasets/soils/references"
ONE_VALUE = b'{"references": [{"sample_id": "S1", "property": "soc", "value": 1}]}'


def on_one_loop(app, scenario):
    """With bodies that arrive piece by piece, which the test client cannot send."""

    async def run():
        options = {"base_url": "http://test", "headers": {"Authorization": f"Bearer {KEY}", **JSON}}
        async with asyncio.timeout(120), httpx.AsyncClient(transport=httpx.ASGITransport(app), **options) as http:
            await scenario(http)

    asyncio.run(run())


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("references", {"references": [{"sample_id": "S1", "property": "soc", "value": "1,2"}] * 5000}),
        ("spectra", {"spectra": [{"sample_id": "S1", "wavelengths": [400, 500], "values": ["0,1", "0,2"]}] * 5000}),
        ("restorations", {"sample_ids": [[]] * 5000}),
        ("restorations", {f"field {number}": 1 for number in range(5000)}),
    ],
)
def test_validation_stops_at_the_first_faults(lab, route, body):
    lab.stock()
    response = lab.post(f"/v1/datasets/soils/{route}", json=body)
    refused(response)
    assert len(response.json()["problems"]) <= 2


def test_a_declared_body_is_bounded_and_validated_off_the_event_loop(lab, monkeypatch):
    refused(lab.post("/v1/datasets", json={"name": [0] * 300_000}), 413)
    assert "not usable JSON" in refused(lab.post("/v1/datasets", content=b"[" * 9000, headers=JSON))
    refused(lab.post("/v1/datasets", content=b"null", headers=JSON))
    threads = []
    monkeypatch.setattr(json_limits, "_count_fields", lambda *_: threads.append(threading.current_thread()) or 0)
    ok(lab.post("/v1/datasets", json={"name": "soils"}))
    assert "worker" in threads[0].name


@pytest.mark.parametrize("route", ["spectra", "references"])
def test_json_uploads_are_measured_before_they_are_parsed(lab, route):
    ok(lab.post("/v1/datasets", json={"name": "soils"}))
    crowded = dict.fromkeys(map(str, range(5000)), 0)
    for body in (crowded, {route: [crowded]}, {route: [{"metadata": crowded}]}):
        assert "more than 1,000 fields" in refused(lab.post(f"/v1/datasets/soils/{route}", json=body))
    nested = b'{"%s": [%s[]]}' % (route.encode(), b"[]," * 1_200_000)
    assert "objects and lists" in refused(lab.post(f"/v1/datasets/soils/{route}", content=nested, headers=JSON), 413)


def test_a_model_files_json_is_measured_too(lab):
    content = save({DOCUMENT: np.frombuffer(b"[%s[]]" % (b"[]," * 1_000_000), np.uint8)})
    assert "objects and lists" in refused(lab.post("/v1/models/soc/versions", files=files(a_safetensors=content)), 413)


TRICKY_TEXT = st.text('{}:"\\n', max_size=5)


@given(st.recursive(TRICKY_TEXT, lambda inner: st.lists(inner) | st.dictionaries(TRICKY_TEXT, inner), max_leaves=20))
def test_fields_are_counted_as_a_parser_counts_them(value):
    content, sizes = json.dumps(value).encode(), []
    json.loads(content, object_hook=lambda fields: sizes.append(len(fields)))
    json_limits.REQUEST._replace(fields=sum(sizes)).enforce(content)
    with pytest.raises(InputError, match="fields"):
        json_limits.REQUEST._replace(fields=sum(sizes) - 1).enforce(content)


def test_the_role_is_checked_before_a_repeatable_requests_body_is_read(app, lab):
    headers, read = lab.bearer("predictor") | {"Idempotency-Key": "k"}, []

    async def body():
        read.append(True)
        yield ONE_VALUE

    async def scenario(http):
        refused(await http.post(REFERENCES, content=body(), headers=headers), 403)

    on_one_loop(app, scenario)
    assert not read


def test_large_requests_take_turns_and_small_ones_pass(app, lab, monkeypatch):
    ok(lab.post("/v1/datasets", json={"name": "soils"}))
    app.state.admission = Admission(1)
    monkeypatch.setattr(admission, "LARGE_BYTES", 1000)
    large = b" " * 2000 + ONE_VALUE

    async def scenario(http):
        has_turn, go_on = asyncio.Event(), asyncio.Event()

        async def slowly():  # of undeclared length
            yield large
            has_turn.set()
            await go_on.wait()

        first = asyncio.create_task(http.post(REFERENCES, content=slowly()))
        await has_turn.wait()
        with monkeypatch.context() as patch:
            patch.setattr(admission, "WAIT_SECONDS", 0.01)
            busy = await http.post(REFERENCES, content=large)
        assert ("busy" in refused(busy, 503), busy.headers["Retry-After"]) == (True, "5")
        queued = asyncio.create_task(http.post(REFERENCES, content=large))
        ok(await http.post(REFERENCES, content=ONE_VALUE))
        assert not queued.done()
        go_on.set()
        ok(await first)
        ok(await queued)

    on_one_loop(app, scenario)


def test_a_sender_that_trickles_is_cut_off(app, lab, monkeypatch):
    monkeypatch.setattr(payloads, "PATIENCE_SECONDS", 0.2)

    async def trickle():
        while True:
            yield b" "
            await asyncio.sleep(0.01)

    async def scenario(http):
        refused(await http.post(REFERENCES, content=trickle()), 408)

    on_one_loop(app, scenario)


def test_readers_and_probes_answer_while_many_writers_wait(app, lab, store, monkeypatch):
    app.state.admission = Admission(1)

    async def scenario(http):
        with closing(Store(store.settings)) as other, other.write("system") as db:
            db.lock("dataset soils")
            db.audit("test", "the lock")
            waiting = [asyncio.create_task(http.post("/v1/datasets", json={"name": "soils"})) for _ in range(60)]
            while app.state.admission.writers.statistics().tasks_waiting < 60 - admission.WRITERS_AT_ONCE:
                await asyncio.sleep(0.01)
            ok(await http.get("/v1/datasets"))
            to_thread.current_default_thread_limiter().total_tokens = 1
            assert (await http.get("/ready")).json()["database"]
        assert sorted(reply.status_code for reply in await asyncio.gather(*waiting)) == [201] + [409] * 59

    on_one_loop(app, scenario)


def test_running_out_of_memory_is_a_503(lab, monkeypatch):
    monkeypatch.setattr(storing, "add", lambda *_: np.empty(2**60, np.uint8))
    response = lab.upload(table(made_up_soils(3)[0]))
    assert ("out of memory" in refused(response, 503), response.headers["Retry-After"]) == (True, "5")


def test_limits_count_what_resampling_makes(lab, monkeypatch):
    fine, _ = lab.stock(5, 5, wavelengths=np.arange(400.0, 2401, 2))
    coarse, _ = made_up_soils(20, 1, fine.wavelengths[::10], "C")
    monkeypatch.setattr(limits, "BAND_VALUES", 2 * coarse.values.size)
    assert "on the grid" in refused(lab.upload(table(coarse)), 413)


def test_a_download_holds_no_connection_and_ends_when_its_data_is_removed(lab, store, monkeypatch):
    monkeypatch.setattr(scans, "SAMPLES_AT_ONCE", 10)
    monkeypatch.setattr(originals, "PART_BYTES", 1000)
    lab.stock(70)
    with store.read() as db:
        file = originals.find(db, catalogue.find(db, "soils"), 1)
    downloads = [export.table(store, "soils"), export.table(store, "soils"), originals.content(store, file)]
    starts = [next(download) for download in downloads]
    assert store.engine.pool.checkedout() == 0
    ok(lab.upload(table(made_up_soils(5, 1, prefix="T")[0])))
    assert b"".join([starts[0], *downloads[0]]).count(b"\n") == 71
    ok(lab.delete("/v1/datasets/soils"))
    for download in downloads[1:]:
        with pytest.raises((ConflictError, NotFoundError), match="removed during"):
            list(download)


def test_a_transfer_outlives_its_data_set(lab, monkeypatch):
    lab.stock()
    lab.stock(dataset="second")
    lab.run()
    transfer = adjusting.transfer

    def while_removing(*arguments):
        with ThreadPoolExecutor(1) as thread:
            ok(thread.submit(lab.delete, "/v1/datasets/soils").result())
        return transfer(*arguments)

    monkeypatch.setattr(adjusting, "transfer", while_removing)
    assert ok(lab.post("/v1/models/soc/versions/1/transfer", json={"dataset": "second"}))["version"] == 2


def test_describing_a_property_cannot_pass_the_limit(lab, monkeypatch):
    lab.stock()
    monkeypatch.setattr(limits, "OTHER_COLUMNS", 1)
    ok(lab.patch("/v1/datasets/soils/properties/soc", json={"decimals": 1}))
    assert "at most 1 properties" in refused(lab.patch("/v1/datasets/soils/properties/ph", json={"decimals": 1}))


def test_postgres_has_statistics_after_a_large_upload(lab, store, monkeypatch):
    if store.is_sqlite:
        pytest.skip("SQLite plans these queries well without")
    monkeypatch.setattr(database, "ANALYSED_FROM", 30)
    lab.stock()
    with store.read() as db:
        assert set(db.scalars(text("SELECT tablename FROM pg_stats"))) >= database.SEARCHED_BY.keys()


def test_postgres_without_its_driver_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "find_spec", lambda _: None)
    with pytest.raises(InputError, match="pip install psycopg"):
        Store(Settings(data_dir=tmp_path, database_url="postgresql://127.0.0.1/unused"))


@pytest.mark.parametrize(
    ("rest", "remedy"),
    [
        *((f"lab:{password}@127.0.0.1/unused", "%40") for password in ("p@word", "p@s/word", "p@s?word", "p@word=")),
        ("lab@server:p#/?%40word@127.0.0.1/unused?application_name=a@b", "pip install"),
    ],
)
def test_no_part_of_a_database_password_is_taken_for_the_host(tmp_path, monkeypatch, rest, remedy):
    monkeypatch.setattr(database, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=remedy):
        Store(Settings(data_dir=tmp_path, database_url=f"postgresql://{rest}"))


def test_only_ended_jobs_are_pruned_from_the_queue(app, lab, store):
    lab.stock()
    ended, queued = (ok(lab.submit())["id"] for _ in range(2))
    workflows = "workflow_status" if store.is_sqlite else "dbos.workflow_status"
    with store.write("system") as db:
        db.execute(text(f"UPDATE {workflows} SET status = 'SUCCESS' WHERE workflow_uuid = :id"), {"id": ended})
    app.state.queue.prune(timedelta(days=-1))
    with store.read() as db:
        assert db.scalars(text(f"SELECT workflow_uuid FROM {workflows}")).all() == [queued]
    assert lab.job(ended)
