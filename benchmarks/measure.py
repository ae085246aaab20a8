"""What the benchmarks share: clocks, memory gauges and a service to measure."""

import os
import platform
import tempfile
import threading
import time
import tracemalloc
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from tests.databases import new_database
from tests.lab import Service, eventually

MB = 2**20


def times(call, repeats):
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return np.array(seconds)


def median_time(call, repeats=5):
    return float(np.median(times(call, repeats)))


def in_turns(first, second, turns, repeats=1, pause=0):
    """The median time of each. Taking turns keeps a machine's slow spells from falling on one alone."""
    seconds = []
    for _ in range(turns):
        seconds.append([times(second, repeats), times(first, repeats)][::-1])
        time.sleep(pause)
    return np.median(seconds, axis=(0, 2)).tolist()


def allocated_mb(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / MB


@contextmanager
def resident_mb(service, api_only=False):
    """Fills a list, 20 times a second, with the memory of the service's largest process."""
    root, samples, stop = psutil.Process(service.processes[0].pid), [], threading.Event()
    processes = [root] if api_only else [root, *root.children(recursive=True)]

    def watch():
        while not samples or not stop.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                samples.append(max(process.memory_info().rss for process in processes) / MB)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        stop.set()
        watcher.join()


@contextmanager
def serving(database="sqlite", workers=1):
    with (
        tempfile.TemporaryDirectory() as folder,
        new_database(database) as url,
        closing(Service(Path(folder), url)) as service,
    ):
        service.start(workers)
        eventually(lambda: service.log().count("worker started") == workers)
        yield service


def wide_csv(spectra, labels=()):
    """With five decimals, written by arithmetic: formatting 100 million numbers one by one takes minutes."""
    cells = np.empty((*spectra.values.shape, 8), np.uint8)
    cells[..., :3] = list(b",0.")
    digits = np.rint(spectra.values * 1e5).astype(np.int32)
    for place in range(5):
        digits, digit = np.divmod(digits, 10)
        cells[..., 7 - place] = digit + ord("0")
    lines = [",".join(["sample_id", "soc", *(f"{band:g}" for band in spectra.wavelengths)]).encode()]
    lines += [
        f"{name},{labels[row] if row < len(labels) else ''}".encode() + cells[row].tobytes()
        for row, name in enumerate(spectra.ids)
    ]
    return b"\n".join(lines)


def start_table(*columns):
    memory = psutil.virtual_memory().total / 2**30
    print(f"\n{os.cpu_count()} cores, {platform.machine()}, {memory:.0f} GB, Python {platform.python_version()}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"
