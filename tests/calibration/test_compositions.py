import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loamlight.calibration import Pools, calibrate
from loamlight.calibration.adjustment import repeatability
from loamlight.calibration.adjustment.monitoring import shift_start
from loamlight.calibration.compositions import find_compositions, parts_disagree, reconciled
from loamlight.calibration.texture import texture_class, texture_parts
from loamlight.calibration.training.panel import calibrate_panel
from loamlight.calibration.training.validation import Holdout, KFold, split
from loamlight.schemas.panels import Composition
from tests.soils import made_up_soils

TRIANGLE = {  # the middle of each class: clay, silt
    "clay": (60, 20),
    "silty clay": (47, 47),
    "sandy clay": (42, 6),
    "clay loam": (34, 33),
    "silty clay loam": (34, 56),
    "sandy clay loam": (27, 13),
    "loam": (18, 41),
    "silt loam": (14, 65),
    "silt": (5, 88),
    "sandy loam": (10, 25),
    "loamy sand": (6, 12),
    "sand": (3, 5),
}


def textbook_classes(clay, silt, sand):
    """Each class by its own inequalities."""
    rules = {
        "sand": silt + 1.5 * clay < 15,
        "loamy sand": silt + 1.5 * clay >= 15 and silt + 2 * clay < 30,
        "sandy loam": silt + 2 * clay >= 30 and ((7 <= clay < 20 and sand > 52) or (clay < 7 and silt < 50)),
        "loam": 7 <= clay < 27 and 28 <= silt < 50 and sand <= 52,
        "silt loam": (silt >= 50 and 12 <= clay < 27) or (50 <= silt < 80 and clay < 12),
        "silt": silt >= 80 and clay < 12,
        "sandy clay loam": 20 <= clay < 35 and silt < 28 and sand > 45,
        "clay loam": 27 <= clay < 40 and 20 < sand <= 45,
        "silty clay loam": 27 <= clay < 40 and sand <= 20,
        "sandy clay": clay >= 35 and sand > 45,
        "silty clay": clay >= 40 and silt >= 40,
        "clay": clay >= 40 and sand <= 45 and silt < 40,
    }
    return [name for name, holds in rules.items() if holds]


def test_texture_classes_tile_the_triangle():
    assert {name: texture_class(clay, silt, 100 - clay - silt) for name, (clay, silt) in TRIANGLE.items()} == {
        name: name for name in TRIANGLE
    }
    for clay in range(101):
        for silt in range(101 - clay):
            assert [texture_class(clay, silt, 100 - clay - silt)] == textbook_classes(clay, silt, 100 - clay - silt)


def test_texture_is_known_by_its_names():
    assert texture_parts(["areia", "argila", "silte"]) == ["argila", "silte", "areia"]
    assert texture_parts(["sand_tot", "clay.tot", "silt tot"]) == ["clay.tot", "silt tot", "sand_tot"]
    assert texture_parts(["clay", "fine sand", "coarse sand"]) is None


@given(seed=st.integers(0, 1000), total=st.sampled_from([1, 100, 1000]))
def test_only_the_parts_of_a_whole_are_found(seed, total):
    random = np.random.default_rng(seed)
    parts = random.dirichlet([3, 2, 4], 40).T * total * random.normal(1, 0.005, (3, 40))
    others = {
        "soc": random.uniform(0.005, 0.02, 40) * total,
        "moisture": random.normal(50, 0.5, 40),
        "saturation": random.normal(50, 0.5, 40),
    }
    values = {name: dict(enumerate(column)) for name, column in (dict(zip("abc", parts, strict=True)) | others).items()}
    assert find_compositions(values) == [Composition(parts=["a", "b", "c"], total=total)]


@given(seed=st.integers(0, 1000))
def test_reconciled_estimates_are_the_nearest_that_add_up(seed):
    random = np.random.default_rng(seed)
    estimates, errors = random.uniform(25, 42, 3), random.uniform(1, 6, 3)
    system = np.block([[np.diag(errors**-2), np.ones((3, 1))], [np.ones((1, 3)), 0]])  # Lagrange's conditions
    nearest = np.linalg.solve(system, [*(estimates / errors**2), 100])[:3]
    np.testing.assert_allclose(reconciled(estimates[:, None], errors[:, None], 100)[:, 0], nearest)


def test_a_panel_shares_its_folds_and_estimates_as_single_trainings_would():
    spectra, carbon = made_up_soils(40)
    some = np.where(np.arange(40) % 4, carbon**2, np.nan)
    pools = {name: Pools.of(spectra, values) for name, values in {"a": carbon, "b": 1 / carbon, "c": some}.items()}
    together = calibrate_panel(pools, validation=KFold(folds=3))
    assert together["c"][1].metrics.cross_validation.n == 30
    assert together["b"][1].metrics == calibrate(pools["b"], validation=KFold(folds=3))[1].metrics

    fold_of = dict(zip(spectra.ids, split(pools["a"], KFold(folds=3), spectra.wavelengths).fold_of, strict=True))
    first_fold = [name for name in pools["c"].labels.ids if fold_of[name] == 0]
    alone = calibrate(pools["c"], "plsr", validation=Holdout(sample_ids=first_fold))[1].samples
    shared = calibrate_panel(pools, "plsr", validation=KFold(folds=3))["c"][1].samples
    assert [result.estimate for result in shared if result.sample_id in first_fold] == pytest.approx(
        [result.estimate for result in alone if result.set == "validation"]
    )


def test_a_shift_is_found_where_it_began_and_rarely_in_noise():
    random = np.random.default_rng(0)
    assert np.mean([shift_start(random.standard_t(4, 120), range(120)) is not None for _ in range(300)]) < 0.05
    errors = random.normal(0, 0.2, 120) + np.repeat([0, 0.69], [105, 15])
    assert shift_start(errors, range(120)) == pytest.approx(105, abs=1)
    assert shift_start(errors, [0] * 120) is None  # one run, in its file's order


def test_a_control_soils_limits_hold_its_next_reading():
    readings = np.random.default_rng(0).normal(size=(4000, 7))
    outside = [not low <= row[-1] <= high for row in readings for low, high in [repeatability.limits(row[:-1], 0, 1)]]
    assert np.mean(outside) == pytest.approx(repeatability.FALSE_ALARMS, abs=0.002)


def test_a_corrected_part_stays_and_a_wide_gap_is_flagged():
    estimates, errors = np.array([[38.0, 30], [30, 31], [40, 40]]), np.ones((3, 2))
    assert reconciled(estimates, errors, 100, np.array([True, False, False]))[:, 0] == pytest.approx([38, 26, 36])
    assert parts_disagree(estimates, errors, 100, 2.5).tolist() == [True, False]


def test_an_analysed_part_never_moves():
    estimates = np.array([[40.0, 40, 90, 33], [30, 30, 1, 33], [40, 40, 39, 33]])
    errors = np.array([[0.0, 0, 0, 0], [1, 0, 1, 0], [1, 1, 1, 0]])
    expected = [[40, 40, 90, 33], [25, 30, 0, 33], [35, 30, 10, 33]]
    np.testing.assert_allclose(reconciled(estimates, errors, 100), expected)
