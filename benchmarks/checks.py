"""How often the checks against later values fail a sound model, and a faulty one: `python -m benchmarks.checks`.

PLSR is trained on some soils of a LimeSoDa set, and checked on random others, which come in five runs.
"""

from collections import defaultdict
from datetime import UTC, datetime
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measure import print_row, start_table
from loamlight.calibration import Pools, calibrate
from loamlight.calibration.adjustment.monitoring import CheckValues, Expectation, monitor
from loamlight.demo.soils import load_soils

SETS = {"Design": ("SSP.460", "SP.231", "SL.125", "UL.120"), "Other": ("SA.112", "CV.98", "SC.93")}
TARGETS = (None, "Clay", "pH")
LABELS, CHECKED = (20, 40), (10, 20, 50)
MODELS, DRAWS = 6, 5


def failures(sets):
    failed = defaultdict(list)
    for name, target in product(sets, TARGETS):
        spectra, values = load_soils(name, target)
        for labels, seed in product(LABELS, range(MODELS)):
            random = np.random.default_rng(seed)
            known, new = np.split(random.permutation(len(values)), [labels])
            model, found = calibrate(Pools.of(spectra[known], values[known]), "plsr")
            scores, validated = found.metrics.expected(), [(row.estimate, row.reference) for row in found.samples]
            expected, estimates = Expectation(scores.sep, scores.n, *np.transpose(validated)), model.values(spectra)
            for count, _ in product(CHECKED, range(DRAWS)):
                rows = random.choice(new, count, replace=False)
                moments = [datetime(2026, 1, 1 + 5 * row // count, tzinfo=UTC) for row in range(count)]
                faults = (0, scores.sep, random.normal(0, np.sqrt(3) * scores.sep, count))
                checks = (
                    CheckValues(
                        [""] * count, moments, [""] * count, estimates[rows] + fault, values[rows], np.ones(count)
                    )
                    for fault in faults
                )
                failed[labels, count].append([bool(monitor(each, expected).failures()) for each in checks])
    return failed


if __name__ == "__main__":
    threadpool_limits(1)
    start_table("Sets", "Labels", "Check samples", "Sound", "A bias of one SEP", "Twice the SEP")
    for part, sets in SETS.items():
        for (labels, count), outcomes in failures(sets).items():
            print_row(part, labels, count, *(f"{share:.1%}" for share in np.mean(outcomes, axis=0)))
