import json

import numpy as np
import pytest
from joblib import parallel_config
from safetensors.numpy import load, save
from sklearn.base import clone

from loamlight.calibration import Holdout, KennardStone, KFold, LeaveOneOut, Pools, calibrate, file
from loamlight.calibration.training.validation import split
from loamlight.errors import InputError
from loamlight.regressors import METHODS, build
from loamlight.spectra import Recipe, Spectra
from loamlight.spectra.steps import levels
from loamlight.spectra.steps.base import BaseStep
from tests.soils import made_up_soils

SPECTRA, CARBON = made_up_soils(70)
POOLS = Pools.of(SPECTRA[:50], np.where(np.arange(50) < 36, CARBON[:50], np.nan))
QUICK = {"rf": {"trees": 30, "max_features": 10}, "svr": {"epsilon": 0.05, "cost": 50}}


@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_and_predicts_the_same_from_its_file(method):
    calibration, found = calibrate(POOLS, method, parameters=QUICK.get(method), validation=KFold(folds=3))
    assert np.corrcoef(calibration.values(SPECTRA[50:]), CARBON[50:])[0, 1] > 0.85
    assert (found.gain is not None) == (method == "co_lssvmr")
    assert len({len(column) for column in found.importance.values()}) == 1

    loaded, record = file.from_bytes(file.to_bytes(calibration, found.model_dump(mode="json")))
    assert loaded.predict(SPECTRA[50:]) == calibration.predict(SPECTRA[50:])
    assert record["parameters"] == calibration.regressor.chosen() == loaded.regressor.chosen()


@pytest.mark.parametrize("method", METHODS)
def test_every_method_copes_with_a_fold_whose_target_is_constant(method):
    regressor = clone(build(method, QUICK.get(method)))
    np.testing.assert_allclose(regressor.fit(SPECTRA.values[:12], np.full(12, 2.0)).predict(SPECTRA.values[12:15]), 2)


@pytest.mark.parametrize("method", ["auto", "lssvmr"])
def test_the_number_of_threads_changes_no_estimate(method):
    results = []
    for threads in (1, 3):
        with parallel_config(n_jobs=threads):
            calibration, assessment = calibrate(POOLS, method, validation=KFold(folds=3))
        results.append((assessment, calibration.predict(SPECTRA[50:])))
    assert results[0] == results[1]


def test_cross_validation_refits_the_recipe_and_the_tuning():
    _, found = calibrate(POOLS, "plsr", recipe=[{"step": "msc"}], validation=LeaveOneOut())
    without_first, _ = calibrate(POOLS.only(np.arange(1, 36)), "plsr", recipe=[{"step": "msc"}])
    assert found.samples[0].estimate == pytest.approx(without_first.values(SPECTRA[:1])[0])


@pytest.mark.parametrize("method", ["auto", "plsr", "slr", "co_lssvmr"])
def test_noise_is_reported_as_unpredictable(method):
    noise = np.where(np.arange(70) < 45, np.random.default_rng(99).normal(size=70), np.nan)
    assert calibrate(Pools.of(SPECTRA, noise), method, recipe=[])[1].metrics.cross_validation.r2 < 0.1


def test_held_out_values_take_no_part():
    scheme, changed = Holdout(sample_ids=SPECTRA.ids[:10]), CARBON.copy()
    changed[:10] *= 5
    (first, found), (second, _) = (
        calibrate(Pools.of(SPECTRA, y), "lssvmr", validation=scheme) for y in (CARBON, changed)
    )
    assert first.predict(SPECTRA) == second.predict(SPECTRA)
    assert found.metrics.validation.rmse == pytest.approx(
        np.sqrt(np.mean((first.values(SPECTRA[:10]) - CARBON[:10]) ** 2))
    )


def test_groups_and_identical_spectra_stay_together():
    values = SPECTRA.values.copy()
    values[69] = values[0]
    sites = np.arange(70) // 2
    pools = Pools.of(SPECTRA.with_values(values), CARBON, sites.astype(str).tolist())
    fold_of = split(pools, KFold(), SPECTRA.wavelengths).fold_of
    assert (fold_of[::2] == fold_of[1::2]).all()
    assert fold_of[69] == fold_of[0]

    parts = split(pools, KennardStone(fraction=0.8), SPECTRA.wavelengths)
    assert not set(parts.calibration.labels.groups) & set(parts.validation.labels.groups)
    assert len(parts.validation.labels) in (12, 14)


def test_a_slipped_decimal_mark_is_pointed_out():
    mistyped = CARBON.copy()
    mistyped[7] *= 10
    worst = calibrate(Pools.of(SPECTRA, mistyped), "plsr")[1].suspect_references[0]
    assert worst.sample_id == "S007"
    assert f"{CARBON[7]:.4g} would fit" in worst.explanation


def test_a_scan_need_cover_only_the_bands_that_the_recipe_keeps():
    calibration, _ = calibrate(POOLS, "plsr", recipe=[{"step": "trim", "start": 500, "end": 1500}, {"step": "savgol"}])
    keep = (SPECTRA.wavelengths >= 500) & (SPECTRA.wavelengths <= 1500)
    narrow = Spectra.of(SPECTRA.wavelengths[keep], SPECTRA.values[:, keep])
    np.testing.assert_allclose(calibration.values(narrow), calibration.values(SPECTRA))


def test_a_cut_or_newer_model_file_is_refused():
    content = file.to_bytes(calibrate(POOLS, "plsr")[0])
    with pytest.raises(InputError, match="not a whole"):
        file.from_bytes(content[:-100])
    newer = load(content) | {file.DOCUMENT: np.frombuffer(json.dumps({"format": file.FORMAT + 1}).encode(), np.uint8)}
    with pytest.raises(InputError, match="upgrade"):
        file.from_bytes(save(newer))


def test_a_model_that_would_estimate_otherwise_than_when_it_was_saved_is_refused(monkeypatch):
    content = file.to_bytes(calibrate(POOLS, "plsr", recipe=[{"step": "snv"}])[0])
    monkeypatch.setattr(levels, "_divided", lambda values, scale: values / (1.001 * scale))
    with pytest.raises(InputError, match="does not reproduce"):
        file.from_bytes(content)


def test_a_step_says_whether_it_learns():
    class Centring(BaseStep):
        step: str = "centre"
        mean: float | None = None
        learns = property(lambda self: self.mean is None)

        def fit(self, spectra):
            return Centring(mean=spectra.values.mean())

        def apply(self, spectra):
            return spectra.with_values(spectra.values - self.mean)

    assert Recipe((Centring(),)).apply(SPECTRA).values.mean() == pytest.approx(0)
