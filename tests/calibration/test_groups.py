"""Errors and intervals on new profiles, whose layers share a look and an error that the spectra do not explain."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loamlight.calibration import KennardStone, Pools, calibrate
from loamlight.calibration.adjustment.correction import correct
from loamlight.calibration.adjustment.monitoring import CheckValues
from loamlight.calibration.metrics import rmse
from loamlight.calibration.training import group_search
from loamlight.calibration.training.panel import calibrate_panel
from loamlight.calibration.training.validation import Holdout, KFold
from loamlight.regressors import Context, build
from loamlight.regressors.folds import splits
from loamlight.regressors.kernels import Kernel, Pairs
from loamlight.regressors.lssvmr import bordered, held_out_rmse
from loamlight.spectra.scan import as_scans
from loamlight.studies.comparison import compare
from loamlight.studies.order_sweep import order_sweep
from tests.soils import made_up_profiles, made_up_soils

SPECTRA, CARBON, PROFILE = made_up_profiles(20)
NEW, TRUTH, _ = made_up_profiles(60, seed=1)
CLUTTER = {"tray": np.random.default_rng(0).choice(list("ABCDEFGH"), 80), "depth": np.resize([0, 10, 30, 60], 80)}


def trained(spectra=SPECTRA, values=CARBON, method="lssvmr", **metadata):
    return calibrate(Pools.of(spectra, values, metadata=metadata), method, validation=KFold(folds=5))


@pytest.mark.parametrize("method", [pytest.param("auto", marks=pytest.mark.slow), "lssvmr"])
def test_the_error_and_the_intervals_hold_on_new_profiles(method):
    ratios, covered = [], []
    for seed in range(3):  # so few profiles give a rough estimate each time
        spectra, carbon, profile = made_up_profiles(20, seed=seed + 2)
        calibration, found = trained(spectra, carbon, method, Perfil=profile, **CLUTTER)
        assert (found.grouping.by, found.grouping.groups, found.grouping.chosen) == ("perfil", 20, "measured")
        assert found.metrics.within_groups.rmse < found.metrics.cross_validation.rmse
        ratios.append(rmse(calibration.values(NEW), TRUTH) / found.metrics.cross_validation.rmse)
        covered += [
            result.lower <= truth <= result.upper
            for result, truth in zip(calibration.predict(NEW).estimates, TRUTH, strict=True)
        ]
    assert (np.mean(ratios), np.mean(covered)) == (pytest.approx(1, abs=0.25), pytest.approx(0.9, abs=0.08))

    named = {"S000": {"perfil": profile[0].upper()}, "S001": {"perfil": "another"}}
    (known, new), (unnamed, _) = (
        calibration.predict(spectra[:2], metadata=metadata).estimates for metadata in (named, {})
    )
    assert (known.known_group, new.known_group) == (True, False)
    assert known.upper - known.lower < unnamed.upper - unnamed.lower


def test_a_new_site_that_reuses_the_names_of_groups_is_not_known():
    calibration = trained(profile=PROFILE)[0]
    named = {name: {"profile": result} for name, result in zip(NEW.ids, PROFILE, strict=False)}
    assert not any(result.known_group for result in calibration.predict(NEW, metadata=named).estimates)


def test_lucky_check_samples_do_not_narrow_a_corrected_model():
    calibration, found = trained(profile=PROFILE)
    before, sep = calibration.measure(as_scans(NEW[:12])), found.metrics.cross_validation.sep
    lucky = before.values + 0.5 + np.random.default_rng(0).normal(0, sep / 10, 12)
    checks = CheckValues(list(before.ids), [], [""] * 12, before.values, lucky, before.novelty)
    corrected, change = correct(calibration, checks, sep, slope=False)
    assert (change.offset, change.expected_sep) == (pytest.approx(0.5, abs=0.1), sep)
    assert corrected.intervals.ratios[-1] >= np.quantile(calibration.intervals.ratios, 0.9)


def test_a_panel_keeps_each_propertys_own_groups_whole():
    shuffled = np.random.default_rng(0).permutation(80)
    spectra, other, batch = made_up_profiles(10, layers=8, seed=3)
    others = replace(spectra, ids=[SPECTRA.ids[row] for row in shuffled])
    pools = {
        "carbon": Pools.of(
            SPECTRA, CARBON, metadata={"profile": PROFILE, "batch": np.array(batch)[shuffled.argsort()]}
        ),
        "other": Pools.of(others, other, metadata={"profile": np.array(PROFILE)[shuffled], "batch": batch}),
    }
    found = calibrate_panel(pools, "plsr", validation=KFold(folds=4))
    assert [assessed.grouping.by for _, assessed in found.values()] == ["profile", "batch"]


def test_columns_that_mean_nothing_change_nothing():
    soils = made_up_soils(80)
    found = trained(*soils, **CLUTTER)[1]
    assert (found.grouping, found.metrics) == (None, trained(*soils)[1].metrics)
    assert "only for more samples from the same sites" in found.notes[0]


def test_the_coarsest_column_that_matters_and_has_enough_groups_is_taken():
    spectra, carbon, profile = made_up_profiles(40, layers=3, farms=8)
    farm = np.arange(120) // 15
    assert trained(spectra, carbon, profile=profile, farm=farm)[1].grouping.by == "farm"
    spectra, carbon, profile = made_up_profiles(30, farms=3)
    found = trained(spectra, carbon, profile=profile, farm=np.arange(120) // 40)[1]
    assert found.grouping.by == "profile"


def test_ids_stand_in_for_a_missing_column():
    ids = [f"{name}-{row % 4}" for row, name in enumerate(PROFILE)]
    calibration, found = trained(replace(SPECTRA, ids=ids))
    assert (found.grouping.by, found.grouping.groups) == ("id prefix", 20)
    later = replace(SPECTRA[:2], ids=[f"{PROFILE[0]}-9", "pit 99-1"])
    assert [result.known_group for result in calibration.predict(later).estimates] == [True, False]


def test_a_large_pool_is_searched_in_whole_groups(monkeypatch):
    monkeypatch.setattr(group_search, "MOST_SAMPLES", 60)
    spectra, carbon, profile = made_up_profiles(200, layers=3)
    assert group_search.search(spectra, carbon, {"profile": profile}).levels == ["profile"]


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_rows_with_one_id_never_validate_each_other(jitter):
    random = np.random.default_rng(0)
    scans = made_up_soils(40)[0][np.repeat(np.arange(40), 3)]
    scans = scans.with_values(scans.values + random.normal(0, 1e-5, scans.values.shape))
    noise = np.repeat(random.normal(size=40), 3) + jitter * random.normal(size=120)
    scores = trained(scans, noise)[1].metrics.cross_validation
    assert (scores.n, scores.r2 < 0.2) == (120 if jitter else 40, True)


def test_exactly_the_named_samples_are_held_out_of_groups_that_were_found():
    scheme = Holdout(sample_ids=SPECTRA.ids[:6])
    found = calibrate(Pools.of(SPECTRA, CARBON, metadata={"pit": PROFILE}), "plsr", validation=scheme)[1]
    assert (found.grouping.by, found.metrics.validation.n) == ("pit", 6)


def test_studies_keep_groups_whole_unless_a_papers_split_is_asked_for():
    pools = Pools.of(SPECTRA, CARBON, metadata={"pit": PROFILE})
    assert compare(pools, ["plsr"]).grouping.by == order_sweep(pools, methods=["plsr"], orders=[0]).grouping.by == "pit"
    assert compare(pools, ["plsr"], validation=KennardStone()).grouping is None


@given(seed=st.integers(0, 1000))
def test_lssvmr_leaves_groups_out_as_refits_would(seed):
    random = np.random.default_rng(seed)
    X, y, groups = random.normal(size=(15, 4)), random.normal(size=15), random.permutation(np.arange(15) % 6)
    K, errors = Kernel("rbf", 3)(Pairs.within(X)), np.empty(15)
    for train, test in splits(groups):
        bias, *alpha = np.linalg.solve(bordered(K[np.ix_(train, train)], 50), np.append(0, y[train]))
        errors[test] = bias + K[np.ix_(test, train)] @ alpha - y[test]
    assert held_out_rmse(K, y, np.array([1.0, 50]), groups)[1] == pytest.approx(np.sqrt(np.mean(errors**2)))


@pytest.mark.parametrize("method", ["auto", "lssvmr", "co_lssvmr"])
def test_twins_in_a_group_do_not_mislead_tuning(method):
    spectra, carbon = made_up_soils(230)
    random = np.random.default_rng(0)
    X, y = spectra.values[:30], carbon[:30] + random.normal(0, 0.4, 30)
    twins = np.repeat(X, 3, axis=0) + random.normal(0, 1e-6, (90, X.shape[1]))
    fits = [build(method).fit(X, y), build(method).fit(twins, np.repeat(y, 3), Context(groups=np.arange(90) // 3))]
    alone, grouped = (rmse(fit.predict(spectra.values[30:]), carbon[30:]) for fit in fits)
    assert grouped < 1.25 * alone


def test_a_rating_of_the_value_is_no_group():
    spectra, carbon = made_up_soils(80)
    rating = np.digitize(carbon, np.quantile(carbon, [0.2, 0.4, 0.6, 0.8]))
    assert trained(spectra, carbon, rating=rating)[1].grouping is None
