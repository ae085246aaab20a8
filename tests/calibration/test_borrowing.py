"""Borrowing's numerics, against textbook formulas and made-up soils whose truth is known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.gaussian_process.kernels import Matern

from loamlight.calibration import Archive, KFold, LessonCache, Pools, calibrate, file
from loamlight.calibration.borrowing.priors import priors_for
from loamlight.calibration.borrowing.widening import toward_archive
from loamlight.calibration.metrics import rmse
from loamlight.calibration.trust.intervals import Intervals
from loamlight.regressors import Context
from loamlight.regressors.auto import views
from loamlight.regressors.borrowing import Borrowing, fit_archive_model, member
from loamlight.regressors.borrowing.bands import averaging
from loamlight.regressors.borrowing.hypothesis import fit_hypothesis
from loamlight.regressors.borrowing.localising import Localisation
from loamlight.regressors.borrowing.shares import earned_shares
from loamlight.spectra import Spectra
from tests import mid_infrared
from tests.soils import ASD, COARSE, made_up_soils

OLD, OLD_CARBON = made_up_soils(150, seed=1, prefix="A")
NEW, TRUTH = made_up_soils(60, seed=9, prefix="N")
ARCHIVE = Pools.of(OLD, OLD_CARBON)


def project(labeled, factor=1.0, **options):
    spectra, carbon = made_up_soils(40, **options)
    return Pools.of(spectra, np.where(np.arange(40) < labeled, factor * carbon, np.nan))


@cache
def archive_model():
    return fit_archive_model(COARSE, OLD.values, OLD_CARBON)


def trained(pools, *borrow):
    return calibrate(pools, borrow=borrow, validation=KFold(folds=2))


def test_a_member_is_the_textbook_process_with_noise_shared_in_groups():
    random = np.random.default_rng(0)
    values, target, groups = random.normal(size=(40, 9)), random.normal(size=40), np.arange(40) // 3
    fitted = member.fit_member(member.MemberDesign(0, 9, 0.5, 3, 0.1, 40), values, target, groups, 0, uncertainty=True)
    points, new = fitted.points(values[None]), fitted.points(random.normal(size=(1, 5, 9)))
    prior = Matern(member.LENGTH, nu=1.5)
    noise = 0.1 * (np.eye(40) + member.GROUP_NOISE * (groups[:, None] == groups))
    weights, across = prior(new, points) @ np.linalg.inv(prior(points) + noise), member.kernel(new, fitted.centres)
    np.testing.assert_allclose(across @ fitted.alpha, weights @ target, atol=5e-3)
    np.testing.assert_allclose(across @ fitted.explained @ across.T, weights @ prior(points, new), atol=5e-3)


def test_a_hypothesis_holds_out_groups_as_a_refit_would():
    random = np.random.default_rng(0)
    covariance, groups = Matern(nu=1.5)(random.normal(size=(12, 3))), np.arange(12) // 3
    target, mean = random.normal(size=(2, 12))
    held_out = fit_hypothesis(target, mean, covariance, groups, np.array([0.1]), 1.0).held_out
    rest = np.linalg.solve(covariance[3:, 3:] + 0.1 * np.eye(9), (target - mean)[3:])
    np.testing.assert_allclose(held_out[:3], mean[:3] + covariance[:3, 3:] @ rest)


def test_averaging_copies_equal_bands_and_keeps_a_line():
    gapped = COARSE[(COARSE < 1300) | (COARSE > 1500)]
    np.testing.assert_allclose(averaging(gapped, gapped)(np.sin(gapped)[None])[0], np.sin(gapped))
    for source in (ASD, np.arange(350.0, 2501, 25)):
        np.testing.assert_allclose(averaging(source, COARSE[5:-5])(source[None])[0], COARSE[5:-5])


def test_another_unit_grid_and_range_are_bridged():
    bands = np.arange(500.0, 2000, 4)
    calibration, assessment = trained(project(10, factor=10, wavelengths=bands), ARCHIVE)
    (lent,) = assessment.borrowed.archives
    assert (lent.reading, lent.range) == ("in_another_unit", "500-1990 nm")
    assert lent.unit_factor == pytest.approx(0.1, rel=0.1)
    assert rmse(calibration.values(made_up_soils(60, seed=9, wavelengths=bands)[0]) / 10, TRUTH) < 0.3 * TRUTH.std()


def test_an_archive_is_read_only_on_the_bands_that_the_whole_recipe_leaves():
    recipe = [{"step": "splice"}, {"step": "trim", "start": 500, "end": 1200}]
    assessment = calibrate(project(0), recipe=recipe, borrow=[Pools.of(OLD[:60], OLD_CARBON[:60])])[1]
    assert assessment.borrowed.archives[0].range == "500-1200 nm"


def test_lucky_intervals_widen_toward_the_archive_less_with_more_labels():
    model, priors = trained(project(10), ARCHIVE)[0].regressor, priors_for([ARCHIVE], project(10), COARSE[5:-5])
    for labels, error, factor in ((20, 1e-3, 1.5), (50, 1e-3, 1.2), (20, 10, 1)):
        local = Intervals.fit(TRUTH[:labels] + error, TRUTH[:labels], np.ones(labels))
        np.testing.assert_allclose(toward_archive(local, priors, model).misses, factor * local.misses)


def test_mid_infrared_borrows_too():
    absorbance, carbon = mid_infrared.made_up_absorbance(170, mid_infrared.WAVENUMBERS[::4])
    spectra = mid_infrared.as_spectra(absorbance, mid_infrared.WAVENUMBERS[::4])
    calibration, assessment = trained(Pools.of(spectra[:10], carbon[:10]), Pools.of(spectra[50:], carbon[50:]))
    assert assessment.borrowed.archives[0].range.endswith("cm-1")
    assert rmse(calibration.values(spectra[10:50]), carbon[10:50]) < 0.5 * carbon.std()


def test_a_foreign_scan_among_ten_labels_leaves_an_unconfirmed_calibration():
    pools = project(10)
    pools.labeled.values[0] = 0.99
    calibration, assessment = trained(pools, ARCHIVE)
    assert (calibration.is_unconfirmed, assessment.strays) == (True, ["S000"])


def test_a_shuffled_archive_changes_nothing():
    calibration, assessment = trained(project(12), Pools.of(OLD, np.random.default_rng(0).permutation(OLD_CARBON)))
    np.testing.assert_allclose(calibration.values(NEW), trained(project(12))[0].values(NEW))
    assert "do not predict its own values" in assessment.borrowed.summary


def on_another_instrument(spectra):
    """Its response ripples by 2%, which spoils fine detail and leaves broad shapes."""
    return spectra.with_values(spectra.values * (1 + 0.02 * np.sin(spectra.wavelengths / 7)))


@pytest.mark.parametrize("seed", range(3))
def test_an_archive_from_another_instrument_shifts_no_estimate_far(seed):
    spectra, carbon = made_up_soils(12, seed=20 + seed)
    new, X = on_another_instrument(NEW).values, on_another_instrument(spectra).values
    model = Borrowing().fit(X, carbon, Context(COARSE, priors=[archive_model()]))
    usual_error = np.abs(model.auto_.held_out_ - carbon).mean()
    assert np.abs(model.predict(new) - model.auto_.predict(new)).max() <= 0.5 * usual_error + 1e-9
    assert rmse(model.predict(new), TRUTH) < 1.1 * rmse(model.auto_.predict(new), TRUTH)


def test_only_an_archive_from_the_same_instrument_estimates_beyond_the_labels():
    spectra, carbon = made_up_soils(60, seed=20)
    poor = np.argsort(carbon)[:36:3]

    def highest_borrowed(scanned):
        context = Context(COARSE, scanned(spectra).values, priors=[archive_model()])
        model = Borrowing().fit(scanned(spectra).values[poor], carbon[poor], context)
        return model.localised_[0].predict(scanned(NEW).values, views.viewer(COARSE)(scanned(NEW).values, True)).max()

    assert highest_borrowed(lambda same: same) > 1.2 * carbon[poor].max()
    assert highest_borrowed(on_another_instrument) <= carbon[poor].max() + 1e-9


def test_without_confidence_a_share_is_earned_by_held_out_errors():
    y, errors = np.arange(12.0), np.resize([1, -1], 12)

    def share(error, confidence):
        return earned_shares(y + errors, [Localisation(None, y + error * errors, 1, confidence, 0)], y)[1]

    assert [share(1, 0), share(2, 0), share(0.5, 0)] == pytest.approx([0.5, 0.2, 0.8])
    assert share(0.5, 1) == pytest.approx(0.85)


def test_soils_in_both_sets_are_not_learned_from():
    ours = project(10)
    copies = replace(ours.labeled[:4], ids=list("abcd"), values=ours.labeled.values[:4].round(3))
    rescan = ours.unlabeled[:1].with_values(1.02 * ours.unlabeled.values[:1])
    groups = ["pit", *map(str, range(149)), "pit", *"bcde"]

    def prior(values):
        archive = Pools.of(Spectra.stack([OLD, copies, rescan]), [*OLD_CARBON, *values], groups)
        return priors_for([archive], ours, COARSE[5:-5])[0]

    honest, absurd = prior([*ours.labels.values[:4], 1]), prior([99] * 5)
    assert (honest.also_in_project, honest.model.soils) == (6, 149)
    np.testing.assert_array_equal(honest.model.fine[0].alpha, absurd.model.fine[0].alpha)


def test_the_file_needs_none_of_todays_constants(monkeypatch):
    calibration = trained(project(10), ARCHIVE)[0]
    content, before = file.to_bytes(calibration), calibration.values(NEW)
    monkeypatch.setattr(views, "VIEWS", views.VIEWS[::-1])
    monkeypatch.setattr(member.kernel, "__defaults__", (5.0,))
    np.testing.assert_array_equal(file.from_bytes(content)[0].values(NEW), before)


def test_a_damaged_archive_model_is_learned_again(tmp_path):
    archive = Archive.of(ARCHIVE, cache=LessonCache(tmp_path))
    before = trained(project(0), archive)[0].values(NEW)
    for damage in (lambda content: content[:100], lambda content: content[:-5000] + bytes(5000)):
        for path in tmp_path.iterdir():
            path.write_bytes(damage(path.read_bytes()))
        np.testing.assert_array_equal(trained(project(0), archive)[0].values(NEW), before)


def test_the_cache_keeps_to_its_size(tmp_path):
    cache = LessonCache(tmp_path, most_bytes=20_000)
    for key in range(5):
        cache.once(key, lambda: {"numbers": np.zeros(1000)})
    assert len(list(tmp_path.iterdir())) == 2
    assert len(cache.once(4, pytest.fail)["numbers"]) == 1000
