"""From a lesson and a project's labels to a loan. The labels' likelihood weighs four readings of the archive."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from loamlight.arrays import Floats, Indices
from loamlight.regressors.auto.embedding import Embedding
from loamlight.regressors.auto.scales import Scales
from loamlight.regressors.auto.views import Viewing, viewer
from loamlight.regressors.borrowing.bands import averaging
from loamlight.regressors.borrowing.lesson import Lesson
from loamlight.regressors.borrowing.loan import Loan, Term
from loamlight.regressors.borrowing.member import halved, kernel
from loamlight.regressors.borrowing.reading import Reading, fit_reading
from loamlight.regressors.borrowing.scale import Scale

LOG_PRIORS = np.array([0, -3, -2.5, -3])  # as it is, in another unit, as a trend, unrelated
FEWEST_FOR_TREND = 5
UNIT_DOUBT = 3  # with fewer labels than that, some factor always fits, so another unit needs more evidence

# The first two readings. Variances are shares of the archive's signal.
LOCAL, DISAGREEMENT = 0.018, 0.02
NOISES, AMPLITUDE = np.array([0.0013, 0.004, 0.012]), 30.0

# The last two, on the standardised root of the labels.
TREND = 0.6  # deviations of the labels for one of the archive's estimates
TREND_NOISES = np.logspace(-3, 0, 7)
TREND_LEFT_TO_AUTO = 0.3  # which knows the rest of the signal better than one local kernel does
LOCAL_SHRINKING = 0.5  # of coordinates, so twice the length scale


class Offer(NamedTuple):
    loan: Loan
    held_out: Floats
    trust: float  # 0 to 1: how far the labels bear the archive out
    evidence: float


class Project(NamedTuple):
    """The labeled rows come first in `pool` and `views`."""

    wavelengths: Floats
    pool: Floats
    views: Floats
    embeddings: list[Embedding]  # of each whole view
    y: Floats
    groups: Indices


def offer(lesson: Lesson, project: Project) -> Offer:
    y, count = project.y, len(project.y)
    onto_shared, viewing = averaging(project.wavelengths, lesson.bands), Viewing.of(lesson.bands)
    views = viewer(lesson.bands, viewing)(onto_shared(project.pool), lesson.is_reflectance)
    fine, broad, local = _Fine(lesson, views[:, :count]), _Broad(lesson, views, count), _Local(project)

    factor = _unit_factor(lesson.scale.back(fine.mean), y)
    scales = [lesson.scale, lesson.scale.divided(factor)]
    covariance = fine.covariance + LOCAL * local.covariance
    readings = [fit_reading(own.forward(y), fine.mean, covariance, project.groups, NOISES, AMPLITUDE) for own in scales]
    trend_scale, trend, unrelated = _loose_readings(lesson, project, broad.mean, local.covariance)
    scales.append(trend_scale)
    readings.append(trend)

    likelihoods = [own.evidence + scale.log_slope(y) for own, scale in zip(readings, scales, strict=True)]
    evidence = LOG_PRIORS + np.array([*likelihoods, unrelated.evidence + trend_scale.log_slope(y)])
    if not lesson.is_alike:
        evidence[:2] += LOG_PRIORS[1] * np.array([1, -1])  # the two readings swap their priors
    elif count < FEWEST_FOR_TREND:
        evidence[1] -= UNIT_DOUBT
    weights = softmax(evidence)[:3] * [1, 1, 1 - TREND_LEFT_TO_AUTO] + 1e-300

    alphas = np.column_stack([reading.alpha for reading in readings])
    known = [np.append(lesson.reference, y), np.append(lesson.reference / factor, y), y if count else lesson.reference]
    limits = [Scales.of(values) for values in known]
    loan = Loan(
        bands=lesson.bands,
        averaging=onto_shared,
        viewing=viewing,
        is_reflectance=lesson.is_reflectance,
        shared_terms=fine.terms(alphas) + broad.terms(),
        own_terms=local.terms(alphas),
        biases=np.array([0, 0, broad.bias]),
        scales=np.array(scales, float),
        bounds=np.array([(own.lowest, own.highest) for own in limits], float).T,
        weights=weights / weights.sum(),
        factor=factor,
    )
    held_out = loan.blended(np.column_stack([reading.held_out for reading in readings]))
    return Offer(loan, held_out, float(weights.sum()), float(logsumexp(evidence)))


def _loose_readings(lesson: Lesson, project: Project, trend: Floats, local: Floats) -> tuple[Scale, Reading, Reading]:
    """Their scale, then the archive read as a trend and as unrelated. Too few labels rule out both."""
    y, zeros = project.y, np.zeros(len(project.y))
    if len(y) < FEWEST_FOR_TREND or not np.ptp(y):
        ruled_out = Reading(zeros, zeros, -np.inf)
        return lesson.scale, ruled_out, ruled_out
    root, amplitudes = Scale.of(y, powers=(1 / 2,)), 1 / (1 - local.mean() + TREND_NOISES)
    related, unrelated = (
        fit_reading(root.forward(y), mean, local, project.groups, TREND_NOISES, amplitudes) for mean in (trend, zeros)
    )
    return root, related, unrelated


class _Fine:
    """What the fine members say of the labeled scans, and what they leave open."""

    def __init__(self, lesson: Lesson, views: Floats) -> None:
        self.members = lesson.fine
        self.points = [halved(member.points(views)).astype(float) for member in self.members]  # as they are stored
        self.explained, estimates, left_open = [], [], []
        for member, points in zip(self.members, self.points, strict=True):
            to_centres = kernel(points, member.centres)
            estimates.append(to_centres @ member.alpha)
            self.explained.append(to_centres @ member.explained)
            left_open.append(kernel(points, points) - self.explained[-1] @ to_centres.T)
        self.mean = np.mean(estimates, axis=0)
        self.departures = np.array(estimates) - self.mean
        disagreement = self.departures.T @ self.departures / len(self.members)
        self.covariance = np.mean(left_open, axis=0) + DISAGREEMENT * disagreement

    def terms(self, alphas: Floats) -> list[Term]:
        """The correction is a sum of kernels to the same centres and to the labels, so `explained` is not kept."""
        shares = np.array([1, 1, 0]) / len(self.members)  # the trend does not use them
        terms = []
        for at, member in enumerate(self.members):
            emphasis = 1 + DISAGREEMENT * self.departures[at] @ alphas
            on_centres = np.outer(member.alpha, emphasis) - self.explained[at].T @ alphas
            centres, weights = np.vstack([member.centres, halved(self.points[at])]), np.vstack([on_centres, alphas])
            terms.append(Term(member.view, member.projection, member.offset, centres, weights * shares))
        return terms


class _Broad:
    """The broad members' estimates, standardised over the project's pool, since their level means nothing there."""

    def __init__(self, lesson: Lesson, views: Floats, count: int) -> None:
        self.members = lesson.broad
        estimates = np.array([member.estimates(views) for member in self.members])
        self.gains = TREND / len(self.members) / (estimates.std(axis=1) + 1e-6)
        trend = self.gains @ estimates[:, :count]
        self.bias = -float(trend.mean()) if count else 0.0
        self.mean = trend + self.bias

    def terms(self) -> list[Term]:
        return [
            Term(member.view, member.projection, member.offset, member.centres, np.outer(member.alpha, [0, 0, gain]))
            for member, gain in zip(self.members, self.gains, strict=True)
        ]


class _Local:
    """A smooth kernel on the project's own views, for what the archive cannot know."""

    def __init__(self, project: Project) -> None:
        self.embeddings, labeled = project.embeddings, project.views[:, : len(project.y)]
        self.points = [LOCAL_SHRINKING * embedding(labeled) for embedding in self.embeddings]
        self.covariance = np.mean([kernel(points, points) for points in self.points], axis=0)

    def terms(self, alphas: Floats) -> list[Term]:
        weights = alphas * [LOCAL, LOCAL, 1] / len(self.points)
        return [
            Term(own.view, LOCAL_SHRINKING * own.projection, LOCAL_SHRINKING * own.offset, points, weights)
            for own, points in zip(self.embeddings, self.points, strict=True)
        ]


def _unit_factor(estimates: Floats, y: Floats) -> float:
    ours, theirs = float(y.sum()), float(estimates.sum())
    return theirs / ours if ours * theirs > 0 else 1.0
