"""What `auto` costs to train, from few labels to many: `python -m benchmarks.training`."""

import resource
import time

from joblib import parallel_config
from threadpoolctl import threadpool_limits

from benchmarks.measure import MB, duration, print_row, start_table
from loamlight.calibration import Labels, Pools, calibrate, file
from tests.soils import ASD, made_up_soils

if __name__ == "__main__":
    start_table("Labels", "Unlabeled", "Processor time", "Peak memory", "Model file")
    for labels, unlabeled in ((80, 160), (4_000, 2_000)):
        spectra, carbon = made_up_soils(labels + unlabeled, wavelengths=ASD)
        pools = Pools(Labels(spectra.ids[:labels], carbon[:labels]), spectra[:labels], spectra[labels:])
        start = time.process_time()
        with threadpool_limits(1), parallel_config(n_jobs=1):
            calibration = calibrate(pools)[0]
        seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        size = len(file.to_bytes(calibration)) / MB
        print_row(f"{labels:,}", f"{unlabeled:,}", duration(seconds), f"{peak:.0f} MB", f"{size:.1f} MB")
