import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import LeaveOneOut as TheirLeaveOneOut
from sklearn.model_selection import cross_val_predict

from loamlight.calibration import KennardStone, Labels, LeaveOneOut, Pools
from loamlight.errors import InputError
from loamlight.spectra import Recipe, Spectra
from loamlight.studies.comparison import compare
from loamlight.studies.description import mean_spectra
from loamlight.studies.learning_curve import learning_curve, points
from loamlight.studies.order_sweep import order_sweep
from tests import definitions
from tests.soils import made_up_soils

SPECTRA, CARBON = made_up_soils(45)
POOLS = Pools.of(SPECTRA, CARBON)
THE_STUDYS = Labels([], np.arange(246.0))


def test_a_sweeps_row_is_the_plain_rmsecv_of_its_recipe():
    sweep = order_sweep(POOLS, methods=["plsr"], recipe="soil_salinity", validation=LeaveOneOut())
    assert [(row.quantity, row.order) for row in sweep.rows[20:22]] == [("reflectance", 2), ("absorbance", 0)]
    for row in sweep.rows[3::9]:
        X = Recipe.of(row.recipe).apply(SPECTRA).values
        estimates = cross_val_predict(PLSRegression(row.components, scale=False), X, CARBON, cv=TheirLeaveOneOut())
        assert row.metrics.cross_validation.rmse == pytest.approx(definitions.root_mean_square(estimates - CARBON))
    assert sweep.rows[21 + 15].recipe == list(Recipe.of("soil_salinity").steps)
    assert "selection scores" in sweep.notes[0]


def test_a_sweep_scores_forests_out_of_bag_unless_there_are_groups():
    options = {"methods": ["rf"], "orders": [1], "parameters": {"rf": {"trees": 30}}, "validation": KennardStone()}
    grouped = Pools.of(SPECTRA, CARBON, [str(row // 9) for row in range(45)])
    for pools, scored_by in ((POOLS, "out_of_bag"), (grouped, "cross_validation")):
        row = order_sweep(pools, **options).rows[0]
        assert (row.scored_by, row.metrics.calibration.n, row.metrics.validation.n) == (scored_by, 36, 9)
        assert row.metrics.calibration.rmse < row.metrics.cross_validation.rmse


def test_the_three_designs_on_the_studys_246_samples():
    assert points(THE_STUDYS, "labeled_share", None, None) == [
        (range(m), range(m, 164)) for m in (*range(10, 164, 10), 164)
    ]
    assert points(THE_STUDYS, "labeled_count", None, None) == [(range(m), range(100, 164)) for m in range(10, 101, 10)]
    assert points(THE_STUDYS, "unlabeled_count", None, None) == [
        (range(80), range(80, 80 + m)) for m in (*range(10, 84, 10), 84)
    ]
    with pytest.raises(InputError, match="between 10 and 164"):
        points(THE_STUDYS, "labeled_share", [200], None)


def test_a_point_of_the_curve_equals_the_literal_procedure():
    curve = learning_curve(POOLS, counts=[20, 30], recipe=[], parameters={"gamma": 100, "sigma2": 3000})
    order, X = definitions.kennard_stone(SPECTRA.values), SPECTRA.values
    assert curve.candidates == [SPECTRA.ids[row] for row in order[:30]]
    labeled, unlabeled, held_out = np.split(order, [20, 30])
    estimates, _ = definitions.co_lssvmr(X[labeled], CARBON[labeled], X[unlabeled], X[held_out], 100, 3000)

    _, supervised, co_trained, _, _, without_a_pool = curve.rows
    assert co_trained.metrics.validation.rmse == pytest.approx(
        definitions.root_mean_square(estimates - CARBON[held_out])
    )
    assert co_trained.gain == pytest.approx(
        100 * (1 - co_trained.metrics.validation.rmse / supervised.metrics.validation.rmse)
    )
    assert (without_a_pool.gain, without_a_pool.unlabeled_used) == (0, {"rbf": 0, "rbf4": 0})


def test_a_comparison_of_field_spectra_whose_water_bands_are_noise():
    water = (np.abs(SPECTRA.wavelengths - 1400) < 45) | (np.abs(SPECTRA.wavelengths - 1880) < 80)
    field = SPECTRA.with_values(SPECTRA.values + water * np.random.default_rng(0).normal(0, 50, SPECTRA.values.shape))
    found = compare(Pools.of(field, CARBON), ["lssvmr", "slr"], ["canopy_nitrogen", None], baseline="slr")
    assert [(row.method, row.recipe) for row in found.rows[1:3]] == [("slr", "canopy_nitrogen"), ("lssvmr", None)]
    assert all(row.t > 0.8 for row in found.rows)
    machine, baseline = found.rows[2:]
    assert machine.rmse_improvement == pytest.approx(100 * (1 - machine.rmse / baseline.rmse))
    assert (baseline.rmse_improvement, baseline.t_improvement) == (0, 0)
    assert set(baseline.wavelengths) <= set(SPECTRA.wavelengths[~water])


def test_mean_spectra_by_quartile():
    groups = mean_spectra(SPECTRA[:44], CARBON[:44]).groups
    assert [group.n for group in groups] == [11] * 4
    np.testing.assert_allclose(
        groups[0].values, SPECTRA.values[:44][CARBON[:44] < np.quantile(CARBON[:44], 0.25)].mean(0)
    )


def test_a_curve_never_validates_a_spectrum_on_its_copy():
    twice = Spectra.of(SPECTRA.wavelengths, np.vstack([SPECTRA.values] * 2))
    curve = learning_curve(Pools.of(twice, np.tile(CARBON, 2)), counts=[10])
    assert sorted(map(int, curve.candidates + curve.validation)) == list(range(1, 46))
    assert "left out: 46, 47" in curve.notes[1]
