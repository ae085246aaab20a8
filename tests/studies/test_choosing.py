"""Paired differences, folds, and the projection of a learning curve."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from loamlight.calibration import Holdout, KennardStone, KFold, Pools, calibrate
from loamlight.errors import InputError
from loamlight.studies.budget import budget_curve
from loamlight.studies.comparison import compare, paired
from loamlight.studies.order_sweep import order_sweep
from loamlight.studies.projection import USUAL_EXPONENT, project
from tests.soils import made_up_soils

pytestmark = pytest.mark.slow


SPECTRA, CARBON = made_up_soils(30)
PITS = [f"pit {row // 3}" for row in range(30)]
POOLS = Pools.of(SPECTRA, CARBON, PITS, metadata={"fold": [row // 6 + 8 for row in range(30)], "cut": [1, 2] * 15})
QUICK = {"recipes": [[{"step": "resample", "spacing": 50}]], "keep_strays": True}
FIXED = {"parameters": {"plsr": {"components": 3}, "lssvmr": {"gamma": 100, "sigma2": 300}}, **QUICK}


@pytest.mark.parametrize("seed", range(5))
def test_a_paired_interval_is_the_literal_jackknife_over_groups(seed):
    rng = np.random.default_rng(seed)
    squares, groups = rng.normal(size=(2, 40)) ** 2, 3 * rng.integers(0, 9, 40)
    names = np.unique(groups)
    without = np.array([-np.diff(np.sqrt(squares[:, groups != name].mean(axis=1)))[0] for name in names])
    error = np.sqrt((len(names) - 1) / len(names) * np.sum((without - without.mean()) ** 2))
    found, mirrored = paired(squares, 0, 1, groups), paired(squares, 1, 0, groups)
    assert (found.lower, found.upper) == pytest.approx(stats.t.interval(0.95, len(names) - 1, found.difference, error))
    assert (mirrored.lower, mirrored.upper) == pytest.approx((-found.upper, -found.lower))


def test_equal_methods_are_seldom_told_apart_though_groups_share_their_errors():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(15), 6)
    errors = rng.normal(size=(400, 2, 15))[:, :, groups] + 0.3 * rng.normal(size=(400, 2, 90))
    told_apart = [
        np.mean([paired(pair**2, 0, 1, kept).verdict != "indistinguishable" for pair in errors])
        for kept in (groups, np.arange(90))
    ]
    assert told_apart[0] < 0.07
    assert told_apart[1] > 0.25  # which is why groups are kept whole
    assert paired(errors[0] ** 2 * [[1], [25]], 0, 1, groups).verdict == "better"
    assert paired(errors[0] ** 2 * [[1], [25]], 0, 1, groups % 2).lower is None


def test_repeats_are_the_following_seeds_and_pool_their_errors():
    repeated = compare(POOLS, ["plsr", "lssvmr"], validation=KFold(folds=3, seed=4), repeats=2, **FIXED)
    singles = [
        compare(
            POOLS, ["plsr"], validation=KFold(folds=3, seed=seed), **FIXED | {"parameters": {"plsr": {"components": 3}}}
        )
        for seed in (4, 5)
    ]
    assert repeated.estimates.values[0] == [single.estimates.values[0][0] for single in singles]
    assert repeated.estimates.folds[0] != repeated.estimates.folds[1]
    assert all(len(set(zip(PITS, folds, strict=True))) == 10 for folds in repeated.estimates.folds)
    first, second = repeated.rows
    assert first.rmse**2 == pytest.approx(np.mean([single.rows[0].rmse ** 2 for single in singles]))
    assert (first.metrics.cross_validation.n, first.versus_baseline) == (30, None)
    assert second.versus_baseline.difference == pytest.approx(second.rmse - first.rmse)
    assert repeated.rows[repeated.best_row].versus_best is None


def test_a_held_out_set_is_what_a_difference_rests_on():
    found = compare(POOLS, ["plsr", "lssvmr"], validation=KennardStone(fraction=0.6), **FIXED)
    assert found.estimates.folds[0].count(None) == len(found.held_out) == 12
    first, second = (row.metrics.validation.rmse for row in found.rows)
    assert found.rows[1].versus_baseline.difference == pytest.approx(second - first)
    with pytest.raises(InputError, match="repeats"):
        compare(POOLS, ["plsr"], validation=KennardStone(), repeats=2)


def test_samples_held_out_by_name_keep_their_groups_in_a_paired_interval():
    found = compare(POOLS, ["plsr", "lssvmr"], validation=Holdout(sample_ids=SPECTRA.ids[24:]), **FIXED)
    assert found.estimates.groups[24:] == [9, 9, 9, 10, 10, 10]
    assert found.rows[1].versus_baseline.lower is None  # two pits are too few for one


def test_studies_mend_the_splices_of_scans_that_state_none_as_training_does():
    gains = np.random.default_rng(0).uniform(0.9, 1.1, (30, 1))
    stepped = SPECTRA.with_values(SPECTRA.values * np.where(SPECTRA.wavelengths <= 1000, gains, 1))
    pools = Pools.of(replace(stepped, splices=[(1000.0,), ()] * 15), CARBON)
    recipe, fixed, options = [{"step": "splice"}], {"components": 3}, {"validation": KFold(folds=3, group_by=False)}
    trained = calibrate(pools, "plsr", recipe=recipe, parameters=fixed, **options)[1]
    compared = compare(pools, ["plsr"], [recipe], parameters={"plsr": fixed}, **options)
    swept = order_sweep(pools, methods=["plsr"], recipe=recipe, orders=[0], parameters={"plsr": fixed}, **options)
    for study in (compared, swept):
        assert study.rows[0].metrics.calibration.rmse == pytest.approx(trained.metrics.calibration.rmse)


def test_a_sweep_scores_a_forest_on_the_folds_that_a_column_gives():
    pools = Pools.of(SPECTRA, CARBON, metadata={"fold": [1, 2] * 15})
    validation, fixed = KFold(fold_by="fold", group_by=False), {"trees": 30, "max_features": 3}
    row = order_sweep(pools, methods=["rf"], orders=[1], parameters={"rf": fixed}, validation=validation).rows[0]
    trained = calibrate(pools, "rf", recipe=row.recipe, parameters=fixed, validation=validation)[1]
    assert row.scored_by == "cross_validation"
    assert row.metrics.cross_validation.rmse == pytest.approx(trained.metrics.cross_validation.rmse)


def test_a_column_gives_the_folds_of_a_comparison_and_of_a_training():
    validation = KFold(fold_by="Fold")
    found = compare(POOLS, ["plsr", "lssvmr"], validation=validation, **FIXED)
    assert found.estimates.folds == [[row // 6 + 1 for row in range(30)]]
    options = {"recipe": QUICK["recipes"][0], "parameters": {"components": 3}, "keep_strays": True}
    assessment = calibrate(POOLS, "plsr", validation=validation, **options)[1]
    assert [sample.estimate for sample in assessment.samples] == pytest.approx(found.estimates.values[0][0])
    with pytest.raises(InputError, match="belong together: S000, S001, S002"):
        compare(POOLS, ["plsr"], validation=KFold(fold_by="cut"))


@pytest.mark.parametrize("exponent", [0, 0.1, 0.5])
def test_a_long_curve_is_projected_by_its_own_slope_and_a_short_one_by_the_usual(exponent):
    def projected(count):
        errors = np.random.default_rng(0).normal(size=count)
        twice, four_times = project(errors, np.arange(count), errors * 4**exponent, count // 4)
        assert four_times.lower < four_times.rmse <= twice.rmse < twice.upper
        assert four_times.rmse == pytest.approx(np.sqrt(np.mean(errors**2)) * (1 - four_times.gain / 100))
        return -np.log(1 - four_times.gain / 100) / np.log(4)

    assert projected(4000) == pytest.approx(exponent, abs=0.01)
    assert abs(projected(12) - USUAL_EXPONENT) < abs(projected(12) - exponent)


def test_the_curve_of_twelve_labels_ends_with_the_error_that_training_reports():
    pools = Pools.of(SPECTRA[:12], CARBON[:12])
    curve = budget_curve(pools)
    assert [row.labeled for row in curve.rows] == [5, 8, 12]
    assert [point.labeled for point in curve.projections] == [24, 48]
    assert curve.rows[-1].metrics.validation.rmse == pytest.approx(calibrate(pools)[1].metrics.cross_validation.rmse)
    assert "ten-fold" in curve.notes[0]
    assert "ten-fold" not in budget_curve(pools, counts=[5]).notes[0]
