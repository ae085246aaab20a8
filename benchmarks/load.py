"""Many jobs and many clients, on loopback: `python -m benchmarks.load [sqlite|postgres]`."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
import numpy as np

from benchmarks.measure import duration, in_turns, print_row, resident_mb, serving, start_table, wide_csv
from tests.lab import ok
from tests.soils import ASD, as_json, made_up_soils

JOBS, CLIENTS, SECONDS = 12, 32, 60
SPECTRA, CARBON = made_up_soils(160, wavelengths=ASD)


def drain_queue(service, jobs):
    for job in [ok(service.submit(method="auto"))["id"] for _ in range(jobs)]:
        while (status := service.job(job)["status"]) != "succeeded":
            assert status in ("queued", "running")
            time.sleep(0.2)


def client(service, deadline):
    """Its latencies, and how many requests failed."""
    latencies, failures = [], 0
    with httpx.Client(base_url=service.url, headers=service.http.headers, timeout=60, trust_env=False) as http:
        prediction = http.build_request("POST", "/v1/models/soc/predictions", json=as_json(SPECTRA[-1:]))
        listing = http.build_request("GET", "/v1/datasets/soils/samples?limit=20")
        while (start := time.monotonic()) < deadline:
            failures += not http.send(prediction if len(latencies) % 10 else listing).is_success
            latencies.append(time.monotonic() - start)
    return latencies, failures


def hold_clients(service):
    deadline = time.monotonic() + SECONDS
    with resident_mb(service, api_only=True) as memory, ThreadPoolExecutor(CLIENTS) as threads:
        latencies, failures = zip(*threads.map(client, [service] * CLIENTS, [deadline] * CLIENTS), strict=True)
    latencies, quarters = np.concatenate(latencies), np.array_split(memory, 4)
    print_row(
        f"{CLIENTS} clients for {SECONDS} s",
        f"{len(latencies):,} requests, {sum(failures)} errors, p95 {duration(np.quantile(latencies, 0.95))};"
        f" the API's memory by quarter: {', '.join(f'{quarter.max():.0f}' for quarter in quarters)} MB",
    )


def compare_workers(one, two):
    for service in (one, two):
        ok(service.upload(wide_csv(SPECTRA, CARBON[:80])))
        drain_queue(service, 2)  # until every worker is warm
    alone, together = in_turns(partial(drain_queue, one, JOBS), partial(drain_queue, two, JOBS), turns=3)
    print_row(
        f"{JOBS} auto trainings", f"one worker {duration(alone)}, two {duration(together)}: {alone / together:.2f} x"
    )


if __name__ == "__main__":
    start_table("Load", "Result")
    database = [*sys.argv, "sqlite"][1]
    with serving(database, workers=2) as running:
        with serving(database, workers=1) as single:
            compare_workers(single, running)
        hold_clients(running)
