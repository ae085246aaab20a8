"""The estimators against their textbook forms, and their coverage. Estimates are simulated, so nothing is trained."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csr_array

from loamlight.surveys import shared_errors
from loamlight.surveys.effort import effort_for
from loamlight.surveys.estimators import Mean, Samples, equivalent_items, estimate
from loamlight.surveys.shared_errors import Errors

LEVEL, TRIALS = 0.9, 250


def samples_of(truth, estimates, analysed, groups=None, clusters=None, *, drawn=False, items=None, factors=None):
    count = len(truth)
    rows, known = np.arange(count), np.isin(np.arange(count), analysed)
    errors = Errors(
        residuals=np.where(known, truth - estimates, np.nan),
        estimates=np.nan_to_num(estimates),
        sizes=np.ones(count),
        groupings=[np.zeros(count, int) if groups is None else groups],
        clusters=rows if clusters is None else clusters,
        held_whole=np.zeros(count, bool),
    )
    items, factors = (rows, np.ones(count)) if items is None else (items, factors)
    values, draw_strata = np.where(known, truth, estimates), np.zeros(count, int) if drawn else None
    return Samples(values, known, errors, items, factors, np.ones(count), draw_strata)


def whole_of(samples):
    rows = np.arange(len(samples.values))
    return estimate(samples, [Mean(rows, samples.errors.clusters)]).means[0]


def halves_of(samples):
    """The first group, the second, the whole, and the difference."""
    groups, units = samples.errors.groupings[0], samples.errors.clusters
    masks = (groups == 0, groups == 1, groups >= 0)
    found = estimate(samples, [Mean(np.flatnonzero(mask), units) for mask in masks], [(0, 1)])
    return [*found.means, *found.differences]


def made_up(count=120, seed=0):
    rng = np.random.default_rng(seed)
    estimates = rng.lognormal(1, 0.3, count)
    return estimates + rng.normal(0.2, 0.3, count), estimates


def test_a_random_draw_gives_the_difference_estimator():
    truth, estimates = made_up()
    found, residuals = whole_of(samples_of(truth, estimates, range(20), drawn=True)), (truth - estimates)[:20]
    assert found.basis == "design"
    assert found.value == pytest.approx(estimates.mean() + residuals.mean())
    assert found.scanned == pytest.approx(((1 - 20 / 120) * residuals.var(ddof=1) / 20, 19))


def test_over_every_possible_draw_it_and_its_variance_are_unbiased():
    truth, estimates = made_up(9)
    found = [whole_of(samples_of(truth, 2 * estimates, rows, drawn=True)) for rows in combinations(range(9), 5)]
    means = [figure.value for figure in found]
    assert np.mean(means) == pytest.approx(truth.mean())
    assert np.mean([figure.scanned.value for figure in found]) == pytest.approx(np.var(means))


def test_a_stratified_draw_with_unequal_weights_is_unbiased_too():
    truth, errors = made_up(9)[0], np.array([0, 1, 2, 3, -5, -4, -3, -2, -2])
    strata, weights = np.array([0] * 4 + [1] * 5), np.array([5.0] * 4 + [1] * 5)
    draws = [[*first, *second] for first in combinations(range(4), 2) for second in combinations(range(4, 9), 3)]
    samples = (samples_of(truth, truth + errors, rows) for rows in draws)
    found = [whole_of(replace(drawn, draw_strata=strata, item_weights=weights)) for drawn in samples]
    means = [figure.value for figure in found]
    assert {figure.basis for figure in found} == {"design"}
    assert np.mean(means) == pytest.approx(np.average(truth, weights=weights))
    assert 1 <= np.mean([figure.scanned.value for figure in found]) / np.var(means) < 1.6


def test_final_estimates_need_no_analysis_and_are_not_corrected():
    truth, estimates = made_up()
    widths = []
    for count in (0, 1, 5, 30):
        samples = samples_of(truth, estimates, range(count))
        found = whole_of(replace(samples, errors=replace(samples.errors, sizes=np.full(120, 0.36), are_final=True)))
        assert found.value == pytest.approx(samples.values.mean())
        assert abs(found.value - truth.mean()) < found.scanned.half_width(LEVEL)
        widths.append(found.scanned.half_width(LEVEL))
    assert widths[0] > widths[-1]


def test_the_planned_effort_detects_the_change_four_times_in_five():
    rng = np.random.default_rng(0)

    def difference(points, analyses, change):
        groups = np.repeat([0, 1], points)
        truth = 3 + change * groups + rng.normal(0, 0.5, 2 * points)
        estimates, drawn = truth + rng.normal(0, 0.3, 2 * points), rng.permutation(2 * points)[:analyses]
        return halves_of(samples_of(truth, estimates, drawn, groups, drawn=True))[3]

    plans = [effort_for(0.25, difference(40, 30, 0), 40, 30, 80, LEVEL) for _ in range(15)]
    points, analyses = np.median([plan.more_of_both for plan in plans], axis=0).astype(int) + np.array([40, 30])
    found = [difference(points, analyses, 0.25) for _ in range(150)]
    assert 0.72 <= np.mean([figure.value > figure.area.half_width(LEVEL) for figure in found]) <= 0.92
    assert {plan.more_analyses for plan in plans} == {None}  # even analysing all leaves too few points
    assert effort_for(0.25, difference(400, 14, 0), 400, 14, 800, LEVEL).helps_more == "analyses"
    assert effort_for(0.25, difference(15, 26, 0), 15, 26, 30, LEVEL).helps_more == "sampling_units"


def test_without_a_draw_the_error_is_that_of_predicting_a_finite_mean():
    truth, estimates = made_up()
    estimates[20:] += estimates[:20].mean() - estimates[20:].mean()  # so that the slope does not matter
    samples = samples_of(truth, estimates, range(20))
    found = whole_of(samples)
    assert (found.basis, found.value) == ("model", pytest.approx(samples.values.mean()))
    assert found.scanned == pytest.approx(((truth - estimates)[:20].var(ddof=1) * (1 / 20 - 1 / 120), 19))


def test_the_mixed_model_equals_kriging_with_whole_matrices(monkeypatch):
    monkeypatch.setattr(shared_errors, "RATIOS", {0.7: 1.0})
    rng, rows = np.random.default_rng(0), np.arange(60)
    groups, clusters, seen = rows % 3, rows // 4, rng.random(60) < 0.4
    z, weights = rng.normal(size=60) + groups, rng.normal(size=60) * ~seen
    errors = Errors(np.where(seen, z, np.nan), np.zeros(60), np.ones(60), [groups], clusters, np.zeros(60, bool))
    found = shared_errors.errors_of_sums(errors, csr_array(weights[None]))

    of_clusters = 0.49 * (clusters[:, None] == clusters)
    covariance = np.eye(60) + 0.49 * (groups[:, None] == groups) + of_clusters
    inverse, across, z = np.linalg.inv(covariance[seen][:, seen]), weights @ covariance[:, seen], z[seen]
    mean = inverse.sum(axis=0) @ z / inverse.sum()
    alpha = inverse @ (z - mean)
    unknown = weights @ covariance @ weights - across @ inverse @ across
    unknown += (weights.sum() - across @ inverse.sum(axis=1)) ** 2 / inverse.sum()
    half = weights @ of_clusters[:, seen] @ alpha / 2
    assert weights @ found.sample_corrections == pytest.approx(
        weights.sum() * (mean - z.mean()) + across @ alpha - half
    )
    assert found.variances[0] == pytest.approx(unknown * (z - mean) @ alpha / (len(z) - 1) + half**2)


@pytest.mark.parametrize("paired", [False, True])
def test_with_everything_analysed_a_difference_is_welchs_or_the_paired_t(paired):
    truth, estimates = made_up(40)
    first = 20 if paired else 13
    groups, points = (np.arange(40) >= first).astype(int), np.arange(40) % 20 if paired else None
    *_, found = halves_of(samples_of(truth, estimates, range(40), groups, points))
    later, earlier = truth[first:], truth[:first]
    test = stats.ttest_rel(later, earlier) if paired else stats.ttest_ind(later, earlier, equal_var=False)
    reach = found.area.half_width(LEVEL)
    assert (found.value - reach, found.value + reach) == pytest.approx(tuple(test.confidence_interval(LEVEL)))
    assert found.scanned.half_width(LEVEL) == 0


def test_cores_are_the_sampling_units():
    truth, estimates = made_up()
    found = whole_of(samples_of(truth, estimates, range(120), clusters=np.arange(120) // 4))
    assert found.area == pytest.approx((stats.sem(truth.reshape(30, 4).mean(axis=1)) ** 2, 29))
    assert whole_of(samples_of(truth, estimates, range(120), clusters=np.zeros(120, int))).area is None


def test_a_group_without_analyses_gets_a_wider_interval():
    truth, estimates = made_up()
    first, second, *_ = halves_of(samples_of(truth, estimates, range(25), np.arange(120) // 60))
    assert second.scanned.half_width(LEVEL) > 3 * first.scanned.half_width(LEVEL)


def test_a_bias_that_the_fit_may_have_learned_is_corrected_by_half():
    truth, estimates = made_up()
    groups = np.arange(120) % 2
    samples = samples_of(truth + groups, estimates, range(40), groups)
    held = replace(samples, errors=replace(samples.errors, held_whole=np.ones(120, bool)))
    plain = samples.values[1::2].mean() - samples.values[::2].mean()
    assert halves_of(held)[3].value - plain == pytest.approx((halves_of(samples)[3].value - plain) / 2)
    assert halves_of(held)[3].scanned.value > halves_of(samples)[3].scanned.value


def test_rejected_scans_widen_the_interval():
    truth, estimates = made_up()
    without = whole_of(samples_of(truth[:100], estimates[:100], range(25)))
    estimates[100:] = np.nan
    found = whole_of(samples_of(truth, estimates, range(25)))
    assert found.value == pytest.approx(without.value)
    assert found.scanned.value > without.scanned.value


def test_estimates_that_say_nothing_are_worth_no_analyses():
    truth, estimates = made_up(400)
    useless = whole_of(samples_of(truth, np.full(400, truth[:40].mean()), range(40)))
    assert equivalent_items(useless, 400, LEVEL) == pytest.approx(40, abs=2)
    assert equivalent_items(whole_of(samples_of(truth, estimates, range(40))), 400, LEVEL) > 120


def two_campaigns(rng, *, layers, paired, drawn, analysed_in_both, change=0.3):
    """Samples, and the true first, second, whole and difference: of the scanned samples, and of the area."""
    count = 144
    rows = np.arange(count)
    groups, cores = rows * 2 // count, rows // layers
    points = cores % (count // 2 // layers) if paired else cores
    truth = 3 + change * groups + rng.normal(0, 0.8, count)[points] + rng.normal(0, 0.3, count)
    errors = rng.normal(0, 0.3, count) + rng.normal(0, 0.25, 2)[groups] + rng.normal(0, 0.2, count)[points]
    analysed = rng.permutation(count if analysed_in_both else count // 2)[:25]
    errors -= errors[analysed].mean()  # as a fit does
    factors = np.tile([13.0, 14, 12][:layers], count // layers)  # t/ha for each per cent
    samples = samples_of(truth, truth + errors, analysed, groups, points, drawn=drawn, items=cores, factors=factors)
    scanned = (truth * factors).reshape(2, -1).mean(axis=1) * layers
    area = np.array([3, 3 + change]) * factors[:layers].sum()
    return samples, *([*means, means.mean(), means[1] - means[0]] for means in (scanned, area))


@pytest.mark.parametrize(
    ("layers", "paired", "drawn", "analysed_in_both"),
    [
        pytest.param(1, False, False, True, id="means"),
        pytest.param(1, True, False, True, id="paired means"),
        pytest.param(1, True, True, True, id="paired means from a draw"),
        pytest.param(1, False, False, False, id="a group without analyses"),
        pytest.param(3, True, False, True, id="paired stocks"),
        pytest.param(3, False, True, True, id="stocks from a draw"),
    ],
)
@pytest.mark.slow
def test_intervals_cover_the_groups_the_whole_and_the_difference(layers, paired, drawn, analysed_in_both):
    rng, covered = np.random.default_rng(0), []
    for _ in range(TRIALS):
        samples, scanned, area = two_campaigns(
            rng, layers=layers, paired=paired, drawn=drawn, analysed_in_both=analysed_in_both
        )
        covered.append(
            [
                (
                    abs(figure.value - near) <= figure.scanned.half_width(LEVEL),
                    abs(figure.value - far) <= figure.area.half_width(LEVEL),
                )
                for figure, near, far in zip(halves_of(samples), scanned, area, strict=True)
            ]
        )
    coverage = np.mean(covered, axis=0)
    assert coverage.min() >= LEVEL - 3 * np.sqrt(LEVEL * (1 - LEVEL) / TRIALS)
    assert coverage[: 4 if analysed_in_both else 1].mean() <= 0.95  # an unmeasured bias may well be small


@pytest.mark.slow
def test_the_detectable_change_is_detected_four_times_in_five():
    rng, options = np.random.default_rng(0), {"layers": 1, "paired": True, "drawn": True, "analysed_in_both": True}
    unchanged = [halves_of(two_campaigns(rng, change=0, **options)[0])[3] for _ in range(30)]
    change = np.mean([figure.area.detectable(LEVEL) for figure in unchanged]) / 13
    found = [halves_of(two_campaigns(rng, change=change, **options)[0])[3] for _ in range(TRIALS)]
    assert 0.75 <= np.mean([figure.value > figure.area.half_width(LEVEL) for figure in found]) <= 0.92
