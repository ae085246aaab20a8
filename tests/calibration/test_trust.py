"""Intervals and flags, on real soils."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loamlight.calibration import Pools, calibrate
from loamlight.calibration.pools import Labels
from loamlight.calibration.training.suspects import suspects
from loamlight.calibration.training.validation import KFold
from loamlight.calibration.trust.batches import foreign_batch
from loamlight.calibration.trust.criteria import Criteria
from loamlight.calibration.trust.intervals import Intervals
from loamlight.calibration.trust.thresholds import Thresholds
from loamlight.demo.soils import load_soils
from loamlight.schemas.classes import Classes
from loamlight.spectra import Spectra
from loamlight.spectra.scan import Scan, as_scans
from tests.soils import ASD, made_up_soils

SOILS, CARBON = load_soils()
KNOWN, NEW = np.split(np.random.default_rng(0).permutation(len(SOILS)), [120])
NM, GOOD = SOILS.wavelengths, SOILS.values[NEW[0]]
LEAF = np.interp(
    NM,
    [350, 550, 680, 760, 1300, 1450, 1650, 1930, 2200, 2500],
    [0.03, 0.12, 0.04, 0.48, 0.45, 0.15, 0.33, 0.04, 0.17, 0.03],
)


@pytest.fixture(scope="module")
def model():
    return calibrate(Pools.of(SOILS[KNOWN], CARBON[KNOWN]), "lssvmr")[0]


@pytest.fixture(scope="module")
def default_model():
    return calibrate(Pools.of(SOILS[KNOWN], CARBON[KNOWN]))[0]


def only(estimates):
    (estimate,) = estimates.estimates
    return estimate


@pytest.mark.parametrize("level", [0.7, 0.9])
@pytest.mark.parametrize("trained", ["model", "default_model"])
def test_intervals_cover_unseen_soils_and_few_are_flagged(request, trained, level):
    estimates = request.getfixturevalue(trained).predict(SOILS[NEW], level).estimates
    covered = [e.lower <= truth <= e.upper for e, truth in zip(estimates, CARBON[NEW], strict=True)]
    assert np.mean(covered) == pytest.approx(level, abs=0.08)
    assert np.mean(["outside_calibration" in e.flags for e in estimates]) < 0.03


def test_intervals_widen_with_level_and_novelty(model):
    widths = model.intervals.half_widths(np.array([1.0, 2.0, 1.0]), np.array([1.0, 1.0, 3.0]), 0.9)
    assert widths[0] < min(widths[1:])


@given(count=st.integers(10, 200), level=st.floats(0.5, 0.9))
def test_an_interval_is_the_conformal_quantile(count, level):
    rng = np.random.default_rng(count)
    estimates, novelty = rng.uniform(1, 5, (2, count))
    reference = estimates + rng.normal(size=count)
    half_widths = Intervals.fit(estimates, reference, novelty).half_widths(estimates, novelty, level)
    assert np.sum(np.abs(estimates - reference) <= half_widths * (1 + 1e-12)) == np.ceil(round((count + 1) * level, 8))


def test_too_few_labels_for_a_level_is_said(model):
    found = model.predict(SOILS[NEW[:1]], 0.999)
    assert (only(found).lower, only(found).upper, only(found).flags) == (None, None, ["no_interval"])
    assert "needs 999 labeled samples, and the model has 120" in found.notes[-1]


@pytest.mark.parametrize(
    "scan",
    [np.full_like(NM, 0.99), np.zeros_like(NM), GOOD[::-1], -np.log10(GOOD), GOOD * 100, LEAF, GOOD * 1e300, -GOOD],
    ids=["white panel", "shutter", "reversed", "absorbance", "percent", "leaf", "absurd", "negative"],
)
def test_a_scan_of_something_else_gets_no_number(model, scan):
    estimate = only(model.predict(Spectra.of(NM, scan)))
    assert (estimate.status, estimate.value, estimate.lower, estimate.upper) == ("rejected", None, None, None)


def test_soils_from_another_region_are_for_review_not_rejected(model):
    statuses = [estimate.status for estimate in model.predict(load_soils("CV.98")[0]).estimates]
    assert "rejected" not in statuses
    assert statuses.count("review") > 0.9 * len(statuses)


def test_a_spike_is_flagged(model):
    assert "noisy_scan" in only(model.predict(Spectra.of(NM, GOOD + 0.3 * (np.arange(len(NM)) == 400)))).flags


def test_replicates_are_averaged_and_flagged_when_they_disagree(model):
    close = only(model.predict(Spectra.of(NM, [GOOD * 0.99, GOOD * 1.01], ["a", "a"])))
    assert (close.flags, close.value) == ([], pytest.approx(model.values(SOILS[NEW[:1]])[0]))
    assert "replicates_disagree" in only(model.predict(Spectra.of(NM, [GOOD * 0.8, GOOD * 1.2], ["a", "a"]))).flags


def test_what_a_file_says_of_its_instrument_counts(model):
    model, scan = replace(model, instruments=("ASD 1",)), Scan("a", "a", NM, GOOD, instrument="ASD 1")
    scans = [
        scan,
        replace(scan, sample_id="b", instrument="ASD 2"),
        replace(scan, sample_id="c", warnings=("saturated",)),
    ]
    assert [e.flags for e in model.predict_scans(scans).estimates] == [
        [],
        ["unseen_instrument"],
        ["instrument_warning"],
    ]


def test_estimates_beyond_the_reference_values(model):
    scan = SOILS[NEW[:1]]
    assert only(replace(model, offset=100).predict(scan)).flags == ["beyond_range"]
    zero = only(replace(model, offset=-model.values(scan)[0] - 0.1, lowest=0).predict(scan))
    assert (zero.value, zero.lower, zero.status, zero.flags) == (0, 0, "ok", ["raised_to_zero"])
    assert only(replace(model, offset=-100, lowest=0).predict(scan)).flags == ["beyond_range", "raised_to_zero"]
    assert only(replace(model, offset=-100, lowest=-1).predict(scan)).value < 0


@pytest.fixture(scope="module")
def farm():
    soils, matter = load_soils("SL.125")
    order = np.random.default_rng(0).permutation(len(soils))
    return calibrate(Pools.of(soils[order[:60]], matter[order[:60]]), validation=KFold(folds=5))[0], soils[order[60:]]


def reread(spectra, bands, shift=0):
    return Spectra.of(bands, [np.interp(bands + shift, spectra.wavelengths, row) for row in spectra.values])


def share(estimates, flag):
    return np.mean([flag in result.flags for result in estimates.estimates])


def test_a_batch_from_a_drifted_instrument_is_foreign(farm):
    model, new = farm
    drifted = model.predict(reread(new, new.wavelengths, 3))
    assert (share(model.predict(new), "foreign_batch"), share(drifted, "foreign_batch")) == (0, 1)
    assert "analysed" in drifted.notes[-1]


def test_a_coarse_grid_is_flagged_by_what_it_does_to_the_model(farm):
    model, new = farm
    assert [share(model.predict(reread(new, new.wavelengths[::step])), "coarse_scan") for step in (2, 20)] == [0, 1]


def test_results_do_not_depend_on_how_many_scans_are_measured_at_once(farm, monkeypatch):
    model, new = farm
    scans = replace(new, ids=[str(row % 20) for row in range(len(new))])
    whole = model.measure(as_scans(scans))
    monkeypatch.setattr("loamlight.calibration.model.BLOCK_VALUES", 1)
    in_blocks = model.measure(as_scans(scans))
    assert in_blocks.ids == whole.ids
    np.testing.assert_allclose(in_blocks.values, whole.values)


def test_class_probabilities_come_true_and_a_worse_class_rarely_passes(default_model):
    limit = np.quantile(CARBON, 0.85)
    criteria = Criteria(Classes(names=["fine", "bad"], limits=[limit], worse="higher"))
    estimates, is_bad = default_model.predict(SOILS[NEW], criteria=criteria).estimates, CARBON[NEW] >= limit
    chances = np.array([result.class_probabilities["bad"] for result in estimates])
    assert chances.mean() == pytest.approx(is_bad.mean(), abs=0.05)
    assert np.mean((chances - is_bad) ** 2) < 0.9 * is_bad.var()
    passed = np.array([result.class_name == "fine" and result.status == "ok" for result in estimates])
    assert passed[is_bad].mean() < 0.2 < 0.4 < passed[~is_bad].mean()


def test_a_model_remembers_its_splices():
    spectra, carbon = made_up_soils(50, wavelengths=ASD)
    gains = np.random.default_rng(0).uniform(0.9, 1.1, (50, 1))
    stepped = Spectra.of(ASD, spectra.values * np.where(ASD <= 1000, gains, 1), splices=(1000, 1800))
    model = calibrate(Pools.of(stepped[:40], carbon[:40]), "plsr")[0]
    np.testing.assert_allclose(model.values(Spectra.of(ASD, stepped.values[40:])), model.values(stepped[40:]))


@pytest.mark.parametrize("name", ["SSP.460", "SL.125", "SC.93", "UL.120"])
@pytest.mark.parametrize("target", [None, "pH"])
def test_published_values_are_not_suspected_but_a_planted_slip_is(name, target):
    soils, values = load_soils(name, target)
    assert suspects(soils, Labels(soils.ids, values)) == []
    if target or name != "SC.93":  # whose spectra say nothing of carbon
        slipped = values * np.where(np.arange(len(values)) == 7, 10, 1)
        assert [suspect.sample_id for suspect in suspects(soils, Labels(soils.ids, slipped))] == [soils.ids[7]]


@pytest.mark.parametrize(
    ("beyond", "count", "is_foreign"), [(4, 5, True), (14, 20, False), (16, 20, True), (56, 80, True), (30, 80, False)]
)
def test_a_few_odd_profiles_make_no_foreign_batch(beyond, count, is_foreign):
    assert bool(foreign_batch(np.where(np.arange(count) < beyond, 1.5, 0.5), Thresholds())) == is_foreign
