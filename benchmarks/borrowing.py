"""What borrowing costs in time and memory: `python -m benchmarks.borrowing`."""

import resource
import time
from itertools import count

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measure import MB, duration, print_row, start_table
from loamlight.calibration import Archive, Labels, Pools, calibrate, file
from loamlight.spectra import Spectra
from tests.lab import ok
from tests.soils import ASD, made_up_soils, table

BLOCK = 500


def trainings(service, clock=time.perf_counter):
    """Seconds for a job with 40 labels: alone, the first with a 4,000-soil archive, and a later one."""
    names = count()

    def timed(**fields):
        start = clock()
        service.run(dataset="project", model=f"project{next(names)}", method="auto", **fields)
        return clock() - start

    for name, soils, labeled, seed in (("archive", 4_000, 4_000, 1), ("project", 120, 40, 2)):
        spectra, carbon = made_up_soils(soils, seed, ASD, prefix=name)
        ok(service.upload(table(spectra.with_values(spectra.values.round(5)), soc=carbon[:labeled]), name))
    first = timed(borrow=["archive"])
    alone, later = np.median([(timed(), timed(borrow=["archive"])) for _ in range(3)], axis=0)
    return alone, first, later


def memory():
    """The scans are made a block at a time, as the service reads them."""

    def block(number):
        return made_up_soils(BLOCK, number + 1, ASD, prefix=f"{number}-")

    def read(rows):
        parts = [block(number)[0][rows[rows // BLOCK == number] % BLOCK] for number in np.unique(rows // BLOCK)]
        return Spectra.stack(parts)

    values = np.concatenate([block(number)[1] for number in range(50_000 // BLOCK)])
    archive = Archive("archive", Labels([f"A{row}" for row in range(len(values))], values), ASD, read, digest="")
    start = time.process_time()
    calibration = calibrate(Pools.of(*made_up_soils(40, wavelengths=ASD)), borrow=[archive])[0]
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    start_table("Archive", "Processor time", "Peak memory", "Model file")
    print_row("50,000 x 2,151", duration(seconds), f"{peak:.0f} MB", f"{len(file.to_bytes(calibration)) / MB:.1f} MB")


if __name__ == "__main__":
    with threadpool_limits(1):
        memory()
