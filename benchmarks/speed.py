"""Each piece of work beside its peer, in one run: `make bench`."""

import io
import json
import subprocess
import sys
from functools import partial
from itertools import count

import numpy as np
from ikpls.numpy import PLS
from joblib import parallel_config
from scipy.stats import zscore
from sklearn.cross_decomposition import PLSRegression
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_limits

from benchmarks import controls, orders, results
from benchmarks.borrowing import trainings
from benchmarks.measure import (
    allocated_mb,
    duration,
    in_turns,
    median_time,
    print_row,
    resident_mb,
    serving,
    start_table,
    times,
    wide_csv,
)
from loamlight.api.intake import JsonSpectra
from loamlight.calibration import Pools, calibrate
from loamlight.regressors import LSSVMR, METHODS, CoLSSVMR, Context
from loamlight.regressors.kernels import Pairs
from loamlight.regressors.lssvmr import GAMMAS, WIDTHS
from loamlight.regressors.plsr_folds import cross_validated_estimates
from loamlight.spectra import Recipe
from tests import definitions
from tests.lab import eventually, ok
from tests.soils import ASD, as_json, made_up_profiles, made_up_soils, table

SPECTRA, CARBON = made_up_soils(2000, wavelengths=ASD)
WIDE, Y = SPECTRA.values[:320, 50:2051].copy(), CARBON[:320]
RESAMPLED = Recipe.of("soil_carbon").apply(SPECTRA[:300]).values


def report(work, ours, peer, theirs, megabytes):
    ratio = f"{theirs / ours:.3g} x faster" if theirs > 2 * ours else f"{ours / theirs:.2g} x as long"
    print_row(work, duration(ours), peer, duration(theirs), ratio, f"{megabytes:.0f} MB")


def on_its_best_threads(call, repeats):
    """A peer gets one BLAS thread or all, whichever suits it."""
    with threadpool_limits(1):
        alone = median_time(call, repeats)
    return min(alone, median_time(call, repeats))


def one_fold(model, *components):
    model.fit(WIDE[1:], Y[1:], *components)
    model.predict(WIDE[:1])


def ikpls_leave_one_out():
    """One fold's time in the faster algorithm, times the folds."""
    folds = (partial(one_fold, PLS(algorithm=number, scale_X=False, scale_Y=False), 20) for number in (1, 2))
    return 320 * min(on_its_best_threads(fold, repeats) for fold, repeats in zip(folds, (60, 5), strict=True))


def library():
    def beside(work, ours, peer, theirs):
        report(work, on_its_best_threads(ours, 9), peer, theirs, allocated_mb(ours))

    work, ours = "PLSR leave-one-out, 320 x 2,001", partial(cross_validated_estimates, WIDE, Y, np.arange(320), 20)
    beside(work, ours, "ikpls", ikpls_leave_one_out())
    beside(work, ours, "scikit-learn", 320 * on_its_best_threads(partial(one_fold, PLSRegression(20, scale=False)), 9))

    X, y, unlabeled, new = RESAMPLED[:80], Y[:80], RESAMPLED[80:164], RESAMPLED[164:165]
    ours = partial(CoLSSVMR(300, 5e4).fit, X, y, Context(unlabeled=unlabeled))
    literal = partial(definitions.co_lssvmr, X, y, unlabeled, new, 300, 5e4)
    np.testing.assert_allclose(ours().predict(new), literal()[0], rtol=1e-6)
    beside("Co-LSSVMR, 80 + 84", ours, "a refit per candidate", on_its_best_threads(literal, 1))

    scaled = zscore(RESAMPLED, ddof=1)
    grid = {"alpha": 1 / GAMMAS, "gamma": 1 / (2 * WIDTHS * Pairs.within(scaled).typical_distance())}
    search = partial(GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=10).fit, scaled, Y[:300])
    with threadpool_limits(1):
        theirs = median_time(search, 1)
    beside("Tuning LSSVMR, 300 samples", partial(LSSVMR("rbf").fit, RESAMPLED, Y[:300]), "GridSearchCV", theirs)


def grouped_training():
    def training(profiles, threads=-1):
        spectra, carbon, pits = made_up_profiles(profiles)
        with parallel_config(n_jobs=threads):
            calibrate(Pools.of(spectra, carbon, pits))

    work, thousand = "Training auto, 1,000 labels in profiles", partial(training, 250)
    ours, megabytes = median_time(thousand, 3), allocated_mb(thousand)
    report(work, ours, "one thread", median_time(partial(thousand, threads=1), 1), megabytes)
    report(work, ours, "100 labels", median_time(partial(training, 25), 3), megabytes)


def over_http(service):
    def beside(work, ours, peer, theirs, **turns):
        with resident_mb(service) as memory:
            ours()
        our_time, their_time = in_turns(ours, theirs, **turns)
        report(work, our_time, peer, their_time, max(memory))

    def sender(method, path, **content):
        request = service.http.build_request(method, path, **content)
        request.read()
        return lambda: service.http.send(request).raise_for_status()

    ok(service.upload(wide_csv(SPECTRA[:320], Y)))
    sweep = {"methods": ["plsr"], "recipe": "soil_salinity", "validation": {"scheme": "leave_one_out"}}
    job = partial(service.run, "order_sweep", **sweep)
    with resident_mb(service) as memory:
        job()
    report("42-recipe order sweep, as a job", median_time(job, 7), "ikpls", 42 * ikpls_leave_one_out(), max(memory))

    for method in METHODS:
        service.run(model=method, method=method, validation={"folds": 2})
        one = sender("POST", f"/v1/models/{method}/predictions", json=as_json(SPECTRA[-1:]))
        beside(f"One prediction, {method}", one, "GET /health", sender("GET", "/health"), turns=10, repeats=100)

    thousand = sender("POST", "/v1/models/auto/predictions", json=as_json(SPECTRA[1000:]))
    parsing = partial(JsonSpectra.model_validate_json, json.dumps(as_json(SPECTRA[1000:])).encode())
    beside("1,000 predictions, auto", thousand, "parsing the JSON", parsing, turns=7)

    small, names = SPECTRA[:240], ["soc", "a", "b", "c", "d"]
    others = {
        name: small.values[:80, 400 * number] / small.values[:80, 1900] for number, name in enumerate(names[1:], 1)
    }
    ok(service.upload(table(small, soc=CARBON[:80], **others), "panel"))
    five = partial(
        service.run, dataset="panel", method="auto", property=None, model=None, properties=names, panel="five"
    )
    beside(
        "Training a panel of five, 80 labels",
        five,
        "one property",
        partial(service.run, dataset="panel", method="auto"),
        turns=3,
    )
    hundred = {"json": as_json(SPECTRA[-100:])}
    alone = sender("POST", "/v1/models/five-soc/predictions", **hundred)
    beside(
        "A panel of five for 100 scans",
        sender("POST", "/v1/predictions?panel=five", **hundred),
        "one of its models",
        alone,
        turns=15,
    )

    (scan := service.folder / "scan.csv").write_bytes(table(SPECTRA[-1:]))
    imports = partial(subprocess.run, [sys.executable, "-c", "import httpx, pydantic, typer, rich.table"], check=True)
    command = partial(service.command, "predict", "plsr", scan)
    beside(
        "`loamlight predict` of one file",
        lambda: command().check_returncode(),
        "importing its libraries",
        imports,
        turns=7,
    )

    one, idle, busy = sender("POST", "/v1/models/auto/predictions", json=as_json(SPECTRA[-1:])), [], []
    for _ in range(3):
        idle.append(times(one, 500))
        job = ok(service.submit(model="slow", method="rf", parameters={"trees": 1000}))["id"]
        eventually(lambda job=job: service.job(job)["status"] == "running")
        busy.append(times(one, 500))
        with resident_mb(service) as memory:
            ok(service.post(f"/v1/jobs/{job}/cancel"))  # refused if the job had ended, and the figure with it
        service.run(model="plsr")  # until the cancelled job's process has been replaced
    report(
        "Prediction p95 while a forest trains", np.quantile(busy, 0.95), "idle", np.quantile(idle, 0.95), max(memory)
    )

    content, names = wide_csv(SPECTRA, CARBON), count()
    beside(
        "Storing a 2,000-row CSV",
        lambda: ok(service.upload(content, f"csv{next(names)}")),
        "numpy.loadtxt",
        lambda: np.loadtxt(io.BytesIO(content), delimiter=",", skiprows=1, usecols=range(1, 2153)),
        turns=7,
        pause=1,  # SQLite's checkpoint follows the reply, and would slow the peer
    )


def borrowing(service):
    with resident_mb(service) as memory:
        alone, first, later = trainings(service)
    report("First training with a 4,000-soil archive", first, "40 labels alone", alone, max(memory))
    report("A later training with it", later, "40 labels alone", alone, max(memory))


if __name__ == "__main__":
    start_table("Work", "Loamlight", "Beside", "Its time", "Ratio", "Peak memory")
    library()
    grouped_training()
    with serving() as running:
        over_http(running)
        borrowing(running)
    results.main()
    controls.main()
    orders.main()
