"""Intervals and flags, on real soils."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loamlight.calibration import Pools, calibrate
from loamlight.calibration.trust.intervals import Intervals
from loamlight.demo.soils import load_soils
from loamlight.spectra import Spectra
from loamlight.spectra.scan import Scan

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
