"""Time and memory as the pool grows tenfold: `python -m benchmarks.scale [sqlite|postgres]`."""

import sys

from benchmarks.measure import duration, median_time, print_row, resident_mb, serving, start_table, wide_csv
from tests.lab import files, ok
from tests.soils import ASD, made_up_soils

POOLS = (5_000, 50_000)
PART = 5_000  # spectra in one request
LABELS = 80


def measure(database, parts):
    samples = "/v1/datasets/soils/samples"
    with serving(database) as service:
        last_page = {"property": "soc", "labeled": False, "offset": PART * len(parts) - LABELS - 100}
        works = {
            "Upload": lambda: [ok(service.upload(part)) for part in parts],
            "List the last page of a pool": lambda: ok(service.get(samples, params=last_page)),
            "Kennard-Stone, 100 samples": lambda: ok(service.get("/v1/datasets/soils/split?count=100")),
            "Suggest 40 samples": lambda: ok(
                service.post("/v1/datasets/soils/suggestions", json={"property": "soc", "count": 40})
            ),
            "Outlier screening": lambda: service.run("outliers", components=3),
            "Train co_lssvmr": lambda: service.run(model="co", method="co_lssvmr"),
            "Train auto": lambda: service.run(method="auto"),
            "Predict all, auto": lambda: [
                ok(service.post("/v1/models/soc/predictions", files=files(a_csv=part))) for part in parts
            ],
            "The workbench's plots": lambda: [
                ok(service.get(f"/v1/datasets/soils/{plot}")) for plot in ("spectra", "scores")
            ],
        }
        for name, work in works.items():
            with resident_mb(service) as memory:
                seconds = median_time(work, 1)
            yield name, seconds, max(memory)


def part(number):
    spectra, carbon = made_up_soils(PART, number, ASD, f"P{number}-")
    return wide_csv(spectra, carbon[: 0 if number else LABELS])


if __name__ == "__main__":
    uploads = [part(number) for number in range(max(POOLS) // PART)]
    small, large = (list(measure([*sys.argv, "sqlite"][1], uploads[: pool // PART])) for pool in POOLS)
    start_table("Work", *(f"{pool:,} spectra" for pool in POOLS), "Growth", "Peak memory")
    for (name, before, _), (_, after, megabytes) in zip(small, large, strict=True):
        print_row(name, duration(before), duration(after), f"{after / before:.1f} x", f"{megabytes:.0f} MB")
