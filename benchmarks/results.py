"""Finding and exporting recorded results as they pile up: `python -m benchmarks.results [sqlite|postgres]`."""

import sys
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from sqlalchemy import select, text

from benchmarks.measure import duration, in_turns, print_row, resident_mb, serving, start_table
from loamlight.settings import Settings
from loamlight.store.database import Store
from loamlight.store.queries import batches
from loamlight.store.tables import Batch, ModelVersion, Prediction
from tests.lab import ok

FEW, MANY, EXPORTED = 10_000, 1_000_000, 200_000
MODELS = ("soc", "soc", "nitrogen", "clay", "salinity")  # two versions of the first
BATCH = 20
START, SPAN = datetime(2020, 1, 1, tzinfo=UTC), timedelta(days=1000)
FILTERS = (
    "model=soc",
    "status=review",
    "model=soc&status=review",
    "model=soc&status=rejected",
    "status=review&until=2020-06-01T00:00:00Z",
    "model=clay&status=ok&since=2021-01-01T00:00:00Z",
    "until=2020-06-01T00:00:00Z",
    "model=clay&status=ok&sample_id=S3",
)


def _status(row):
    return "rejected" if row % 199 == 0 else "review" if row % 19 == 0 else "ok"


def record(store, count):
    """Written straight into the tables, since predicting a million would take long."""
    with store.write("system") as db:
        versions = db.scalars(select(ModelVersion.id).order_by(ModelVersion.id)).all()
        heading = {"created_by": "admin", "property": "soc", "unit": "%", "decimals": 2, "level": 0.9}
        numbers = {"value": 1.234567, "lower": 1.0, "upper": 1.5, "novelty": 0.8, "scans": [64 * "a"], "flags": []}
        for block in batches(range(0, count, BATCH), 500):
            heads, rows = [], []
            for first in block:
                batch_id, version_id = str(uuid4()), versions[first // BATCH % len(versions)]
                ids = {"id": batch_id, "run_id": str(uuid4()), "created_at": START + SPAN * (first / count)}
                heads.append({**heading, **ids, "version_id": version_id, "sources": [], "notes": []})
                for row in range(first, first + BATCH):
                    result = {"sample_id": f"S{row // 100 * 20 + row % 20}", "status": _status(row)}
                    rows.append({**numbers, **result, "batch_id": batch_id})
            db.insert(Batch, heads)
            db.insert(Prediction, rows)
        if not db.is_sqlite:
            db.execute(text("ANALYZE"))  # as autovacuum would have, over the years


@contextmanager
def holding(count, database):
    with serving(database) as service:
        service.stock()
        for model in MODELS:
            service.run(model=model)
        url = service.environment["LOAMLIGHT_DATABASE_URL"] or None
        with closing(Store(Settings(data_dir=service.folder, database_url=url))) as store:
            record(store, count)
        yield service


def export_mb(service, form):
    """How much the API's memory grows while it exports 200,000 of its million results."""
    query = {"model": "clay", "format": form}
    with resident_mb(service, api_only=True) as before:
        pass
    with resident_mb(service, api_only=True) as memory:
        with service.http.stream("GET", "/v1/predictions", params=query) as reply:
            lines = sum(chunk.count(b"\n") for chunk in reply.raise_for_status().iter_bytes())
        assert form != "csv" or lines == EXPORTED + 1
    return max(memory) - before[0]


def measure(database="sqlite"):
    """Each filter's seconds among a million and among ten thousand, and each export's megabytes."""
    with holding(MANY, database) as many, holding(FEW, database) as few:
        pages = {}
        for query in FILTERS:
            path = f"/v1/predictions?{query}"
            pages[query] = in_turns(lambda at=path: ok(many.get(at)), lambda at=path: ok(few.get(at)), 10, 3)
        return pages, {form: export_mb(many, form) for form in ("csv", "xlsx")}


def main(database="sqlite"):
    pages, exports = measure(database)
    start_table("A page of results", "Among a million", "Among ten thousand", "Ratio")
    for query, (among_many, among_few) in pages.items():
        print_row(f"`{query}`", duration(among_many), duration(among_few), f"{among_many / among_few:.2g} x")
    start_table(f"Exporting {EXPORTED:,} results", "Added memory")
    for form, megabytes in exports.items():
        print_row(form, f"{megabytes:.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
