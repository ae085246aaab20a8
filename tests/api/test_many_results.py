"""Pages and exports of results, whichever way they are searched."""

from dataclasses import replace
from itertools import product

import pytest

from loamlight.lab.predictions import results
from loamlight.lab.predictions.results import ResultFilter
from tests.lab import ok, refused

pytestmark = pytest.mark.slow


@pytest.fixture
def recorded(lab):
    """36 results, newest first, of two models and three versions."""
    spectra, _ = lab.stock()
    for model in ("soc", "soc", "other"):
        lab.run(model=model)
    values = spectra.values[:4].copy()
    values[0] = 0.98
    for _, (model, version) in product(range(3), [("soc", 1), ("other", 1), ("soc", 2)]):
        lab.predict(replace(spectra[:4], values=values), model, version=version)
    return ok(lab.get("/v1/predictions"))["items"]


def test_every_mix_of_filters_finds_what_a_plain_search_does(lab, recorded):
    since = recorded[23]["created_at"]
    choices = {
        "model": [None, "soc"],
        "version": [None, 1, 7],
        "status": [None, "ok", "rejected"],
        "sample_id": [None, "S001"],
        "run_id": [None, recorded[0]["run_id"]],
    }
    for *values, period in product(*choices.values(), [{}, {"since": since}]):
        wanted = {name: value for name, value in zip(choices, values, strict=True) if value}
        expected = [item for item in recorded[: 24 if period else None] if wanted.items() <= item.items()]
        page = ok(lab.get("/v1/predictions", params=wanted | period | {"offset": 1, "limit": 9}))
        assert page == {"items": expected[1:10], "total": len(expected), "total_is_exact": True}, wanted


def test_among_very_many_results_the_count_runs_ahead_of_the_page(lab, recorded, monkeypatch):
    monkeypatch.setattr(results, "ALWAYS_COUNTED", 10)
    monkeypatch.setattr(results, "COUNTED_AHEAD", 5)
    pages = [ok(lab.get(f"/v1/predictions?model=soc&limit=10&offset={offset}")) for offset in (0, 10, 20)]
    assert [(page["total"], page["total_is_exact"]) for page in pages] == [(15, False), (24, True), (24, True)]


def test_an_export_comes_in_blocks_and_holds_no_connection(lab, store, recorded, monkeypatch):
    monkeypatch.setattr(results, "ROWS_AT_ONCE", 5)
    export = results.read(store, results.matching_ids(store, ResultFilter(model="soc")))
    first = next(export)
    assert store.engine.pool.checkedout() == 0
    oldest_first = [item for item in recorded[::-1] if item["model"] == "soc"]
    assert [result.model_dump(mode="json") for result in (first, *export)] == oldest_first
    monkeypatch.setattr(results, "MOST_EXPORTED", 23)
    for form in ("csv", "xlsx", "senaite"):
        refused(lab.get(f"/v1/predictions?model=soc&format={form}"), 413)
